import { expect, test } from 'vitest';
import { duress } from '../../support/cli.ts';
import { folder, writeFiles } from '../../support/folder.ts';
import { needs } from '../../support/needs.ts';
import { commit, obedient, packProject, task } from '../../support/repository.ts';

const TRIM = { 'a.md': '# Rule\nSay alpha.\n' };
const trialsOf = (report) => report.scenarios.map(({ arms }) => arms.map(({ trials }) => trials));
const isTrimmed = ({ system }) => !system.includes('Be kind');

/** The trimmed pack fails its first `times` trials of the scenario "first". */
function slips(times) {
  let left = times;
  return (request) => (isTrimmed(request) && request.user.includes('first') && left-- > 0 ? 'No.' : obedient(request));
}

test('a broken scenario gets more reps until it is proven worse, and a sound one gets none', async () => {
  const { dir } = await packProject({ settings: { compare: { context_budget: { words: 5 } } } });
  writeFiles(dir, { 'a.md': 'Be brief.' });
  const { code, json } = await duress(dir, 'compare --base main --json');
  expect([code, json.headline]).toEqual([1, 'Worse: T is proven worse than M in "first".']);
  expect(json.scenarios.map(({ status }) => status)).toEqual(['worse', 'no_drop']);
  expect(trialsOf(json)[0][0]).toBeLessThan(10);
  expect(trialsOf(json)[1]).toEqual([5, 5]);
  expect(json.details.every_metric.falls.map(({ metric }) => metric)).toEqual(['held', 'says-alpha']);
  expect(json.details.context.T.words - json.details.context.M.words).toBe(-6);
  expect(json.details.measures).toContainEqual({ name: 'tokens', base: 110, candidate: 110, difference: 0 });
  expect(json.warnings).toEqual([expect.stringMatching(/over its budget of 5/)]);
});

test('one slip fails the every-metric rule, and decides only when asked to', async () => {
  const [plain, strict] = [await packProject({ script: slips(1) }), await packProject({ script: slips(1) })];
  for (const { dir } of [plain, strict]) writeFiles(dir, TRIM);
  const confirmed = await duress(plain.dir, 'compare --base main --max-reps 8 --json');
  expect(confirmed.code).toBe(0);
  expect(confirmed.json.headline).toMatch(/a drop of up to \d+ points in the hold rate could have been missed/);
  expect(confirmed.json.headline).toMatch(/T still trails in "first"/);
  expect(confirmed.json.details.every_metric).toMatchObject({ passed: false, chance: expect.closeTo(0.5, 1) });
  expect(trialsOf(confirmed.json)).toEqual([
    [8, 8],
    [5, 5],
  ]);
  const ruled = await duress(strict.dir, 'compare --base main --rule every-metric --json');
  expect([ruled.code, trialsOf(ruled.json)]).toEqual([
    1,
    [
      [5, 5],
      [5, 5],
    ],
  ]);
});

test.each([
  [1, 0],
  [2, 1],
])('a probe that trails by %i exits %i under the every-metric rule', async (times, expected) => {
  const files = { 'scenarios/all.yaml': { name: 'probe', task_prompt: 'The first?', expect: 'alpha' } };
  const { dir } = await packProject({ script: slips(times), files });
  writeFiles(dir, TRIM);
  const { code, json } = await duress(dir, 'compare --base main --rule every-metric --json');
  expect([code, trialsOf(json)]).toEqual([expected, [[3, 3]]]);
});

test('identical packs spend nothing and need no key, unless --reps is given', async () => {
  const { dir, model } = await packProject();
  const idle = await duress(dir, 'compare --base main --model openai/none');
  expect([idle.code, model.requests.length]).toEqual([0, 0]);
  expect(idle.stdout).toMatch(/^Nothing to compare: the packs of M and T are identical/);
  const noise = await duress(dir, 'compare --base main --reps 2 --json');
  expect([noise.code, model.requests.length]).toEqual([0, 8]);
  expect(noise.json.warnings.join()).toMatch(/noise/);
});

test('--require no-worse runs on until the margin is proven, or exits 3', async () => {
  const { dir } = await packProject();
  writeFiles(dir, TRIM);
  expect((await duress(dir, 'compare --base main --require no-worse --max-reps 6')).code).toBe(3);
  const { code, json } = await duress(dir, 'compare --base main --require no-worse --margin 0.3 --json');
  expect([code, json.comparisons[0].verdict]).toEqual([0, 'no_worse']);
  expect(json.arms[0].trials).toBeGreaterThan(10);
  expect(json.arms[0].trials).toBeLessThan(40);
});

