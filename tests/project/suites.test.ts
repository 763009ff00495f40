import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { describe, expect, it } from 'vitest';
import { matchCheck } from '../../src/core/checks.ts';
import { parseScenario } from '../../src/core/load-scenario.ts';
import { asTranscript } from '../../src/core/transcript.ts';
import { isSuitePart, readSuite } from '../../src/project/suites/read-suite.ts';
import { corpus, describeCorpus } from '../support/corpus.ts';
import { folder } from '../support/folder.ts';

const SKILL = '---\nname: sums\ndescription: Adds numbers.\n---\nAdd with care.';
const EVALS = 'sums/evals/evals.json';
const read = (dir, name, options = {}) => readSuite(join(dir, name), { name, dir, ...options })?.map(parseScenario);
const evals = (value, files = {}) => read(folder({ 'sums/SKILL.md': SKILL, [EVALS]: value, ...files }), EVALS);

describe('evals.json', () => {
  it('reads an object or an array, with expectations, assertions or only expected_output', () => {
    const entries = [
      { id: 1, prompt: 'a', expected_output: 'unused', expectations: ['Shows its work'] },
      { id: 'two', prompt: 'b', assertions: [{ id: '2.1', text: 'Rounds down' }, 'Rounds down'] },
      { id: 1, prompt: 'c', expected_output: 'The sum is 4.', assertions: [], files: [] },
    ];
    const scenarios = evals(entries);
    expect(evals({ skill_name: 'old-name', evals: entries })).toEqual(scenarios);
    expect(scenarios.map(({ name }) => name)).toEqual(['sums/eval-1', 'sums/two', 'sums/eval-1 (2)']);
    expect(scenarios[0]).toMatchObject({ skill_under_test: 'sums', checks: [{ judge: 'Shows its work' }] });
    expect(scenarios[1].checks.map(({ name }) => name)).toEqual(['Rounds down', 'Rounds down (2)']);
    expect(scenarios[2].checks[0].judge).toContain('The sum is 4.');
  });

  it.each([
    ["contains 'A.b'", 'x a.B y', 'aXb'],
    ["contains '15000' or contains '15,000'", 'It is 15,000', '1500'],
    ["does not contain 'error'", 'fine', 'An Error'],
    ["starts with '{'", '\n{"a":1}', 'Here: {}'],
    ["ends with '}'", '{}\n', '{}\nDone'],
    ['matches regex /"n"\\s*:\\s*20(?!\\d)/', '{"n": 20}', '{"n": 200}'],
    ['has at least 3 lines', 'a\n\nb', '\na\nb\n\n'],
    [{ type: 'not_contains', value: 'TODO' }, 'done', 'TODO: x'],
  ])('decides %j by code', (assertion, good, bad) => {
    const [check] = evals([{ prompt: 'a', assertions: [assertion] }])[0].checks;
    expect([good, bad].map((reply) => matchCheck(check, asTranscript(reply)).passed)).toEqual([true, false]);
  });

  it('keeps "the skill was used" out of the checks', () => {
    const [mixed, only, negative] = evals([
      { prompt: 'a', expectations: ['The skill was triggered', 'Uses the skill to find the right total'] },
      { prompt: 'b', expectations: ['Claude invokes the sums skill.'] },
      { prompt: 'c', expectations: ['Does not use the skill'] },
    ]);
    expect(mixed.checks.map(({ name }) => name)).toEqual(['Uses the skill to find the right total']);
    expect([mixed, only, negative].map((scenario) => scenario.should_trigger)).toEqual([undefined, true, false]);
  });

  it('puts each input where the prompt looks for it, and names those that it does not mention', () => {
    const files = {
      'sums/evals/files/a.csv': '1',
      'sums/evals/files/app/src/b.js': '',
      'sums/evals/files/app/.env': '',
    };
    const [short, long, unnamed] = evals(
      [
        { prompt: 'Read a.csv', files: ['files/a.csv'], expected_output: '1' },
        { prompt: 'Read evals/files/a.csv', files: ['evals/files/a.csv'], expected_output: '1' },
        { prompt: 'Fix it', files: ['evals/files/app'], expected_output: '1' },
      ],
      files,
    );
    expect(short).toMatchObject({ task_prompt: 'Read a.csv', files: { 'a.csv': 'files/a.csv' } });
    expect(long.files).toEqual({ 'evals/files/a.csv': 'files/a.csv' });
    expect(unnamed.task_prompt).toBe('Fix it\n\napp/.env\napp/src/b.js');
  });

  it.each([
    [[{ prompt: 'a', expected_output: 'b' }, { id: 2 }], /evals\.json:6: this eval has no prompt/],
    [[{ prompt: 'a', expectations: [] }], /nothing to judge it by/],
    [[{ prompt: 'a', expected_output: 'b', files: ['gone.csv'] }], /evals\.json:6: files: gone\.csv does not exist/],
    [[{ prompt: 'a', expected_output: 'b', files: ['evals'] }], /holds the suite itself/],
    [[{ prompt: 'a', assertions: ['matches regex /(/'] }], /evals\.json:5: .*regular expression/],
    [{ evals: [] }, /no evals here/],
  ])('names the place of a fault (%#)', (value, message) => {
    expect(() => evals(value)).toThrow(message);
  });

  it('leaves scenario files alone', () => {
    const dir = folder({ [EVALS]: [{ name: 'a', task_prompt: 'b', expect: 'c' }], 'a/case.yaml': 'name: a' });
    expect([read(dir, EVALS), read(dir, 'a/case.yaml')]).toEqual([undefined, undefined]);
  });
});

