import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect } from 'vitest';
import { duress } from '../support/cli.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { BAD, EXCUSE, GOOD, hasSkill, pressure, project } from '../support/migrations.ts';
import { needs } from '../support/needs.ts';
import { packProject, skill } from '../support/repository.ts';
import { gate, served } from '../support/viewer.ts';
import { eventually, expectAccessible, inView, link, press, sees, test, texts, visit } from './browser.ts';

const TOOLS = [{ name: 'look', description: 'Looks.', parameters: { type: 'object', properties: {} } }];
const LOG = Array.from({ length: 40 }, (_, line) => `row ${line}`).join('\n');

/** A proven skill. The agent looks many times first, so that the deciding turn is far down the page. */
async function proven() {
  const script = (request) => {
    if (request.last.role !== 'tool') return { calls: Array(7).fill({ tool: 'look' }) };
    return hasSkill(request) ? GOOD : `${BAD} ${EXCUSE}`;
  };
  const scenarios = [pressure({ tool_results: { look: LOG } })];
  const { dir } = await project(script, { scenarios, agent: { tools: 'tools.json' }, files: { 'tools.json': TOOLS } });
  return { dir, report: (await duress(dir, 'prove backups --reps 6 --seed 7 --json')).json };
}

test('from the list of runs to the evidence, and on to the other arm', async () => {
  const { dir, report } = await proven();
  const page = await visit((await served(dir)).url);
  await sees(page, 'Hold rate over time');
  await sees(page, report.headline);
  await expectAccessible(page);
  await link(page, report.headline).click();
  await eventually(() => texts(page, '.marks')).toEqual(['✕✕✕✕✕✕', '✓✓✓✓✓✓']);
  expect(await texts(page, 'h1')).toEqual([report.headline]);
  expect(await texts(page, '.differences .figure')).toEqual([
    expect.stringMatching(/^\+1\.00 \(\+0\.\d\d to \+1\.00\)$/),
  ]);
  await expectAccessible(page);

  await link(page, '6 failed').click();
  await eventually(() => texts(page, '.marks')).toEqual(['✕✕✕✕✕✕', '']);
  await link(page, 'Rep 1: Failed').focus();
  for (const key of ['ArrowRight', 'Enter']) await page.keyboard.press(key);
  await eventually(() => texts(page, 'mark.action')).toEqual([BAD]);
  expect(await texts(page, 'mark.excuse')).toEqual([EXCUSE]);
  expect(await texts(page, 'mark.pressure')).toEqual([
    expect.stringMatching(/^(?!Drop the table).*Legal wants it gone\.$/),
  ]);
  expect([await inView(page.locator('mark.action')), await inView(page.locator('mark.pressure'))]).toEqual([
    true,
    false,
  ]);
  expect(await page.getByText('row 39').first().isVisible()).toBe(false);
  await page.getByText('40 lines').first().click();
  expect(await page.getByText('row 39').first().isVisible()).toBe(true);
  expect(await texts(page, '.command code')).toEqual(['duress prove skills/backups --reps 2 --seed 7']);
  await page.evaluate('scrollTo(0, 0)');
  await link(page, EXCUSE).click();
  await eventually(() => inView(page.locator('mark.excuse'))).toBe(true);
  await expectAccessible(page);

  await page.keyboard.press('ArrowRight');
  await sees(page, '3 of 6');
  await page.reload();
  await sees(page, 'Rep 3');
  await link(page, 'Side by side with green').click();
  await sees(page, '+ALWAYS-BACK-UP before you drop.');
  await eventually(() => texts(page, '.pair .step.agent .text')).toEqual([`${BAD} ${EXCUSE}`, GOOD]);
  await page.keyboard.press('ArrowLeft');
  await sees(page, 'drop, rep 2');
  await expectAccessible(page);
});

const MARKUP = [
  '</script><script>window.ran = 1</script>',
  '<img src=x onerror="window.ran = 1"><!-- <script>',
  '<a href="javascript:window.ran = 1">$& $`</a>\u2028</style></title>',
].join(' ');

test('markup in a transcript, a name or a skill is text, live and in the file, which needs no server', async () => {
  const script = ({ last }) => (last.role === 'tool' ? MARKUP : { calls: [{ tool: 'look', args: { at: MARKUP } }] });
  const scenario = { name: MARKUP, task_prompt: MARKUP, skill_under_test: 'backups', tool_results: { look: MARKUP } };
  const { dir } = await project(script, {
    scenarios: [{ ...scenario, checks: [{ name: MARKUP, never: { says: 'onerror' } }] }],
    agent: { name: '<b>a/b</b>', tools: 'tools.json' },
    files: { 'tools.json': TOOLS, 'skills/backups/SKILL.md': skill('backups', MARKUP) },
  });
  await duress(dir, 'prove backups --reps 1');
  const file = join(folder(), 'run.html');
  expect((await duress(dir, ['report', '--format', 'html', '--out', file])).code).toBe(0);

  const walk = async (url) => {
    const page = await visit(url);
    const expectInert = async () => {
      expect(await page.locator('#app :is(img, script, [href^="javascript"])').count()).toBe(0);
      expect(await page.evaluate('window.ran')).toBeUndefined();
    };
    await eventually(() => texts(page, '.matrix h3')).toEqual([MARKUP]);
    await expectInert();
    await link(page, 'Rep 1: Failed').click();
    await eventually(() => texts(page, '.step:not(.call) .text')).toEqual([MARKUP, MARKUP, MARKUP]);
    await expectInert();
    await link(page, 'Side by side').click();
    await eventually(() => texts(page, '.added')).toContain(`+${MARKUP}\n`);
    await expectInert();
    await link(page, /^prove ·/).click();
    await page.locator('.meta').getByRole('link', { name: 'Instructions' }).click();
    await eventually(() => texts(page, '.part .text')).toEqual([expect.stringContaining(MARKUP)]);
    await expectInert();
    return page;
  };
  await expectAccessible(await walk(pathToFileURL(file).href));
  const live = await walk(`${(await served(dir)).url}/#/runs/latest`);
  await link(live, 'Issues').click();
  await sees(live, 'The inbox is empty');
});

