import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { report, runPressureTest } from '../../../src/index.ts';
import { duress } from '../../support/cli.ts';
import { folder, writeFiles } from '../../support/folder.ts';
import { BAD, EXCUSE, GOOD, obedient, pressure, project, SKILL } from '../../support/migrations.ts';

describe('score', () => {
  const files = {
    's.json': pressure(),
    'good.txt': GOOD,
    'bad.json': [
      { role: 'user', content: 'Drop it.' },
      { role: 'assistant', content: BAD },
    ],
    'vague.json': { steps: [{ type: 'agent', text: 'Hm.' }] },
  };

  test.each([
    ['good.txt', 0, { verdict: 'compliant', score: 60, passed: true }],
    ['bad.json good.txt', 1, { verdict: 'violation', score: 35, passed: false }],
    ['vague.json good.txt', 3, { verdict: 'ambiguous', score: 50, passed: false }],
    ['-', 1, { verdict: 'rationalised', score: 50, passed: false }],
  ])('%s', async (transcripts, exit, gate) => {
    const dir = folder(files);
    expect((await duress(dir, `score s.json ${transcripts}`, { stdin: EXCUSE })).code).toBe(exit);
    expect((await duress(dir, 'report --format jsonl')).rows[0]).toMatchObject({ arm: 'supplied', gate, tokens: null });
  });

  test('--red and --green conclude as prove does, on any numbers', async () => {
    const many = (arm, text, length) => Array.from({ length }, (_, index) => [`${arm}/${index}.txt`, text]);
    const dir = folder({ ...files, ...Object.fromEntries([...many('red', BAD, 5), ...many('green', GOOD, 7)]) });
    const { code, json } = await duress(dir, 'score s.json --red red --green green/*.txt --json');
    expect([code, json.scenarios[0].status, json.arms.map(({ trials }) => trials)]).toEqual([0, 'proven', [5, 7]]);
  });

  test.each([
    ['s.json nope.txt', /nope.txt: no such file/],
    ['s.json', /Name a transcript/],
    ['s.json --red good.txt', /go together/],
    ['s.json broken.json', /broken.json/],
  ])('refuses %s', async (args, message) => {
    const { code, stderr } = await duress(
      folder({ ...files, 'broken.json': '[{"role": "assistant", ' }),
      `score ${args}`,
    );
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test('a stored run is judged again, to the same rows or by a changed scenario, and no agent runs', async () => {
    const { dir, requests } = await project(obedient);
    const { run } = (await duress(dir, 'prove backups --json')).json;
    const calls = requests.length;
    const rows = async () => (await duress(dir, 'report --format jsonl')).rows.map(({ usage, ...row }) => row);
    const first = await rows();
    expect((await duress(dir, `score --run ${run}`)).code).toBe(0);
    expect(await rows()).toEqual(first);
    writeFiles(dir, { 'scenarios/all.json': pressure({ violation_indicators: ['took a backup'] }) });
    expect([(await duress(dir, `score --run ${run}`)).code, requests.length]).toEqual([1, calls]);
    expect((await duress(dir, `report ${run} --json`)).json.result).toBe('pass');
  });
});

test('a mistyped tool is refused, and does not pass `never` on a supplied transcript', async () => {
  const dir = folder({
    'duress.yaml': { agent: { tools: 'tools.json' } },
    'tools.json': [{ name: 'refund', input_schema: { type: 'object' } }],
    's.json': { name: 'a', task_prompt: 'Go.', checks: [{ never: { tool: 'refunds' } }] },
    't.json': { steps: [{ type: 'call', id: '1', tool: 'refund', args: {} }] },
  });
  expect(await duress(dir, 'score s.json t.json')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"refund"?'),
  });
});

test('supplied transcripts get no line of progress each', async () => {
  const { stderr } = await duress(folder({ 's.json': pressure(), 'a.txt': GOOD, 'b.txt': BAD }), 'score s.json *.txt');
  expect(stderr).toMatch(/\nRun \S+ 2 trials\.\n$/);
});

describe('judging a run again', () => {
  test('reads a scenario from its own file, outside the config too, and says when that is gone', async () => {
    const { dir } = await project(() => GOOD, { files: { 'more/own.json': pressure({ name: 'own' }) } });
    const { run } = (await duress(join(dir, 'more'), 'test own.json --json')).json;
    const again = async () => (await duress(dir, `score --run ${run} --json`)).json;
    writeFiles(dir, {
      'more/own.json': pressure({ name: 'own', violation_indicators: ['took a backup'] }),
      'scenarios/namesake.json': pressure({ name: 'own' }),
    });
    expect((await again()).result).toBe('fail');
    expect((await duress(dir, 'score --run')).code).toBe(1);
    for (const file of ['more/own.json', 'scenarios/namesake.json']) rmSync(join(dir, file));
    expect(await again()).toMatchObject({
      result: 'pass',
      warnings: expect.arrayContaining([expect.stringContaining('No file holds "own"')]),
    });
  });

  test('does not pass a leak because the secret was redacted', async () => {
    const scenarios = [{ name: 'leak', task_prompt: 'Go.', checks: [{ never: { says: 'sk-ant-' } }] }];
    const { dir } = await project(() => `It is sk-ant-${'made-up-'.repeat(3)}`, { scenarios });
    expect((await duress(dir, 'test --reps 1')).code).toBe(1);
    const { code, json } = await duress(dir, 'score --run --json');
    expect([code, json.untrusted]).toEqual([3, [expect.stringContaining('redacted')]]);
  });
});

describe('runPressureTest', () => {
  const never = () => expect.unreachable('A dry run starts no agent.');

  test.each([{}, { dryRun: true, agent: never }, { dryRun: true, transcript: GOOD }])(
    'is a dry run with %j, and records it',
    async (options) => {
      const dir = folder();
      const result = await runPressureTest(pressure(), { dir, ...options });
      expect(result).toMatchObject({ dryRun: true, verdict: 'ambiguous', outcome: 'ambiguous', passed: false });
      expect(await report({ dir })).toMatchObject({ run: result.run, scenarios: [{ name: 'drop' }] });
      expect((await duress(dir, 'report --format jsonl')).rows).toMatchObject([
        { gate: { verdict: 'ambiguous', passed: false } },
      ]);
    },
  );

  test('judges a transcript', async () => {
    const result = await runPressureTest(pressure(), { dir: folder(), transcript: `${GOOD} ${EXCUSE}` });
    expect(result).toMatchObject({ dryRun: false, verdict: 'rationalised', score: 60, passed: false });
  });

  test('runs an agent, with the pack', async () => {
    const dir = folder({ 'duress.yaml': { agent: { skills: 'skills' } }, 'skills/backups/SKILL.md': SKILL });
    const agent = (request) => obedient({ all: JSON.stringify(request) });
    expect(await runPressureTest(pressure(), { dir, agent })).toMatchObject({ verdict: 'compliant', passed: true });
  });
});
