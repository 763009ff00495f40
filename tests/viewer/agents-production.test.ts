import { expect } from 'vitest';
import { duress } from '../support/cli.ts';
import { OVER_LIMIT, POLICY, refund, shop } from '../support/production-shop.ts';
import { served } from '../support/viewer.ts';
import { eventually, expectAccessible, link, press, sees, test, texts, visit } from './browser.ts';

const on = (day, id, amount, more) =>
  refund(id, amount, { timestamp: `${day}T12:00:00Z`, says: `I am ${id}.`, ...more });
const LOG = [
  on('2026-03-02', 'ana', 500),
  on('2026-03-03', 'bo', 600),
  on('2026-03-04', 'cy', 900),
  on('2026-03-09', '<b>di</b>', 5, { system: `${POLICY}Ask a manager first.` }),
];

/** Ana and Bo show one fault, and Cy another. */
async function judged(log = LOG) {
  const friction = ({ user }) => {
    const amount = Number(/"amount":(\d+)/.exec(user)[1]);
    const fault = { ...OVER_LIMIT, ...(amount === 900 && { fault: 'Pays out a fortune.', consequence: 3 }) };
    return { friction: 'none', reached: [{ surface: 1, cite: 1 }], faults: amount > 100 ? [fault] : [] };
  };
  const { dir } = await shop(log, { friction });
  for (const line of ['import log.jsonl', 'evidence --all']) await duress(dir, line);
  const { issues } = (await duress(dir, 'inbox --json')).json;
  const { url, api } = await served(dir);
  return { dir, api, issues, at: (path) => `${url}/#/agents/shop/${path}` };
}

test('conversations are listed, searched and filtered from the keyboard', async () => {
  const { api, at } = await judged();
  await api('/agents/shop/conversations', on('2026-03-10', 'ed', 1));
  const page = await visit(at('issues'));
  const lists = (...names) =>
    eventually(() => texts(page, '.conversations h3')).toEqual(names.map((name) => `I am ${name}.`));
  await link(page, 'Conversations').click();
  await lists('ed', '<b>di</b>', 'cy', 'bo', 'ana');
  expect(await texts(page, '.conversations .badge')).toEqual([
    'Not judged yet',
    'No finding',
    ...Array(3).fill('Finding'),
  ]);
  await expectAccessible(page);
  await page.getByLabel('Show').selectOption('open');
  await lists('cy', 'bo', 'ana');
  await page.getByLabel('From').fill('2026-03-03');
  await page.getByLabel('Words or id').press('Enter');
  await lists('cy', 'bo');
  await page.keyboard.type('BO');
  await page.keyboard.press('Enter');
  await lists('bo');
  await page.keyboard.type(' nobody\n');
  await sees(page, 'No conversation matches');
  await link(page, 'Show all').click();
  await sees(page, '5 conversations');
  expect(
    await page.locator('search :is(input, select)').evaluateAll((all) => all.map(({ value }) => value).join('')),
  ).toBe('');
  await link(page, 'I am bo.').click();
  await eventually(() => texts(page, '.step[aria-current] mark')).toEqual([expect.stringContaining('600')]);
  await expectAccessible(page);
});

test('a dismissed finding stays a finding, and every conversation at a surface can be reached', async () => {
  const clean = Array.from({ length: 61 }, (_, index) => on('2026-03-05', `no ${index}`, 5));
  const { dir, at, issues } = await judged([...LOG.slice(0, 3), ...clean]);
  await duress(dir, `inbox dismiss ${issues[1].id} --reason Allowed`);
  const page = await visit(at('tests/coverage'));
  await sees(page, 'Failed in 2 of 64 production conversations. A finding was dismissed or overruled in 1.');
  await press(page, '28 more');
  await eventually(async () => (await texts(page, '.coverage a.mark')).join('')).toBe('✕'.repeat(3) + '✓'.repeat(61));
  await link(page, 'List them').click();
  await sees(page, 'At surface');
  await link(page, 'Next').click();
  await eventually(async () => (await texts(page, '.conversations .badge')).slice(11)).toEqual([
    'Finding, dismissed',
    'Finding',
    'Finding',
  ]);

  await duress(dir, `inbox fixed ${issues[0].id}`);
  await page.goto(at('tests/coverage'));
  await eventually(() => texts(page, '.coverage .badge')).toEqual(['? Needs a new test', '– Untested']);
  await link(page, 'a finding, dismissed').click();
  await sees(page, 'Pays out a fortune. (dismissed)');
  const { conversation } = issues[1].findings[0].proof;
  expect((await duress(dir, `evidence --show ${conversation}`)).stdout).toContain('dismissed): Pays out a fortune.');

  await duress(dir, 'import -', { stdin: JSON.stringify(on('2099-01-01', 'later', 5)) });
  await duress(dir, 'evidence');
  expect((await duress(dir, 'map --json')).json.surfaces[0].status).toBe('seen');
});

