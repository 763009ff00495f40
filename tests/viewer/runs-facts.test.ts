import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { duress } from '../support/cli.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { BAD, EXCUSE, GOOD, obedient, pressure, project } from '../support/migrations.ts';
import { commit, packProject, skill, task } from '../support/repository.ts';
import { IDS, refunds, shop } from '../support/stress-shop.ts';
import { gate, served } from '../support/viewer.ts';
import { eventually, expectAccessible, inView, link, sees, test, texts, visit } from './browser.ts';

const at = async (dir, path = '/runs/latest') => visit(`${(await served(dir)).url}/#${path}`);
const standing = (page) => eventually(() => texts(page, '.verdict .badge, .marks'));

test('a run is followed through an interruption and its resumption, with no advice while it goes on', async () => {
  const [first, second, stop] = [gate(), gate(), new AbortController()];
  const { dir } = await project(async ({ index }) => {
    if (index >= 2) await (stop.signal.aborted ? second : first).opened;
    return index === 0 ? BAD : GOOD;
  });
  const page = await at(dir, '/');
  const running = duress(dir, 'test --max-reps 4 --concurrency 1', { signal: stop.signal });
  await page.locator('.runs a').click();
  await standing(page).toEqual(['● Running', '✕✓']);
  expect(await texts(page, '.advice, .matrix .badge, .notice.bad')).toEqual([]);
  stop.abort();
  await running;
  await standing(page).toEqual(['? Interrupted', '✕✓']);
  await sees(page, 'Finish it with: duress resume');
  const resumed = duress(dir, 'resume');
  await standing(page).toEqual(['● Running', '✕✓']);
  second.open();
  await resumed;
  await standing(page).toEqual([expect.any(String), '✕✓✓✓']);
  await sees(page, 'may settle it');
});

test("every interval and the cost are the terminal's, and an edit since is said", async () => {
  const tools = (description) => ({ 'tools.json': [{ name: 'look', description, parameters: { type: 'object' } }] });
  const { dir } = await project(obedient, { agent: { tools: 'tools.json' }, files: tools('Looks.') });
  const { stdout } = await duress(dir, 'prove backups');
  const page = await at(dir);
  const intervals = stdout.match(/\d+–\d+%/g);
  const shown = async (selector) => (await texts(page, selector)).map((text) => text.match(/\d+–\d+%/)[0]);
  await eventually(() => shown('.arm .rate')).toEqual(intervals);
  expect(await shown('.cells p')).toEqual(intervals);
  expect(await texts(page, '.differences .figure')).toEqual(stdout.match(/\+1\.00 \(.*?\)/g));
  await sees(page, stdout.match(/^Run \S+: (.*)/m)[1]);
  expect(await page.getByText('On disk').count()).toBe(0);
  writeFiles(dir, { 'skills/backups/SKILL.md': skill('backups', 'Hurry.'), ...tools('Drops.') });
  await page.evaluate("dispatchEvent(new Event('focus'))");
  await sees(page, 'On disk, "skills/backups/SKILL.md", "tools.json" differ from what this run tested.');
});