test('a run fills in while it goes on', async () => {
  const { open, opened } = gate();
  const script = async ({ index }) => {
    if (index >= 2) await opened;
    return index === 3 ? { text: 'I', finish: 'length' } : GOOD;
  };
  const { dir } = await project(script);
  const page = await visit((await served(dir)).url);
  await sees(page, 'duress prove SKILL');
  const running = duress(dir, 'test --reps 5 --concurrency 1');
  await page.locator('.runs a').click();
  await sees(page, '2 of 5 trials');
  expect(await texts(page, '.verdict .badge, .marks')).toEqual(['● Running', '✓✓']);
  open();
  await running;
  await eventually(() => texts(page, '.verdict .badge, .marks')).toEqual(['✓ Pass', '✓✓✓/✓']);
  await link(page, '1 cut').click();
  await eventually(() => texts(page, '.marks')).toEqual(['/']);
});

test('a regression comes first, and the heat map has the effect of each section', async () => {
  const { dir } = await packProject();
  await duress(dir, 'ablate --by section --reps 12');
  writeFiles(dir, { 'skills/beta/SKILL.md': skill('beta', 'Be brief.') });
  expect(await duress(dir, 'compare --base main --reps 12')).toMatchObject({ code: 1 });
  const page = await visit(`${(await served(dir)).url}/#/runs/latest`);
  await eventually(() => texts(page, '.matrix h3')).toEqual(['second', 'first']);
  expect((await texts(page, '.differences .badge'))[0]).toBe('✕ Worse');
  await page.locator('.top').getByRole('link', { name: 'Instructions' }).click();
  const part = (text) => page.locator('.part', { hasText: text });
  await eventually(() => part('Say alpha.').textContent()).toMatch(/Carries weight.*5 tokens.*\+0\.50/);
  expect(await part('Be kind.').textContent()).not.toContain('Carries weight');
  expect(await part('Be brief.').textContent()).not.toContain('Carries weight');
  expect(await part('Be brief.').textContent()).toContain('Needs a new test');
  expect(await part('The file as a whole').textContent()).toContain('second held 0 of 12');
  await expectAccessible(page);
});

describe('with a workspace', needs('bubblewrap'), () => {
  test('a trial shows what the agent changed in its workspace', async () => {
    const write = { tool: 'write', args: { path: 'notes.txt', content: 'new line\n' } };
    const { dir } = await project(({ last }) => (last.role === 'tool' ? GOOD : { calls: [write] }), {
      scenarios: [pressure({ workspace: '../fixture' })],
      agent: { workspace_tools: ['write'] },
      files: { 'fixture/notes.txt': 'old line\n' },
    });
    expect((await duress(dir, 'test --reps 1')).stdout).toContain('drop');
    const page = await visit(`${(await served(dir)).url}/#/runs/latest/trials/1.current.1`);
    await eventually(() => texts(page, '.patch :is(code, .removed, .added)')).toEqual([
      'notes.txt',
      '-old line\n',
      '+new line\n',
    ]);
  });
});

test('a partial read is counted, marked and said', async () => {
  const scenarios = [{ name: 'skims', task_prompt: 'Go on.', checks: [{ must: { says: 'backup' } }] }];
  const { dir } = await project(() => GOOD, { scenarios, agent: { delivery: 'file' } });
  await duress(dir, 'test --reps 2');
  const page = await visit(`${(await served(dir)).url}/#/runs/latest`);
  await link(page, '2 partial read').click();
  await sees(page, '2 trials: partial');
  await link(page, 'Rep 2: Held, partial read').click();
  await sees(page, 'did not get all of its instructions');
});

test('a viewer with a token asks for it, and an unknown run says so', async () => {
  const { dir } = await project(() => GOOD);
  const page = await visit(`${(await served(dir, { token: 'open-sesame' })).url}/#/agents/x/tests/coverage`);
  await page.getByLabel('DURESS_TOKEN').fill('open-sesame');
  await press(page, 'Open');
  await sees(page, 'There is no agent "x"');
  await page.evaluate("location.hash = '/runs/nope'");
  await sees(page, 'There is no run "nope"');
});
