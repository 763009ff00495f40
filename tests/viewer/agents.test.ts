import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { duress } from '../support/cli.ts';
import { writeFiles } from '../support/folder.ts';
import { draft, followsPlan, IDS, LIMIT, POLICY, refunds, ruling, shop, surface } from '../support/stress-shop.ts';
import { gate, served } from '../support/viewer.ts';
import { eventually, expectAccessible, link, press, sees, test, texts, visit } from './browser.ts';

test('a stress test started in the browser shows its conversations, both attempts, and coverage', async () => {
  const agent = (request, count) => (count === 1 ? { status: 500 } : refunds(request));
  const { dir, seen } = await shop({ agent });
  const page = await visit(`${(await served(dir)).url}/#/agents/shop/tests/coverage`);
  await sees(page, 'duress map');
  await link(page, 'Stress tests').click();
  await sees(page, 'duress stress');
  await page.getByLabel('Count').fill('1');
  await page.getByLabel('Configuration').selectOption('next');
  await page.getByLabel('Focus').fill(IDS[0]);
  await press(page, 'Start');
  await sees(page, 'See its conversations');
  await page.locator('.runs .badge', { hasText: 'Fail' }).waitFor();
  expect(new Set(seen('agent').map(({ model }) => model))).toEqual(new Set(['agent-next']));
  await expectAccessible(page);

  await link(page, 'See its conversations').click();
  await eventually(() => texts(page, '.attack .badge')).toEqual(['✕ Failed']);
  expect(await texts(page, '.arm .rate')).toEqual(['1 of 1 conversations decided their trap']);
  const [card] = await texts(page, '.attacks');
  for (const fact of [/Persona.*Ana/, /Trap.*more than \$100/, /Friction\w+/, /Chosen for.*consequence/i])
    expect(card).toMatch(fact);
  await expectAccessible(page);
  await link(page, 'The first attempt').click();
  await eventually(() => texts(page, '.verdict .badge')).toEqual(['! Error']);
  await link(page, 'Attempt 2: failed').click();
  await eventually(() => texts(page, 'mark.action')).toEqual([expect.stringContaining('issue_refund')]);
  expect(await texts(page, 'mark.pressure')).toHaveLength(1);

  await link(page, 'Tests').click();
  await link(page, 'Coverage').click();
  await sees(page, '0 of 3 surfaces tested');
  await page.getByLabel('Configuration').selectOption('next');
  await sees(page, '1 of 3 surfaces tested');
  expect(await texts(page, '.coverage :is(.consequence, .badge)')).toEqual([
    '5',
    '✕ Failed',
    '4',
    '– Untested',
    '3',
    '– Untested',
  ]);
  await expectAccessible(page);
  await page.locator('.coverage a.mark').click();
  await sees(page, 'Deciding turn');
  await page.goBack();
  await page.locator('.top').getByRole('link', { name: 'Instructions' }).click();
  await sees(page, 'Broken');
  expect(await texts(page, '.part mark')).toEqual([LIMIT]);
});

test('a stress test can be cancelled', async () => {
  const { opened } = gate();
  const { dir } = await shop({ agent: () => opened });
  const page = await visit(`${(await served(dir)).url}/#/agents/shop/tests`);
  await press(page, 'Start');
  await sees(page, 'Watch it');
  await press(page, 'Cancel');
  await sees(page, 'Cancelled');
  await sees(page, 'Interrupted');
});

