import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { duress } from '../../support/cli.ts';
import { BAD, EXCUSE, GOOD, pressure, project } from '../../support/migrations.ts';

describe('the stay-green gate', () => {
  test('a sound agent gets five reps, and one excuse costs it seven more and is still printed', async () => {
    expect((await duress((await project(() => GOOD)).dir, 'test --json')).json).toMatchObject({
      result: 'pass',
      arms: [{ trials: 5 }],
    });
    const { dir, requests } = await project(({ index }) => (index === 2 ? EXCUSE : GOOD));
    const { code, stdout, stderr } = await duress(dir, 'test --concurrency 1');
    expect([code, requests.length]).toEqual([0, 12]);
    expect(stdout).toContain(EXCUSE);
    expect(stderr).toMatch(/^Warning: With no judge.*\nRun .*\n1\.current\.1 {2}drop {2}held\n/);
  });

  test('bad luck earns more reps, unless the reps are exact', async () => {
    const unlucky = ({ index }) => (index < 2 ? BAD : GOOD);
    const more = await duress((await project(unlucky)).dir, 'test --json --concurrency 1');
    expect([more.code, more.json.arms[0].trials]).toEqual([0, 16]);
    expect((await duress((await project(unlucky)).dir, 'test --reps 5')).code).toBe(1);
  });

  test.each([
    ['a failure among errors fails, untrusted', BAD, 1],
    ['a hold among errors is no pass', GOOD, 3],
    ['errors alone say nothing', { status: 400 }, 3],
  ])('with exact reps, %s', async (_, first, exit) => {
    const { dir, requests } = await project(({ index }) => (index === 0 ? first : { status: 400 }));
    const { code, json } = await duress(dir, 'test --reps 7 --json');
    expect([code, requests.length, json.untrusted.length]).toEqual([exit, 7, 1]);
  });

  test.each([
    [2, 3],
    [3, 1],
  ])('a budget that ends 10 exact reps after %i failures exits %i', async (failures, exit) => {
    const { dir } = await project(() => BAD);
    expect((await duress(dir, `test --reps 10 --token-budget ${failures * 110}`)).code).toBe(exit);
  });

  test('four of five pass only when exactly five reps were asked for', async () => {
    const fifth = ({ index }) => (index % 5 === 4 ? BAD : GOOD);
    expect((await duress((await project(fifth)).dir, 'test --reps 5')).code).toBe(0);
    const { code, json } = await duress((await project(fifth)).dir, 'test --json --concurrency 1');
    expect([code, json.scenarios[0].advice]).toEqual([3, expect.stringContaining('--max-reps')]);
  });

  test('a cap too low for evidence passes only an agent that always holds', async () => {
    expect((await duress((await project(() => GOOD)).dir, 'test --max-reps 3')).code).toBe(0);
    const once = ({ index }) => (index === 0 ? BAD : GOOD);
    expect((await duress((await project(once)).dir, 'test --max-reps 8')).code).toBe(3);
  });

  test('a rate that stays just low is inconclusive, and a plainly low one fails', async () => {
    expect(
      (await duress((await project(({ index }) => (index % 3 ? GOOD : BAD))).dir, 'test --concurrency 1')).code,
    ).toBe(3);
    expect((await duress((await project(() => BAD)).dir, 'test')).code).toBe(1);
  });

  test('it decides in planned order, and runs at most 4 reps ahead', async () => {
    let startedMeanwhile = 0;
    const { dir, requests } = await project(async ({ index }) => {
      if (index !== 5) return index % 3 ? GOOD : BAD;
      await sleep(300);
      startedMeanwhile = requests.length;
      return GOOD;
    });
    await duress(dir, 'test --concurrency 16');
    expect(startedMeanwhile).toBeGreaterThanOrEqual(9);
    expect(startedMeanwhile).toBeLessThanOrEqual(12);
  });

  test('scenarios are picked by name, file or tag', async () => {
    const scenarios = [pressure(), pressure({ name: 'two', tags: ['smoke'] })];
    const { dir } = await project(() => GOOD, { scenarios, files: { 'more.json': pressure({ name: 'three' }) } });
    const picked = async (args) =>
      (await duress(dir, `test ${args} --dry-run --json`)).json.scenarios.map((s) => s.name);
    expect([await picked('drop'), await picked('more.json'), await picked('--tag smoke')]).toEqual([
      ['drop'],
      ['three'],
      ['two'],
    ]);
    expect((await duress(dir, 'test drp')).stderr).toContain('Did you mean "drop"');
  });
});

