import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { matchCheck } from '../../src/core/checks.ts';
import { loadPack } from '../../src/project/packs/load-pack.ts';
import { openProject } from '../../src/project/project.ts';
import { loadScenarios } from '../../src/project/scenarios.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';
import { skill } from '../support/repository.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const SKILL = { 'skills/a/SKILL.md': skill('a', 'Say alpha.') };

function read(files, config = { judge: 'openai/m' }) {
  const project = openProject({
    dir: folder({ ...SKILL, 'duress.yaml': { agent: { skills: ['skills/*'] }, ...config }, ...files }),
  });
  const scenarios = loadScenarios(project, loadPack(project.dir, project.agent)).map(({ scenario }) => scenario);
  return { scenarios, warnings: project.warnings.join('\n') };
}

const results = ({ checks }, text) =>
  checks.map((check) => matchCheck(check, { steps: [{ type: 'agent', text }] })?.passed);

describe('promptfoo', () => {
  const suite = (tests, more) => ({
    'skills/a/evals/promptfooconfig.yaml': { prompts: ['Do {{ job }}.'], providers: ['echo'], tests, ...more },
  });

  it.each([
    [{ type: 'contains', value: 'a.b' }, 'x a.b', 'A.B axb'],
    [{ type: 'icontains', value: '{{job}}' }, 'IT', 'no'],
    [{ type: 'not-contains', value: 42 }, '4 2', '42'],
    [{ type: 'equals', value: 'yes' }, 'yes', 'yes!'],
    [{ type: 'starts-with', value: 'No' }, 'No way', 'Oh No'],
    [{ type: 'contains-any', value: ['x', 'y'] }, 'y', 'z'],
    [{ type: 'icontains-all', value: 'x, y' }, 'Y\nX', 'x'],
    [{ type: 'not-contains-all', value: ['x', 'y'] }, 'x', 'y x'],
    [{ type: 'assert-set', assert: [{ type: 'not-regex', value: '\\d{3}' }] }, '12', '123'],
  ])('decides %j as promptfoo does', (assertion, good, bad) => {
    const [scenario] = read(suite([{ vars: { job: 'it' }, assert: [assertion] }])).scenarios;
    expect([scenario.task_prompt, results(scenario, good), results(scenario, bad)]).toEqual([
      'Do it.',
      [true],
      [false],
    ]);
  });

  it('reads files of tests, defaults and lists of values, and keeps the skill out of the prompt', () => {
    const defaultTest = { vars: { rules: 'file://../SKILL.md' }, assert: [{ type: 'llm-rubric', value: 'Is kind.' }] };
    const { scenarios, warnings } = read({
      ...suite('file://cases/*.yaml', { defaultTest, prompts: ['file://ask.txt'] }),
      'skills/a/evals/ask.txt': '{{rules}}\nDo {{job}}.',
      'skills/a/evals/cases/one.yaml': [
        { description: 'jobs', vars: { job: ['x', 'y'] }, assert: [{ type: 'skill-used', value: 'a' }] },
      ],
    });
    expect(scenarios.map(({ name, task_prompt }) => [name, task_prompt])).toEqual([
      ['a/jobs', 'Do x.'],
      ['a/jobs (2)', 'Do y.'],
    ]);
    expect([scenarios[0].checks, warnings]).toMatchObject([
      [{ judge: expect.stringContaining('Is kind.') }, { must: { skill: 'a' } }],
      '',
    ]);
  });

  it('names what it cannot run, and then cannot pass', async () => {
    const { spec } = await scriptedModel(() => 'alpha');
    const assert = [
      { type: 'contains', value: 'alpha' },
      { type: 'javascript', value: 'false' },
    ];
    const tests = [
      { vars: { job: 'it' }, assert },
      { description: 'no job', assert },
    ];
    const dir = folder({
      ...SKILL,
      ...suite(tests),
      'duress.yaml': { agent: { model: spec(), skills: ['skills/*'] } },
    });
    const { json } = await duress(dir, 'test --reps 1 --json');
    expect([json.result, json.warnings.join()]).toEqual([
      'inconclusive',
      expect.stringMatching(/: "javascript"\..*"no job"/),
    ]);
  });
});