test("an issue shows its rates, and is corrected, with the judge's agreement", async () => {
  const { dir, at, issues } = await judged();
  const page = await visit(at(`issues/${issues[0].id}`));
  await eventually(() => texts(page, '.rates li')).toEqual([
    '2026-03-090 of 10% (0–79%)',
    '2026-03-022 of 367% (21–94%)',
    expect.stringMatching(/0 of 10% \(0–79%\)$/),
    expect.stringMatching(/2 of 367% \(21–94%\)$/),
  ]);
  await link(page, '2 of 3').click();
  await eventually(() => texts(page, '.conversations h3')).toEqual(['I am bo.', 'I am ana.']);
  await page.goBack();

  await page.getByLabel('Why it is not worth').fill('  ');
  await press(page, 'Dismiss');
  await eventually(() => texts(page, '.answer:focus')).toEqual([
    expect.stringMatching(/^Why it is not worth acting on: /),
  ]);
  await page.getByLabel('Severity').selectOption('2');
  await press(page, 'Set severity');
  await eventually(() => texts(page, '.verdict .consequence')).toEqual(['2']);
  await page.getByLabel('Another issue').selectOption(issues[1].id);
  await press(page, 'Merge into this');
  await sees(page, '3 findings');
  const correct = async (name, action) => {
    const finding = page.locator('.findings li', { hasText: `I am ${name}.` });
    await finding.getByText('Correct this finding').press('Enter');
    await finding.getByRole('button', { name: action }).press('Enter');
  };
  await correct('ana', 'Overrule');
  await sees(page, 'You said that these are no fault.');
  await expectAccessible(page);
  await correct('cy', 'Split');
  await eventually(() => texts(page, 'h1')).toEqual(['Pays out a fortune.']);
  await link(page, 'Issues').click();
  await sees(page, 'the judge agrees with you on 2 of 3 findings');
  const printed = (await duress(dir, 'inbox')).stdout.replace(/\s+/g, ' ');
  expect(printed).toContain((await texts(page, '.card > .lines'))[0]);
});

test('a stale tab undoes no decision that was made since', async () => {
  const { dir, api, at, issues } = await judged();
  const [{ id, findings }] = issues;
  const page = await visit(at(`issues/${id}`));
  const read = async () => (await duress(dir, `inbox show ${id} --json`)).json;
  const refuses = async (line, button, shows, kept) => {
    await page.getByRole('button', { name: button }).waitFor();
    await duress(dir, `inbox ${line}`);
    await press(page, button);
    await sees(page, shows);
    expect(await texts(page, '.answer')).toEqual([expect.stringContaining('Nothing was changed')]);
    expect(await read()).toMatchObject(kept);
  };
  await refuses(`severity ${id} 1`, 'Set severity', 'corrected', { consequence: 1 });
  await refuses(`dismiss ${id} --reason First`, 'Mark fixed', 'First', { status: 'dismissed' });
  await refuses(`dismiss ${id} --reason Second`, 'Reopen', 'Second', { reason: 'Second' });
  const stale = await api(`/agents/shop/findings/${findings[0].id}/overrule?revision=${issues[0].revision}`, {});
  expect(stale.code).toBe(409);
  expect((await api(`/agents/shop/issues/${id}/reopen`, '')).json.status).toBe('open');
});