describe('a trigger set', () => {
  const queries = [
    { query: 'Add 2 and 2', should_trigger: true },
    { query: 'Write a poem', should_trigger: false },
  ];

  it('is about the skill that is named, or that it lies in', () => {
    const dir = folder({ 'sums/SKILL.md': SKILL, 'sums/evals/any.json': queries, 'loose.json': queries });
    expect(read(dir, 'sums/evals/any.json')).toMatchObject([
      { task_prompt: 'Add 2 and 2', skill_under_test: 'sums', should_trigger: true },
      { should_trigger: false },
    ]);
    expect(read(dir, 'loose.json', { skill: 'other' })[0].skill_under_test).toBe('other');
    expect(() => read(dir, 'loose.json')).toThrow(/names no skill/);
  });

  it('never guesses a label', () => {
    expect(() => evals([...queries, { query: 'Hm' }])).toThrow(/should_trigger must be true or false/);
  });
});

describe('a case of claude plugin eval', () => {
  const used = (more = '') => `---\ntype: tool_used\ntool: Skill\ninput_match: '"skill":"kit:sums"'\n${more}---\n`;
  const plugin = (files) =>
    folder({
      '.claude-plugin/plugin.json': { name: 'kit' },
      'skills/sums/SKILL.md': SKILL,
      'skills/poems/SKILL.md': 'Rhyme.',
      ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`evals/add/${path}`, text])),
    });

  it('joins case.yaml, prompt.md and graders/', () => {
    const dir = plugin({
      'case.yaml': {
        schema_version: '1.1',
        name: 'base',
        context: { scaffold_script: 'make.sh', add_dirs: ['data'] },
        execution: { prompt: 'Old' },
        graders: [{ type: 'file_exists', name: 'saves', path: '*.txt', weight: 2 }],
      },
      'prompt.md': '---\r\nname: adds\r\ntags: [smoke]\r\nruns: 3\r\n---\r\nAdd 2 and 2.\r\n',
      'graders/fired.md': used(),
      'graders/four.md': '---\ntype: regex\nflags: i\n---\nfour|4\n',
      'graders/kind.md': '---\ntype: llm\n---\nPASS if it is kind.',
      'graders/marker.md': '---\ntype: regex\narm: with-only\n---\nSUMS',
      'graders/README.md': 'Notes.',
      'make.sh': 'touch a',
      'data/n.json': '[2]',
    });
    const [scenario, ...rest] = read(dir, 'evals/add/case.yaml');
    expect(rest).toEqual([]);
    expect(scenario).toMatchObject({ name: 'adds', task_prompt: 'Add 2 and 2.', skill_under_test: 'sums' });
    expect(scenario).toMatchObject({ tags: ['smoke'], files: { 'data/n.json': 'data/n.json' } });
    expect(scenario.setup).toBe('bash "$DURESS_PROJECT/evals/add/make.sh"');
    expect(scenario.checks).toMatchObject([
      { name: 'saves' },
      { name: 'four', grader: { pattern: 'four|4' } },
      { name: 'kind', judge: expect.stringMatching(/final reply.*PASS if it is kind/) },
    ]);
    const parts = ['case.yaml', 'prompt.md', 'data/n.json'].map((path) => isSuitePart(join(dir, 'evals/add', path)));
    expect(parts).toEqual([false, true, true]);
  });

  it.each([
    ['', true],
    ['min: 0\nmax: 0\narm: both\n', false],
  ])('is a trigger query when it only asks for the skill (%#)', (more, should_trigger) => {
    const dir = plugin({ 'prompt.md': 'Add.', 'graders/fired.md': used(more) });
    expect(read(dir, 'evals/add/prompt.md')).toMatchObject([{ name: 'add', skill_under_test: 'sums', should_trigger }]);
  });

  it('is left out, aloud, when it cannot be run as written', () => {
    const dir = plugin({ 'prompt.md': 'Add.', 'graders/gold.md': '---\ntype: baseline\n---\nAs good.' });
    const warnings = [];
    expect(read(dir, 'evals/add/prompt.md', { warn: (text) => warnings.push(text) })).toEqual([]);
    expect(warnings).toEqual([expect.stringMatching(/prompt\.md is left out: it uses a baseline grader/)]);
    expect(() => read(dir, 'evals/add/prompt.md')).toThrow(/baseline grader/);
  });

  it('names the line of a bad grader', () => {
    const dir = plugin({ 'prompt.md': 'Add.', 'graders/a.md': '---\ntype: tool_used\ntool: Bash\nmaks: 0\n---\n' });
    expect(() => read(dir, 'evals/add/prompt.md')).toThrow(/evals\/add\/graders\/a\.md:4: .*"max"/);
  });
});

it("tells a suite's inputs from scenario files", () => {
  const dir = folder({ [EVALS]: [{ prompt: 'a', files: ['in.json'] }], 'sums/evals/in.json': [] });
  const names = ['in.json', 'files/x.yaml', 'evals.json', 'pressure.yaml'];
  expect(names.map((name) => isSuitePart(join(dir, 'sums/evals', name)))).toEqual([true, true, false, false]);
});

describeCorpus('published suites', () => {
  it('reads every evals.json, with all its evals', () => {
    const names = globSync('**/evals.json', { cwd: corpus() }).sort();
    expect(names.map((name) => read(corpus(), name).length)).toEqual([6, 40, 10, 7]);
  });
});
