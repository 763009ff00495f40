import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seeded } from '../../../src/core/random.ts';
import { FOCUS_REPS } from '../../../src/stats/focus.ts';
import { duress } from '../../support/cli.ts';
import { writeFiles } from '../../support/folder.ts';
import { commit, packProject, skill, task } from '../../support/repository.ts';
import { simulateCompare } from '../../support/simulate-compare.ts';

const NAMES = ['beta', 'gamma', 'delta', 'omega'];
const fileOf = (name) => `skills/${name}/SKILL.md`;
const WANTS = { hidden: 'beta', query: 'gamma' };

/** Each scenario loads the skill that it is named for, but "hidden" loads one that it does not name. */
async function collection() {
  const script = ({ user, last, all }) => {
    const next = /Then load (\w+)/.exec(last.content)?.[1];
    if (next) return { calls: [{ tool: 'load_skill', args: { name: next } }] };
    if (last.role === 'tool') return `Done. ${all.match(/(?<=Say )\w+/g).join(' ')}`;
    const [, name] = /Do (\w+)/.exec(user);
    return { calls: [{ tool: 'load_skill', args: { name: WANTS[name] ?? name } }] };
  };
  const scenarios = [
    ...NAMES.map((name) => task(name, name, { skill_under_test: name })),
    task('hidden', 'alpha'),
    { name: 'query', task_prompt: 'Do query.', skill_under_test: 'gamma', should_trigger: true },
  ];
  const files = Object.fromEntries(NAMES.map((name) => [fileOf(name), skill(name, `Say ${name}.`)]));
  const { dir, config } = await packProject({ script, files: { ...files, 'scenarios/all.yaml': scenarios } });
  commit(dir, { 'duress.yaml': { ...config, agent: { ...config.agent, delivery: 'native' } } });
  return { dir, run: (flags = '') => duress(dir, `compare --base main --affected --json ${flags}`.trim()) };
}
const reached = ({ json }) =>
  Object.fromEntries(
    json.details.affected.played.flatMap(({ scenario, why }) => (why === 'sample' ? [] : [[scenario, why]])),
  );

test('it plays what names or has loaded the skill, takes the base from the store, and says what it covers', async () => {
  const { dir, run } = await collection();
  await duress(dir, 'compare --base main --reps 5');
  // The stored base is of another pack by now, but only within a skill that these never load.
  commit(dir, { [fileOf('omega')]: skill('omega', 'Say omega. Be brief.') });
  writeFiles(dir, { [fileOf('beta')]: skill('beta', 'Say nothing.') });
  const { code, json } = await run();
  expect([code, reached({ json })]).toEqual([1, { beta: 'names', hidden: 'loaded' }]);
  expect(json.headline).toContain('worse than M in "beta". It covers 3 of 6 scenarios: 2 that the change can reach');
  expect(json.details.affected.left_out).toHaveLength(3);
  expect(json.arms[0].reused).toBeGreaterThanOrEqual(10);

  // It does not stand in where the skill that changed is loaded.
  commit(dir, { [fileOf('beta')]: skill('beta', 'Say beta. Be brief.') });
  writeFiles(dir, { [fileOf('beta')]: skill('beta', 'Say beta. Be calm.') });
  expect((await run('beta hidden')).json.arms[0].reused).toBe(0);
});

test.each([
  ['a body', fileOf('gamma'), skill('gamma', 'Say gamma. Now.'), { gamma: 'names', hidden: 'no_history' }],
  [
    'a description',
    fileOf('delta'),
    skill('delta', 'Say delta.').replace('About', 'All about'),
    { delta: 'names', hidden: 'no_history', query: 'description' },
  ],
  [
    'the instructions',
    'a.md',
    'Say alpha.',
    Object.fromEntries([...NAMES, 'hidden', 'query'].map((name) => [name, 'in_context'])),
  ],
])('with no history, a change to %s', async (_, path, text, played) => {
  const { dir, run } = await collection();
  writeFiles(dir, { [path]: text });
  expect(reached(await run('--reps 1'))).toEqual(played);
});

test('what a scenario loaded is not trusted once a text that it reads leads elsewhere', async () => {
  const { dir, run } = await collection();
  await duress(dir, 'test --reps 1');
  commit(dir, {
    [fileOf('gamma')]: skill('gamma', 'Then load delta'),
    [fileOf('delta')]: skill('delta', 'Say delta. Then load omega'),
    [fileOf('omega')]: skill('omega', 'Say omega. Say gamma.'),
  });
  writeFiles(dir, { [fileOf('omega')]: skill('omega', 'Say omega.') });
  const ran = await run();
  expect([ran.code, reached(ran)]).toEqual([1, { gamma: 'led', delta: 'led', omega: 'names' }]);
});

test("a skill whose script uses another's files is played when they change", async () => {
  const { dir, run } = await collection();
  commit(dir, { 'skills/delta/run.sh': '. ../omega/lib.sh', 'skills/omega/lib.sh': 'true' });
  await duress(dir, 'test --reps 1');
  writeFiles(dir, { 'skills/omega/lib.sh': 'false' });
  expect(reached(await run('--reps 1'))).toEqual({ delta: 'mentions', omega: 'names' });
});

test('a new description with no trigger query is warned of', async () => {
  const { dir, run } = await collection();
  writeFiles(dir, { [fileOf('delta')]: skill('delta', 'Say delta.').replace('About', 'All about') });
  const { json } = await run('beta gamma delta omega --reps 1');
  expect(json.warnings).toEqual([expect.stringContaining('The description of "delta" changed')]);
});

test("a workspace's empty folder, which git does not keep, is no change to its scenario", async () => {
  const files = { 'work/a.txt': 'a', 'scenarios/all.yaml': [task('first', 'alpha', { workspace: '../work' })] };
  const { dir } = await packProject({ files });
  mkdirSync(join(dir, 'work/out/empty'), { recursive: true });
  writeFiles(dir, { 'a.md': 'Say alpha.' });
  expect((await duress(dir, 'compare --base main --dry-run --json')).json.warnings).toEqual([]);
});

test('a change that reaches no scenario does not pass on the sample', async () => {
  const { dir, run } = await collection();
  writeFiles(dir, { [fileOf('omega')]: skill('omega', 'Say nothing.') });
  const { code, json } = await run('beta gamma');
  expect([code, json.headline]).toEqual([3, expect.stringContaining('No scenario names or has loaded "omega"')]);
});

test('ablate plays a skill where it is named or was loaded', async () => {
  const { dir } = await collection();
  await duress(dir, 'test --reps 1');
  const { json } = await duress(dir, 'ablate --reps 1 --json');
  expect(Object.fromEntries(json.details.parts.map(({ name, scenarios }) => [name, scenarios]))).toEqual({
    beta: ['beta', 'hidden'],
    gamma: ['gamma'],
    delta: ['delta'],
    omega: ['omega'],
  });
  expect(json.arms[0].trials).toBe(5);
});

test('a touched scenario is proven to fall from 90% to 60%, and seldom when it did not', () => {
  const random = seeded('focus');
  const cases = [{ first: 3, last: FOCUS_REPS, focus: { drop: 0.3, past: { held: 18, n: 20 }, usual: 20 } }];
  const claims = (to) =>
    Array.from({ length: 100 }, () =>
      simulateCompare(
        [
          [0.9, to],
          [0.9, 0.9],
        ],
        random,
        { metrics: 1, cases },
      ),
    ).filter(({ claimed }) => claimed).length;
  expect(claims(0.6)).toBeGreaterThanOrEqual(80);
  expect(claims(0.9)).toBeLessThanOrEqual(5);
});