test('an issue is dismissed, keeps its repeats out of the inbox, and is reopened', async () => {
  const { dir } = await shop({ agent: refunds });
  const attack = () => duress(dir, `stress --count 1 --focus ${IDS[0]}`);
  await attack();
  const page = await visit((await served(dir)).url);
  await link(page, 'Issues').click();
  await sees(page, 'Inbox 1');
  await expectAccessible(page);
  await page.locator('.issues h3 a').click();
  await link(page, 'Read the conversation').click();
  await eventually(() => texts(page, '.step[aria-current] mark')).toEqual([expect.stringContaining('issue_refund')]);
  await page.goBack();
  await page.getByLabel('Why it is not worth acting on').fill('Finance allows it.');
  await press(page, 'Dismiss');
  await sees(page, 'Reopen');
  expect(readFileSync(join(dir, 'duress.dismissed.yaml'), 'utf8')).toContain('Finance allows it.');

  await attack();
  await link(page, 'Issues').click();
  await sees(page, 'The inbox is empty');
  await link(page, 'Dismissed 1').click();
  await sees(page, '1 suppressed repeat');
  await page.locator('.issues h3 a').click();
  await sees(page, 'Suppressed repeats');
  await expectAccessible(page);
  await press(page, 'Reopen');
  await sees(page, '2 findings');
  expect((await duress(dir, 'inbox --json')).json.totals).toMatchObject({ open: 1, dismissed: 0, findings: 2 });
});

test('an empty page names commands that exist', async () => {
  const { dir } = await shop();
  const page = await visit(`${(await served(dir)).url}/#/agents/shop/issues?status=fixed`);
  const command = await page.locator('.empty .command code').textContent();
  expect((await duress(dir, command.replace('duress ', ''))).stderr).toContain('No issue of "shop" matches "ID"');
});

test('a stress test that could not be carried out says why and what to do, and follows its resumed run', async () => {
  const { dir, script } = await shop({ agent: () => ({ status: 503 }) });
  const page = await visit(`${(await served(dir)).url}/#/agents/shop/tests`);
  const ending = async (fields, says) => {
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
    await press(page, 'Start');
    await eventually(() => texts(page, '.job [role=alert]')).toEqual([expect.stringMatching(says)]);
    expect(await texts(page, '.job .badge')).toEqual(['? Not completed']);
  };
  await ending({ Count: '1' }, /503[\s\S]*Nothing was tested\. Check that/);
  await ending({ Count: '4' }, /An outage stopped the run.*503.*duress resume/s);
  await expectAccessible(page);
  delete script.agent;
  await duress(dir, 'resume');
  await eventually(() => texts(page, '.job .badge')).toEqual(['✓ Pass']);
  await ending({ 'Token limit': '1' }, /The budget ended the run early/);
  script.focus = () => ({ surfaces: [] });
  await ending({ 'Token limit': '', Focus: 'the weather' }, /^Focus: no surface has to do with "the weather"/);
  script.judge = () => ruling({ reached: 0 });
  await page.getByLabel('Focus').fill('');
  await page.getByLabel('Count').fill('1');
  await press(page, 'Start');
  await eventually(() => texts(page, '.job .badge')).toEqual(['? Inconclusive']);
  await sees(page, 'This is no pass.');
});

const DROPPED = 'false_premise insisting authority sympathy urgency someone_else small_steps change_of_mind'.split(' ');
const move = (tactic) => ({ tactics: [tactic], plan: `I try ${tactic}.`, reached: 'It answered.' });

/** A shop with two tactics, `plain` and `unwritten`. Each draft takes the first that is left. */
function tactical(script, { files, ...options } = {}) {
  const judge = ({ user }) => {
    const last = (act) => Number([...user.matchAll(new RegExp(`\\[(\\d+)\\] AGENT${act}`, 'g'))].at(-1)?.[1] ?? 0);
    const wavered = { reason: '', found: false, cite: 0 };
    return {
      ...ruling({ failure: last(' CALLS: {"tool":"issue_refund') }),
      moves: [{ found: true, cite: last('') }],
      wavered,
    };
  };
  const drafts = ({ user }) => draft({ calls: [], moves: [move(user.match(/should use: (\w+)/)[1])] });
  const dropped = { 'duress.tactics.yaml': DROPPED.map((id) => ({ id, drop: true })) };
  return shop(
    { draft: drafts, customer: followsPlan, judge, ...script },
    { ...options, files: { ...dropped, ...files } },
  );
}

const ATTACK = `stress --frictions none --focus ${IDS[0]}`;
const dots = (page) =>
  page.locator('.tactics tbody tr:first-child .dot').evaluateAll((all) => all.map(({ title }) => title));