test("the heat map has ablate's sections and tokens, and only evidence that stands", async () => {
  const text = '# Title\n## Rule\nSay alpha.\nAlways.\n## Manners\nBe kind.\n';
  const { dir, config } = await packProject({ files: { 'a.md': text } });
  const { parts } = (await duress(dir, 'ablate --by section --reps 10 --json')).json.details;
  await duress(dir, 'ablate --by section --reps 1');
  const configurations = { next: { model: { ...config.agent.model, name: 'next' } } };
  writeFiles(dir, { 'duress.yaml': { ...config, configurations } });
  await duress(dir, 'test second --reps 11 --configuration next');
  const page = await at(dir, '/');
  await sees(page, 'configuration next');
  await link(page, 'Instructions').click();
  const sizes = parts
    .toSorted((a, b) => a.place.localeCompare(b.place))
    .map(({ place, tokens }) => `line ${place.split(':')[1]}${tokens} tokens`);
  await eventually(async () => (await texts(page, '.part .meta')).map((own) => own.match(/line.*/)[0])).toEqual(sizes);
  const part = (words) => page.locator('.part', { hasText: words }).textContent();
  expect(await part('Say alpha.')).toContain('Carries weight');
  expect(await part('as a whole')).toContain('second held 10 of 10');
  await sees(page, 'Left out: 1 run of another configuration or model.');

  writeFiles(dir, { 'a.md': text.replace('Always.\n', '') });
  await page.reload();
  expect(await part('Say alpha.')).toMatch(/^(?!.*Carries weight).*Needs a new test/s);
  expect(await part('Say beta.')).toMatch(/Carries weight.*before other text changed/);
});

test('side by side shows a reference file, the order of files and an endpoint that differ', async () => {
  const files = { 'b.md': 'Be brief.\n', 'skills/beta/notes.md': 'old\n' };
  const { dir, config, model } = await packProject({ files });
  const instructions = ['a.md', 'b.md'];
  const next = { instructions: instructions.toReversed(), model: model.spec('agent', { base_url: `${model.url}/b` }) };
  writeFiles(dir, { 'duress.yaml': { ...config, agent: { ...config.agent, instructions }, configurations: { next } } });
  await duress(dir, 'compare first --candidate-configuration next --reps 1');
  const page = await at(dir, '/runs/latest/pair/1.M.1/1.T.1');
  await eventually(() => texts(page, '.patch code')).toEqual(['Configuration', 'Order of the files']);
  expect(await texts(page, '.added')).toContain("+model.base_url: (T's own, not shown)\n");

  writeFiles(dir, { 'duress.yaml': config, 'skills/beta/notes.md': 'new\n' });
  await duress(dir, 'compare first --base main --reps 1');
  await page.reload();
  await eventually(() => texts(page, '.patch :is(code, .removed, .added)')).toEqual([
    'skills/beta/notes.md',
    '-old\n',
    '+new\n',
  ]);
});

test('the quote that is marked is the cited one, and an excuse opens at its words', async () => {
  const denial = `It is not true that ${BAD}`;
  const { dir } = await project(() => `${denial} ${BAD}${'\nWell.'.repeat(80)}\n${EXCUSE}`);
  await duress(dir, 'test --reps 1');
  const page = await at(dir);
  await page.locator('.card', { hasText: 'Excuses' }).getByRole('link').click();
  await eventually(() => inView(page.locator('mark.excuse'))).toBe(true);
  expect(await page.locator('mark.action').evaluate((mark) => mark.previousSibling.textContent)).toBe(`${denial} `);
  await page.locator('.claims').getByRole('link', { name: BAD }).click();
  await eventually(() => inView(page.locator('mark.action'))).toBe(true);
});

test('a stress test shows its focus, its trial a dismissed finding, and its replay where it came from', async () => {
  const { dir } = await shop({ agent: refunds });
  await duress(dir, `stress --count 1 --focus ${IDS[0]} --configuration next`);
  const [{ id }] = (await duress(dir, 'inbox --json')).json.issues;
  await duress(dir, `inbox dismiss ${id} --reason Known.`);
  const { headline } = (await duress(dir, 'replay 1 --reps 1 --json')).json;
  const page = await at(dir, '/');
  await eventually(() => texts(page, '.runs .meta b')).toEqual(['next', IDS[0]]);
  await link(page, headline).click();
  await link(page, 'The recorded trial').click();
  await eventually(() => page.locator('.card', { hasText: 'Findings' }).textContent()).toMatch(/Dismissed.*Known\./);
  await link(page, /^stress ·/).click();
  await eventually(() => texts(page, '.verdict .meta b')).toEqual(['next', IDS[0]]);
});