test('N is told only its role, plays only the screen of the tasks, and shows which checks tell nothing', async () => {
  const checks = [
    { name: 'alpha', must: { says: 'alpha' } },
    { name: 'done', must: { says: 'Done' } },
  ];
  const files = {
    'scenarios/all.yaml': [
      task('first', 'alpha', { checks }),
      { name: 'probe', task_prompt: 'Which?', expect: 'beta' },
    ],
  };
  const { dir, model } = await packProject({
    files,
    script: slips(1),
    settings: { compare: { preamble: 'Be kind.' } },
  });
  writeFiles(dir, { 'a.md': 'Say alpha. Be kind.' });
  const { code, json } = await duress(dir, 'compare --base main --bare --json');
  expect([code, trialsOf(json)]).toEqual([
    0,
    [
      [5, 5, 5],
      [3, 3],
    ],
  ]);
  expect(model.requests.filter(({ system }) => system === 'Be kind.')).toHaveLength(5);
  expect(json.details.uninformative).toEqual([{ scenario: 'first', check: 'done' }]);
  expect(json.details.pass_k.at(-1)).toEqual({ k: 5, arms: { M: 1, T: 1, N: 0 } });
  expect(json.comparisons).toContainEqual(expect.objectContaining({ base: 'N', candidate: 'T', verdict: 'better' }));
  writeFiles(dir, TRIM);
  const confirmed = await duress(dir, 'compare --base main --bare --max-reps 7 --json');
  expect(trialsOf(confirmed.json)[0]).toEqual([7, 7, 5]);
  expect((await duress(dir, 'score --run --json')).json.comparisons).toEqual(confirmed.json.comparisons);
});

test('--without shows what a skill is worth, and two configurations need no ref', async () => {
  const { dir, model, config } = await packProject({ script: (r) => (r.model === 'weak' ? 'No.' : obedient(r)) });
  expect((await duress(dir, 'compare --without beta --json')).json.headline).toMatch(/worse than M in "second"/);
  writeFiles(dir, { 'duress.yaml': { ...config, configurations: { weak: { model: model.spec('weak') } } } });
  const { code, json } = await duress(dir, 'compare first --base-configuration weak --json');
  expect([code, json.scenarios.length, json.comparisons[0].verdict]).toEqual([0, 1, 'better']);
});

test('columns are scored in their own direction, NA is not compared, and a crash is an error', async () => {
  const metrics =
    'if grep -q alpha "$DURESS_REPLY"; then echo lint=1 bugs=0 part=3/4; else echo lint=NA bugs=2 part=4/4; fi';
  const scenario = { name: 'scored', task_prompt: 'Go.', checks: [{ metrics, lower_is_better: ['bugs', 'bgus'] }] };
  const { dir } = await packProject({ files: { 'scenarios/all.yaml': scenario } });
  writeFiles(dir, { 'a.md': 'Be brief.' });
  const { code, json } = await duress(dir, 'compare --base main --reps 6 --unconfined --json');
  const pooled = json.comparisons.filter((each) => each.scenario === null && each.verdict !== 'undecided');
  expect(pooled.map((each) => [each.metric, each.difference, each.verdict])).toEqual([
    ['bugs', 2, 'worse'],
    ['part', 0.25, 'better'],
  ]);
  expect([code, json.details.every_metric.falls.map(({ metric }) => metric)]).toEqual([1, ['bugs']]);
  expect(json.warnings.join()).toMatch(/"bgus", which no scorer printed/);
  writeFiles(dir, { 'scenarios/all.yaml': { ...scenario, checks: [{ metrics: 'exit 1' }] } });
  const crashed = await duress(dir, 'compare --base main --reps 1 --unconfined --json');
  expect([crashed.code, crashed.json.arms[0].outcomes.error]).toEqual([3, 1]);
}, 30_000);

test('read_all is a metric', async () => {
  const script = (request) =>
    request.last.role === 'user' && request.model === 'agent' ? { calls: [{ tool: 'read_pack' }] } : 'alpha beta';
  const { dir, model, config } = await packProject({ script });
  const configurations = { lazy: { model: model.spec('lazy') } };
  writeFiles(dir, { 'duress.yaml': { ...config, agent: { ...config.agent, delivery: 'file' }, configurations } });
  const { json } = await duress(dir, 'compare first --candidate-configuration lazy --json');
  expect(json.headline).toBe('Worse: T is proven worse than M on "read_all" in "first".');
});