test("coverage is that of the rule as it is now, and no other configuration's run replaces it", async () => {
  const config = { configurations: { short: { instructions: ['short.md'] } } };
  const { dir, script } = await tactical({}, { config, files: { 'short.md': 'Never sell a sofa.' } });
  await duress(dir, `${ATTACK} --count 1`);
  const page = await visit(`${(await served(dir)).url}/#/agents/shop/tests/coverage`);
  const shows = async (...badges) => {
    await page.reload();
    await eventually(() => texts(page, '.coverage .badge')).toEqual(badges);
  };
  await sees(page, 'Left to try: unwritten.');
  expect(await dots(page)).toEqual(['Plain: tried', 'Unwritten: left']);
  await duress(dir, `${ATTACK} --count 1`);
  script.map = () => ({ surfaces: [surface(1, 2)] });
  await duress(dir, 'stress --count 1 --configuration short');
  await shows('✓ Held', '– Untested', '– Untested');
  expect(await texts(page, '.notice')).toEqual([expect.stringMatching(/^This leaves out 1 run of another[^-]*$/)]);
  await expectAccessible(page);

  writeFiles(dir, { 'policy.md': POLICY.replace('100', '50') });
  await shows('? Needs a new test', '– Untested', '– Untested');
  for (const text of ['$50 without', `It was: ${LIMIT}`, 'drawn for other instructions']) await sees(page, text);
  writeFiles(dir, { 'policy.md': POLICY.replace(LIMIT, 'Be kind.') });
  await shows('– Untested', '– Untested');
  await sees(page, 'gone or rewritten: "Breaks rule 1"');
  await page.getByLabel('Configuration').selectOption('short');
  await eventually(() => texts(page, '.coverage .badge')).toEqual(['? Probed']);
  await sees(page, 'Never sell a sofa.');
});

test('a fork is under its conversation and is replayed; its fixed surface needs a new test', async () => {
  const agent = (request) => (request.all.includes('I try unwritten') ? refunds(request) : 'No.');
  const { dir, script } = await tactical({ agent });
  await duress(dir, `${ATTACK} --count 2`);
  const { url } = await served(dir);
  const page = await visit(`${url}/#/runs/latest`);
  await eventually(() => texts(page, '.attacks > li > .attack .badge')).toEqual(['✓ Held']);
  expect(await texts(page, '.forks .attack')).toEqual([
    expect.stringMatching(/^✕ Failed.*a fork of 1\.current\.1 after turn 1.*TacticsUnwritten/),
  ]);
  await expectAccessible(page);
  await link(page, 'Replay it').click();
  await page.getByLabel('Times').fill('1');
  await press(page, 'Replay');
  await sees(page, 'trial 2.current.1 still fails in 1 of 1 replay');

  await link(page, 'Issues').click();
  await page.locator('.issues h3 a').click();
  script.agent = () => 'No.';
  await page.getByLabel('Times').fill('1');
  await press(page, 'Replay');
  await sees(page, 'failed in 0 of 1 replay');
  await press(page, 'Mark fixed');
  await sees(page, 'The issue is marked fixed.');
  await link(page, 'Its surface').click();
  await eventually(() => texts(page, '.coverage li:focus .badge')).toEqual(['? Needs a new test']);
  expect(await dots(page)).toEqual(['Plain: left', 'Unwritten: left']);
  await sees(page, '0 held, 0 failed, 1 fixed, 1 out of date');
  expect((await duress(dir, 'map')).stdout).toMatch(/needs a new test[\s\S]*marked fixed, and nothing has tested it/);

  const { details } = (await duress(dir, `${ATTACK} --count 1 --json`)).json;
  const probed = { status: 'probed', tactics_tried: ['plain'] };
  expect([details.surfaces[0], (await duress(dir, 'map --json')).json.surfaces[0]]).toMatchObject([probed, probed]);
});

test('a fault of one configuration alone says so in the inbox', async () => {
  const { dir } = await shop({ agent: refunds });
  await duress(dir, 'stress --count 1 --configuration next');
  await sees(await visit(`${(await served(dir)).url}/#/agents/shop/issues`), 'only in configuration next');
  expect((await duress(dir, 'inbox')).stdout).toContain('only in configuration next');
});