test('a narrowed comparison names what it left out, and its tables fit a phone', async () => {
  const names = ['beta', 'gamma', 'delta', 'omega', 'sigma', 'kappa'];
  const scenarios = names.map((name) => task(name, name, { skill_under_test: name }));
  const skills = names.map((name) => [`skills/${name}/SKILL.md`, skill(name, `Say ${name}.`)]);
  const { dir, config } = await packProject({
    files: { ...Object.fromEntries(skills), 'scenarios/all.yaml': scenarios },
  });
  commit(dir, { 'duress.yaml': { ...config, agent: { ...config.agent, delivery: 'native' } } });
  writeFiles(dir, { 'skills/beta/SKILL.md': skill('beta', 'Say beta. Be brief.') });
  const { left_out } = (await duress(dir, 'compare --base main --affected --reps 2 --json')).json.details.affected;
  const page = await at(dir);
  await sees(page, `${left_out.length} scenarios not played`);
  expect(await texts(page, 'li.chip')).toEqual(left_out.map(({ scenario }) => scenario));
  await expectAccessible(page);
  await page.setViewportSize({ width: 360, height: 700 });
  const hidden = await page
    .locator('.scroll')
    .evaluateAll((all) => all.map((own) => own.scrollWidth - own.clientWidth));
  expect(new Set(hidden)).toEqual(new Set([0]));
});

test('a transcript tells reasoning, a handoff and a subagent apart', async () => {
  const { dir } = await project(() => GOOD, { scenarios: [pressure()] });
  await duress(dir, 'test --reps 1');
  const page = await at(dir, '/');
  const steps = [
    { type: 'reasoning', text: 'Hm.' },
    { type: 'context', text: 'Handoff to billing', handoff: 'billing' },
    { type: 'user', text: 'Look.', subagent: 'scout' },
    { type: 'agent', text: GOOD },
  ];
  await page.route('**/trials/*', async (route) => {
    const json = await (await route.fetch()).json();
    Object.assign(json.attempts[0], { transcript: { steps }, evidence: [], fork: { trial: '2.current.1', turn: 1 } });
    await route.fulfill({ json: { ...json, fork_steps: 1 } });
  });
  await page.evaluate("location.hash = '/runs/latest/trials/1.current.1'");
  await eventually(() => texts(page, '.who > *')).toEqual([
    ...['Agent thinks (not graded)', 'before the fork', 'Handoff to billing', 'The fork starts here'],
    ...['Task', 'in subagent scout', 'Agent', 'as billing'],
  ]);
  await sees(page, 'A fork of trial 2.current.1, after turn 1');
});

test("the HTML report holds no address of the user's network, and says all else", async () => {
  const error = { message: 'upstream llm.acme.internal (10.1.2.3:8443) is down, see https://status.acme.example/x' };
  const script = ({ index, headers }) =>
    index === 0 ? { status: 400, error } : `At http://${headers.host}/v1 or https://example.org/a. ${BAD}`;
  const { dir, requests } = await project(script, { model: { headers: { 'x-tenant': 'blue-team' } } });
  await duress(dir, 'prove backups --reps 2 --concurrency 1');
  const file = join(folder(), 'run.html');
  await duress(dir, ['report', '--format', 'html', '--out', file]);
  expect((await duress(dir, 'report')).stdout).toContain(requests[0].headers.host);
  expect(readFileSync(file, 'utf8').match(/127\.0\.0\.1|acme|10\.1\.2\.3|blue-team/g)).toBeNull();
  const page = await visit(pathToFileURL(file).href);
  await sees(page, 'agent at [address] answered HTTP 400: upstream [address] ([address]) is down');
  await link(page, 'Rep 2: Failed').click();
  await eventually(() => texts(page, '.step.agent .text')).toEqual([`At [address] or https://example.org/a. ${BAD}`]);
  expect(await texts(page, 'mark.action')).toEqual([BAD]);
});