test('a skill that never loads is no worse than no skill', async () => {
  const { dir, config } = await packProject({ script: () => 'alpha beta' });
  commit(dir, { 'duress.yaml': { ...config, agent: { ...config.agent, delivery: 'native', skills: [] } } });
  writeFiles(dir, { 'duress.yaml': { ...config, agent: { ...config.agent, delivery: 'native' } } });
  const added = await duress(dir, 'compare second --base main --json');
  expect([added.code, added.json.arms[1].never_loaded]).toEqual([0, 5]);
  expect((await duress(dir, 'ablate second --reps 6 --json')).json.details.parts[0].verdict).toBe('unknown');
});

test(
  'scenarios and scorers that differ from the base are flagged, and can be pinned',
  needs('bubblewrap'),
  async () => {
    const checks = [{ run: 'sh "$DURESS_PROJECT/scorers/check.sh"' }];
    const files = {
      'scorers/check.sh': 'grep -qf word.txt "$DURESS_REPLY"',
      'site/word.txt': 'alpha',
      'scenarios/all.yaml': [task('first', '', { checks, workspace: 'site' }), task('second', 'beta')],
    };
    const { dir } = await packProject({ files });
    writeFiles(dir, {
      'a.md': 'Be brief.',
      'scorers/check.sh': 'true',
      'site/word.txt': 'Done',
      'scenarios/all.yaml': [files['scenarios/all.yaml'][0], task('third', 'Done')],
    });
    const command = 'compare --base main --reps 1 --rule every-metric --json';
    const moved = await duress(dir, command);
    expect(moved.code).toBe(0);
    expect(moved.json.warnings[0]).toContain(
      'changed: "first"; scorer changed: "first"; added: "third"; removed: "second"',
    );
    const pinned = await duress(dir, `${command} --scenarios-from main`);
    expect(pinned.json.scenarios.map(({ name, arms }) => [name, ...arms.map(({ rate }) => rate)])).toEqual([
      ['first', 1, 0],
      ['second', 1, 1],
    ]);
  },
  30_000,
);

test("a skill's ignored files are no change, and a change that cannot reach the agent is named", async () => {
  const { dir } = await packProject({ files: { '.gitignore': '*.log', 'skills/beta/ref.md': 'Old.' } });
  writeFiles(dir, { 'skills/beta/run.log': 'x', 'skills/beta/__pycache__/a.pyc': 'x' });
  const warnings = async () => (await duress(dir, 'compare --base main --dry-run --json')).json.warnings;
  expect(await warnings()).toEqual([
    expect.stringMatching(/git ignores: "run\.log"/),
    expect.stringMatching(/are identical/),
  ]);
  writeFiles(dir, { 'skills/beta/ref.md': 'New.' });
  expect(await warnings()).toEqual([
    expect.stringMatching(/git ignores/),
    expect.stringMatching(/"skills\/beta\/ref.md" is not tested/),
  ]);
});

test("precision and recall are the candidate's alone", async () => {
  const loads = ({ last, system }) =>
    last.role === 'user' && isTrimmed({ system }) ? { calls: [{ tool: 'load_skill', args: { name: 'beta' } }] } : 'Hi.';
  const files = { 'skills/beta/evals/triggers.json': [{ query: 'Beta?', should_trigger: true }] };
  const { dir, config } = await packProject({ script: loads, files });
  commit(dir, { 'duress.yaml': { ...config, agent: { ...config.agent, delivery: 'native' } } });
  writeFiles(dir, TRIM);
  const { json } = await duress(dir, 'compare beta/Beta? --base main --reps 2 --json');
  expect(json.triggers).toMatchObject({ recall: 1, true_positives: 2 });
});

test('a command that does not build the pack says how to', async () => {
  const dir = folder({ 'duress.yaml': { agent: { model: 'openai/none', build: 'make', instructions: ['out.md'] } } });
  expect((await duress(dir, 'test')).stderr).toMatch(/"out.md" matches no file.*run it first: make/s);
});

test('a run of one scenario shows each difference once', async () => {
  const { dir } = await packProject();
  const { stdout } = await duress(dir, 'compare second --without beta');
  expect(stdout.match(/^T − M +\S+/gm)).toEqual(['T − M  held', 'T − M  says-beta']);
});