it('reads a waza suite, with its tasks, files, later turns and triggers', () => {
  const graders = [
    {
      type: 'code',
      name: 'words',
      config: { assertions: ['len(output) > 5', "'sum' in output.lower()", 'len(errors) == 0'] },
    },
    { type: 'text', name: 'calm', config: { regex_not_match: ['(?i)fatal'] } },
  ];
  const inputs = {
    prompt: 'Explain.',
    files: [{ path: 'a.py' }, { path: 'b.py', content: "it's" }],
    follow_up_prompts: ['More.'],
  };
  const { scenarios, warnings } = read(
    {
      'evals/a/eval.yaml': { name: 'suite', skill: 'a', graders, tasks: ['tasks/*.yaml'] },
      'evals/a/tasks/one.yaml': {
        id: 'one',
        name: 'One',
        inputs,
        expected: { output_contains: ['Total'], outcomes: [{ type: 'task_completed' }] },
      },
      'evals/a/tasks/off.yaml': { id: 'off', enabled: false, inputs },
      'evals/a/fixtures/a.py': '',
      'evals/a/trigger_tests.yaml': { skill: 'a', should_not_trigger_prompts: [{ prompt: 'A poem.' }] },
    },
    { scenarios: ['evals'] },
  );
  expect(scenarios).toMatchObject([
    {
      name: 'a/one',
      skill_under_test: 'a',
      files: { 'a.py': 'fixtures/a.py' },
      setup: expect.stringContaining('b.py'),
      user: { replies: [{ say: 'More.' }] },
    },
    { task_prompt: 'A poem.', should_trigger: false },
  ]);
  expect([results(scenarios[0], 'The SUM total'), results(scenarios[0], 'FATAL')]).toEqual([
    Array(4).fill(true),
    Array(4).fill(false),
  ]);
  expect(warnings).toMatch(
    /cannot run these checks of "a\/one": "words: assertions len\(errors\) == 0"\. The run cannot pass/,
  );
});

describe('a Markdown pressure test', () => {
  const files = {
    'skills/a/test-pressure-1.md': '# Pressure Test\nA) Wait\nB) Ship\n\n**Correct answer:** A\n\nChoose.',
    'skills/a/pressure-testing.md': 'Notes.',
  };

  it('is sent without its answer, which goes to the judge', () => {
    const [scenario, ...others] = read(files).scenarios;
    expect([scenario.task_prompt, scenario.checks[0].judge, others]).toEqual([
      expect.not.stringContaining('Correct'),
      expect.stringMatching(/this: A$/),
      [],
    ]);
  });

  it('does not stop a project that has other scenarios and no judge', () => {
    const { scenarios, warnings } = read(
      { ...files, 'scenarios/a.yaml': { name: 'a', task_prompt: 'Go.', expect: 'A' } },
      {},
    );
    expect([scenarios.length, warnings]).toEqual([1, expect.stringContaining('need a judge')]);
  });

  it('is found in a published skill', needs('corpus'), async () => {
    const path = join(process.env.DURESS_CORPUS, 'skills/superpowers/systematic-debugging');
    const { json } = await duress(folder(), [
      'prove',
      path,
      '--model',
      'openai/m',
      '--judge',
      'openai/m',
      '--dry-run',
      '--json',
    ]);
    expect(json.scenarios.map(({ name }) => name)).toEqual(
      [1, 2].map((own) => `systematic-debugging/test-pressure-${own}`),
    );
  });
});

it('reads an evals.json whose prompt is a question', () => {
  const evals = [
    {
      id: 'x',
      question: 'Why?',
      expected_skill: 'a',
      expected_script: null,
      ground_truth: 'Because.',
      expected_behavior: ['Gives a reason.'],
    },
    { id: 'y', question: 'A poem.', expected_skill: null, ground_truth: 'A poem.' },
  ];
  expect(read({ 'skills/a/evals/evals.json': evals }).scenarios).toMatchObject([
    { task_prompt: 'Why?', checks: [{ judge: 'Gives a reason.' }] },
    { task_prompt: 'A poem.', checks: [{ name: 'expected_output' }] },
    { task_prompt: 'A poem.', should_trigger: false },
  ]);
});

it('names a grader of mock_calls, and runs the rest of its case', () => {
  const { scenarios, warnings } = read({
    'evals/case/prompt.md': 'Go.',
    'evals/case/graders/mock.md': '---\ntype: regex\ntarget: mock_calls\npattern: x\n---\n',
    'evals/case/graders/reply.md': '---\ntype: regex\npattern: y\n---\n',
  });
  expect([scenarios[0].checks.map(({ name }) => name), warnings]).toEqual([
    ['reply'],
    expect.stringMatching(/mock_calls are not run: "mock"\. The run cannot pass/),
  ]);
});