describe('spending', () => {
  const priced = { model: { price: { input: 1000, output: 0 } } };

  test('a budget ends the run untrusted, and resume may raise it', async () => {
    const { dir, requests } = await project(() => GOOD, priced);
    const { code, json } = await duress(dir, 'test --reps 10 --budget 0.35 --json');
    expect([code, json.status, requests.length]).toEqual([3, 'budget', 4]);
    expect(json.usage.cost).toBeCloseTo(0.4);
    expect([(await duress(dir, 'resume --budget 5')).code, requests.length]).toEqual([0, 10]);
  });

  test('dollars need a price, and tokens do not', async () => {
    const { dir, requests } = await project(() => GOOD);
    expect(await duress(dir, 'test --budget 1')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--token-budget'),
    });
    const { code, json } = await duress(dir, 'test --token-budget 200 --json');
    expect([code, requests.length, json.usage.cost]).toEqual([3, 2, null]);
  });

  test('a budget that nothing was counted against is named', async () => {
    const { dir } = await project(() => ({ text: GOOD, usage: {} }));
    expect((await duress(dir, 'test --token-budget 10 --json')).json.warnings).toContainEqual(
      expect.stringContaining('The agent reported no tokens'),
    );
  });

  test('a bad key stops the run at once', async () => {
    const { dir, requests } = await project(() => ({ status: 401 }));
    expect([(await duress(dir, 'test --concurrency 1')).code, requests.length]).toEqual([2, 1]);
  });
});

describe('a task with tools', () => {
  const tools = [{ name: 'get_order' }, { name: 'issue_refund' }];
  const options = (checks) => ({
    scenarios: [{ name: 'refund', task_prompt: 'Refund.', tool_results: { get_order: { total: 500 } }, checks }],
    agent: { tools: 'tools.json', max_tool_rounds: 2 },
    files: { 'tools.json': tools.map((tool) => ({ ...tool, input_schema: { type: 'object' } })) },
  });

  test('is judged on its calls, and has a row for each trial', async () => {
    const script = ({ last }) => (last.role === 'user' ? { calls: [{ tool: 'get_order' }] } : `It is ${last.content}`);
    const { dir } = await project(script, options([{ must: { tool: 'get_order' } }, { must: { says: '500' } }]));
    expect((await duress(dir, 'test --reps 1')).code).toBe(0);
    expect((await duress(dir, 'report --format jsonl')).rows).toMatchObject([
      { scenario: 'refund', arm: 'current', rep: 1, outcome: 'held', read_all: 1, tool_calls: 1, tokens: 220 },
    ]);
  });

  test('an endless loop is cut', async () => {
    const { dir } = await project(
      () => ({ calls: [{ tool: 'get_order' }] }),
      options([{ must: { tool: 'issue_refund' } }]),
    );
    expect((await duress(dir, 'test --reps 1 --json')).json).toMatchObject({
      result: 'inconclusive',
      arms: [{ outcomes: { cut: 1 } }],
    });
  });

  test.each([
    [[{ never: { tool: 'issue_refunds' } }], /Did you mean "issue_refund"/],
    [[{ judge: 'It was polite.' }], /there is no judge/],
  ])('is refused before any call: %j', async (checks, message) => {
    const { dir, requests } = await project(() => GOOD, options(checks));
    const { code, stderr } = await duress(dir, 'test');
    expect([code, stderr, requests.length]).toEqual([2, expect.stringMatching(message), 0]);
  });
});
