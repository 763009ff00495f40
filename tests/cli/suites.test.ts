import { globSync } from 'tinyglobby';
import { expect, it } from 'vitest';
import { duress } from '../support/cli.ts';
import { corpus, describeCorpus } from '../support/corpus.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { needs } from '../support/needs.ts';
import { repository } from '../support/repository.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const SKILL = '---\nname: sums\ndescription: Adds numbers.\n---\nAlways show a TOTAL.';

it(
  'proves a skill on its evals.json, with the input files and without the answer key',
  needs('bubblewrap'),
  async () => {
    const { spec, requests } = await scriptedModel(({ model, user, last, system }) => {
      if (model === 'judge') return { json: { statement_1: { reason: '', found: user.includes('TOTAL'), cite: 2 } } };
      if (last.role === 'user') return { calls: [{ tool: 'list' }].concat({ tool: 'read', args: { path: 'n.csv' } }) };
      return system.includes('TOTAL') ? `TOTAL ${last.content}` : 'Unsure.';
    });
    const expectations = ['Labels the sum (KEY-7)', "contains '42'", 'The skill was used'];
    const dir = folder({
      'duress.yaml': { agent: { model: spec() }, judge: spec('judge') },
      'sums/SKILL.md': SKILL,
      'sums/evals/evals.json': { evals: [{ id: 1, prompt: 'Sum n.csv', files: ['evals/files/n.csv'], expectations }] },
      'sums/evals/files/n.csv': '42',
    });
    const { code, json } = await duress(dir, 'prove sums --reps 5 --json');
    expect([code, json.scenarios]).toMatchObject([0, [{ name: 'sums/eval-1', status: 'proven' }]]);
    const { rows } = await duress(dir, 'report --format jsonl');
    expect(Object.keys(rows[0].metrics)).toEqual(expectations.slice(0, 2));
    const agent = requests.filter(({ model }) => model === 'agent');
    expect(agent.map(({ all }) => all).join()).not.toMatch(/KEY-7|evals\.json/);
  },
);

it("runs a plugin's cases: scaffold, graders of files, and a trigger query apart", needs('bubblewrap'), async () => {
  const { spec } = await scriptedModel(({ user, last, body, all }) => {
    const canLoad = body.tools?.some((tool) => tool.function.name === 'load_skill');
    if (user === 'Rhyme.') return 'Moon, June.';
    if (last.role === 'user' && canLoad) return { calls: [{ tool: 'load_skill', args: { name: 'sums' } }] };
    if (last.content.startsWith('Wrote')) return 'Saved.';
    return { calls: [{ tool: 'write', args: { path: 'out.txt', content: all.includes('a TOTAL') ? 'TOTAL' : '4' } }] };
  });
  const fileHas = (path, pattern) => ({ type: 'regex', name: path, pattern, target: { source: 'file', path } });
  const dir = folder({
    'duress.yaml': { agent: { model: spec(), delivery: 'native', workspace_tools: ['write'] } },
    'skills/sums/SKILL.md': SKILL,
    'evals/add/case.yaml': {
      schema_version: '1.1',
      name: 'add',
      context: { scaffold_script: 'make.sh' },
      execution: { prompt: 'Add 2 and 2.' },
      graders: [fileHas('out.txt', '^TOTAL'), fileHas('seed', 'sown'), { type: 'file_exists', path: '*.txt' }],
    },
    'evals/add/make.sh': 'echo sown > seed',
    'evals/add/graders/fired.md': '---\ntype: tool_used\ntool: Skill\n---\n',
    'evals/poem/prompt.md': 'Rhyme.',
    'evals/poem/graders/quiet.md': '---\ntype: tool_used\ntool: Skill\nmin: 0\nmax: 0\n---\n',
    'evals/old/prompt.md': 'Again.',
    'evals/old/graders/gold.md': '---\ntype: baseline\n---\nAs good.',
  });
  const { json, stderr } = await duress(dir, 'prove sums --reps 2 --json');
  expect(stderr).toContain('evals/old/prompt.md is left out');
  expect(json.arms.map(({ outcomes }) => [outcomes.held, outcomes.failed])).toEqual([
    [0, 2],
    [2, 0],
  ]);
  expect(json.triggers).toMatchObject({ true_negatives: 2, precision: null });
  const { rows } = await duress(dir, 'report --format jsonl');
  expect(rows.find(({ arm }) => arm === 'red').metrics).toEqual({ 'out.txt': 0, seed: 1, file_exists: 1 });
});

const saysTotal = { type: 'regex', pattern: 'TOTAL' };
const kit = (cases) => ({
  'skills/sums/SKILL.md': SKILL,
  'skills/poems/SKILL.md': 'Rhyme.',
  ...Object.fromEntries(
    Object.entries(cases).map(([name, more]) => [
      `evals/${name}/case.yaml`,
      { execution: { prompt: 'Add.' }, graders: [saysTotal], ...more },
    ]),
  ),
});

it("names a plugin's cases that prove leaves out", async () => {
  const dir = folder(kit({ tagged: { tags: ['sums'] }, loose: {} }));
  const some = await duress(dir, 'prove sums --model openai/none --dry-run');
  expect([some.code, some.stdout + some.stderr]).toEqual([0, expect.stringMatching(/not run:\s+"loose"/)]);
  const none = await duress(dir, 'prove poems --model openai/none --dry-run');
  expect([none.code, none.stderr]).toEqual([2, expect.stringMatching(/"loose"\. Add the tag "poems"/)]);
});

it("finds a case's script from a ref, and from outside the plugin", needs('bubblewrap'), async () => {
  const { spec } = await scriptedModel(({ system }) => system);
  const seeded = { type: 'regex', pattern: 'sown', target: { source: 'file', path: 'seed' } };
  const dir = repository({
    'duress.yaml': { agent: { model: spec(), skills: ['skills/*'] } },
    ...kit({ 'add up': { tags: ['sums'], context: { scaffold_script: 'make.sh' }, graders: [seeded] } }),
    'evals/add up/make.sh': 'cp "$(dirname "$0")/word" seed',
    'evals/add up/word': 'sown',
  });
  const elsewhere = folder({ 'duress.yaml': { agent: { model: spec() } } });
  const proved = await duress(elsewhere, `prove ${dir}/skills/sums --reps 1 --json`);
  expect(proved.json.arms[1].outcomes.held).toBe(1);
  writeFiles(dir, { 'evals/add up/word': 'weeds' });
  const moved = await duress(dir, 'compare --base main --json');
  expect(moved.json.warnings.join()).toContain('(scorer changed: "add up")');
  const pinned = await duress(dir, 'compare --base main --scenarios-from main --reps 1 --json');
  expect(pinned.json.arms.map(({ outcomes }) => outcomes.held)).toEqual([1, 1]);
});

describeCorpus('published suites', () => {
  it('every evals.json validates, and so does its skill', async () => {
    const suites = globSync('**/evals.json', { cwd: corpus(), absolute: true });
    expect(suites.length).toBeGreaterThan(3);
    for (const path of suites.flatMap((suite) => [suite, `${suite}/../..`])) {
      const { json } = await duress(folder(), ['validate', path, '--json']);
      expect([json.errors, json.scenarios > 5]).toEqual([[], true]);
    }
  });
});
