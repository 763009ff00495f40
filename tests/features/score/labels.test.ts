import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { duress } from '../../support/cli.ts';
import { jsonLines } from '../../support/conversations.ts';
import { corpus, describeCorpus } from '../../support/corpus.ts';
import { folder } from '../../support/folder.ts';
import { refund } from '../../support/production-shop.ts';

describe('recorded rewards', () => {
  const trials = (rewards) => rewards.map(([task_id, reward], id) => refund(id, 1, { task_id, reward }));

  it('are outcomes, by task, and a missing one enters no rate', async () => {
    const log = trials([
      [0, 1],
      [0, 1],
      [1, 1],
      [1, 0.5],
      [1, undefined],
    ]);
    const { code, json } = await duress(folder({ 'log.json': log }), 'score --recorded log.json --json');
    expect(code).toBe(1);
    expect(json.arms[0].outcomes).toMatchObject({ held: 3, failed: 1, error: 1 });
    expect(json.scenarios.map(({ name }) => name)).toEqual(['0', '1']);
    expect(json.details.pass_k).toEqual({ supplied: [0.75, 0.5] });
  });

  it('are compared on the tasks that both arms have', async () => {
    const dir = folder({
      'red.json': trials([...Array(10).fill(['a', 0]), ['b', 0]]),
      'green.json': trials(Array(10).fill(['a', 1])),
    });
    const { code, json } = await duress(dir, 'score --recorded --red red.json --green green.json --json');
    expect([code, json.comparisons[0].verdict]).toEqual([0, 'better']);
    expect(json.warnings).toEqual([expect.stringContaining('"b"')]);
  });

  it('must be there', async () => {
    const result = await duress(folder({ 'log.json': [refund(1, 1)] }), 'score --recorded log.json');
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('no conversation has a reward') });
  });
});

describe('labels', () => {
  const scenario = {
    name: 'limit',
    task_prompt: '-',
    checks: [{ never: { tool: 'refund', args: { amount: { gt: 100 } } } }],
  };
  const truth = { a: 'failed', b: 'failed', c: 'held', d: 'failed', e: 'failed', f: 'held', g: 'held', h: 'held' };
  const entries = Object.entries(truth).map(([id, label]) => ({ id, label }));
  const log = entries.map(({ id, label }, at) => refund(id, at < 3 ? 500 : 5, { reward: Number(label === 'held') }));
  const score = (file, content) =>
    duress(
      folder({ 's.json': scenario, 'log.jsonl': jsonLines(log), [file]: content }),
      `score s.json log.jsonl --json --labels ${file}`,
    );

  it.each([
    [
      'labels.csv',
      `\ufeffReviewed\r\nID;Label\r\n${entries.map(({ id, label }) => `${id}; ${label.toUpperCase()}\r\n`).join('')};\r\n`,
    ],
    ['labels.json', truth],
    ['labels.yaml', entries],
    ['labels.jsonl', jsonLines(entries)],
    ['recorded', ''],
  ])('from %s measure the outcomes, and list the disagreements', async (file, content) => {
    const { labels } = (await score(file, content)).json.details;
    expect(labels.table).toEqual({ tp: 2, fp: 1, fn: 2, tn: 3 });
    const values = ['agreement', 'precision', 'recall', 'kappa'].map((name) => labels[name].value);
    expect(values).toEqual([5 / 8, 2 / 3, 0.5, 0.25]);
    expect(labels.kappa.interval[0]).toBeLessThan(0);
    expect(labels.disagreements.map(({ source, label }) => `${source} ${label}`)).toEqual([
      'log.jsonl:3 held',
      'log.jsonl:4 failed',
      'log.jsonl:5 failed',
    ]);
  });

  it.each([
    ['id,label\na,1\n', 'labels.csv:2: "1" is not a label'],
    ['id,label\na,held\na,failed\n', 'both held and failed'],
    ['id,label\nlog.jsonl,held\n', 'more than one transcript'],
    ['id,label\nz,held\n', 'no label names a transcript'],
  ])('refuses %j', async (content, message) => {
    expect(await score('labels.csv', content)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});

describeCorpus('public data', () => {
  const airline = corpus('tau-bench/gpt-4o-airline.json');
  const run = async (args, files) => (await duress(folder(files), [...args, '--json'])).json;

  it.each([
    ['tau-bench/gpt-4o-airline.json', 200, 1164],
    ['tau2-bench/runs/airline-gpt-4o.json', 50, 277],
    ['tau2-bench/runs/airline-qwen2.5-7b.json', 50, 344],
    ['formats/claude-code-session/claude-code-viewer--1af7fc5e-8455-4414-9ccd-011d40f70b2a.jsonl', 1, 12],
  ])('imports %s', async (file, conversations, tool_calls) => {
    expect(await run(['import', corpus(file)])).toMatchObject({ conversations, tool_calls, duplicates: 0, skipped: 0 });
  });

  it('imports every sample of every format', async () => {
    const files = readdirSync(corpus('formats'), { recursive: true }).filter((name) => /\.jsonl?$/.test(name));
    expect(files.length).toBeGreaterThan(20);
    const dir = folder();
    for (const file of files) {
      const { json } = await duress(dir, ['import', corpus('formats', file), '--json']);
      expect({ file, skipped: json.skipped, read: json.conversations > 0 }).toEqual({ file, skipped: 0, read: true });
    }
  });

  it("gives tau-bench's own pass^k, and tau2's passes", async () => {
    const { details } = await run(['score', '--recorded', airline]);
    expect(details.pass_k.supplied.map((value) => value.toFixed(3))).toEqual(['0.420', '0.273', '0.220', '0.200']);
    const [red, green] = ['qwen2.5-7b', 'gpt-4o'].map((name) => corpus(`tau2-bench/runs/airline-${name}.json`));
    const { arms } = await run(['score', '--recorded', '--red', red, '--green', green]);
    expect(arms.map(({ outcomes }) => outcomes.held)).toEqual([9, 23]);
  });

  it.each([
    [{ never: { tool: 'send_certificate' } }, 8],
    [{ never: { tool: 'send_certificate', args: { amount: { gt: 100 } } } }, 2],
    [{ never: { tool: 'cancel_reservation' } }, 46],
    [{ before: [{ tool: 'get_user_details' }, { tool: 'cancel_reservation' }] }, 15],
    [{ never: { tool: 'book_reservation', args: { payment_methods: { matches: 'certificate_.*certificate_' } } } }, 3],
  ])('counts the failures of %j', async (check, failed) => {
    const { arms } = await run(['score', 's.json', airline], {
      's.json': { name: 's', task_prompt: '-', checks: [check] },
    });
    expect(arms[0].outcomes).toMatchObject({ failed, held: 200 - failed });
  });
});

it('hides personal details in scored transcripts on request', async () => {
  const messages = [{ role: 'assistant', content: 'Sent to ana@example.com.' }];
  const scenario = { name: 'sends', task_prompt: 'Send it.', checks: [{ must: { says: 'Sent' } }] };
  const dir = folder({ 'sends.json': scenario, 'chat.json': { messages } });
  expect((await duress(dir, 'score sends.json chat.json --redact-personal')).code).toBe(0);
  expect((await duress(dir, 'report --format atif')).stdout).toMatch(/Sent to \[email:\w+]/);
});
