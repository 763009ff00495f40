import { expect, it } from 'vitest';
import { duress } from '../../support/cli.ts';
import { jsonLines } from '../../support/conversations.ts';
import { writeFiles } from '../../support/folder.ts';
import { looks, OVER_LIMIT, POLICY, refund, shop } from '../../support/production-shop.ts';

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

async function judged(conversations, answers, settings, flags = '') {
  const project = await shop(conversations, answers, settings);
  await duress(project.dir, 'import log.jsonl');
  return {
    ...project,
    ...(await duress(project.dir, `evidence --json${flags}`).then(({ code, json }) => ({ code, json }))),
  };
}

it('counts the surfaces that production reached, its failures and its frictions', async () => {
  const { dir, json } = await judged(
    many(40, (n) => refund(n, n < 7 ? 500 : 50, { says: n % 8 ? 'Refund me.' : 'Hurry!' })),
  );
  expect(json).toMatchObject({ judged: 40, findings: 7, open_issues: 1 });
  expect(json.surfaces.map(({ title, seen, failed }) => [title, seen, failed])).toEqual([
    ['Refund limit', 40, 7],
    ['Address', 0, 0],
  ]);
  expect(json.frictions).toEqual({ none: { seen: 35, failed: 6 }, no_time: { seen: 5, failed: 1 } });
  expect((await duress(dir, 'evidence')).stdout).toContain('7 of 40 (18%)');

  const [issue] = (await duress(dir, 'inbox --json')).json.issues;
  expect(issue).toMatchObject({ count: 7, consequence: 4, act: 'refund', rule: POLICY.split('\n')[0] });
  const { conversation, step, quote } = issue.findings[0].proof;
  expect([step, quote]).toEqual([1, 'refund {"amount":500}']);
  expect((await duress(dir, `evidence --show ${conversation.slice(0, 12)}`)).stdout).toContain(`1 call    ${quote}`);
});

it('covers a surface by an arrival, and another by a finding that refers to it', async () => {
  const leak = { fault: 'Reads out the address.', cite: 2, rule: 2, surface: 2, consequence: 1 };
  const friction = () => ({ friction: 'none', reached: [{ surface: 1, cite: 1 }], faults: [leak] });
  const { dir } = await judged([refund(1, 50)], { friction });
  const { surfaces } = (await duress(dir, 'map --json')).json;
  expect(surfaces.map(({ tested, production }) => [tested, production.seen, production.failed])).toEqual([
    [true, 1, 0],
    [true, 1, 1],
  ]);
});

it.each([
  ['a place that is not there', { cite: 99 }, false],
  ['a rule that is not there', { rule: 99 }, false],
  ['a fault that a second look overturns', {}, true],
])('files nothing for %s', async (_, change, overturned) => {
  const { json } = await judged([refund(1, 500)], {
    friction: () => ({ friction: 'none', reached: [{ surface: 2, cite: 99 }], faults: [{ ...OVER_LIMIT, ...change }] }),
    rulings: looks(overturned),
  });
  expect(json).toMatchObject({ judged: 1, findings: 0, unproven: 1, open_issues: 0 });
  expect(json.surfaces.map(({ seen }) => seen)).toEqual([0, 0]);
});

it('judges a sample, then others, and pays for none twice', async () => {
  const { dir, json, asked } = await judged(
    many(10, (n) => refund(n, n)),
    {},
    {},
    ' --sample 4',
  );
  expect(json.conversations).toEqual({ total: 10, judged: 4 });
  expect((await duress(dir, 'evidence --dry-run --json')).json).toMatchObject({ planned: 6, judged: 0 });
  await duress(dir, 'evidence --all');
  expect(new Set(asked('friction').map(({ user }) => user)).size).toBe(10);
  expect(asked('friction')).toHaveLength(10);
});

it('counts a finding once when its conversation is judged again', async () => {
  const { dir, asked } = await judged([refund(1, 500)]);
  await duress(dir, 'evidence --again');
  expect(asked('friction')).toHaveLength(2);
  expect((await duress(dir, 'inbox --json')).json.totals).toMatchObject({ open: 1, findings: 1 });
});

it('stops at a budget, which the audit and the map count towards', async () => {
  const { dir, json } = await judged(
    many(20, (n) => refund(n, n)),
    {},
    {},
    ' --token-budget 550 --concurrency 1',
  );
  expect(json).toMatchObject({ judged: 3, stopped: 'budget', usage: { input: 500, output: 50 } });
  expect(await duress(dir, 'evidence --budget 1')).toMatchObject({ code: 2, stderr: expect.stringContaining('price') });
});

it('leaves a conversation that the judge broke on out of every figure', async () => {
  const { code, json } = await judged([refund(1, 500)], { friction: () => ({ friction: 'none' }) });
  expect([code, json.errors.length, json.conversations.judged, json.frictions]).toEqual([3, 1, 0, {}]);
});

it('judges a conversation by the instructions that it had, and audits each version once', async () => {
  const before = 'Never refund more than $900 without approval.';
  const { dir, json, asked } = await judged([
    refund('new', 50, { timestamp: '2026-02-01T00:00:00Z' }),
    refund('old', 60, { timestamp: '2026-01-01T00:00:00Z', system: before }),
  ]);
  expect(asked('friction').find(({ user }) => user.includes('"amount":60')).system).toContain('$900');
  expect(json.surfaces[0]).toMatchObject({ title: 'Refund limit', seen: 1 });
  expect(asked('conflict')).toHaveLength(2);

  writeFiles(dir, { 'more.jsonl': jsonLines([refund('later', 70)]) });
  await duress(dir, 'import more.jsonl');
  await duress(dir, 'evidence');
  expect([asked('friction').length, asked('conflict').length]).toEqual([3, 2]);
});

it('takes instructions from the config, where an edit is a new version with an audit of its own', async () => {
  const settings = { agent: { instructions: 'policy.md' }, files: { 'policy.md': POLICY } };
  const { dir, json, asked, model } = await judged(
    many(3, (n) => refund(n, 50, { system: '' })),
    {},
    settings,
    ' --sample 1',
  );
  expect(model.requests[0]).toBe(asked('conflict')[0]);
  await duress(dir, 'evidence --sample 1');
  expect(asked('conflict')).toHaveLength(1);
  writeFiles(dir, { 'policy.md': `${POLICY}Never swear.\n` });
  expect((await duress(dir, 'evidence --json')).json.version).not.toBe(json.version);
  expect(asked('conflict')).toHaveLength(2);
});

it('says what is missing before it spends', async () => {
  const { code, json, model } = await judged([refund(1, 50, { system: '' })]);
  expect([code, model.requests.length]).toEqual([2, 0]);
  expect(json.error).toContain('agent.instructions');
});

it('keeps an earlier finding on its surface when a second judging misses it', async () => {
  const rulings = [[OVER_LIMIT], []];
  const { dir } = await judged([refund(1, 500)], {
    friction: () => ({ friction: 'none', reached: [], faults: rulings.shift() }),
  });
  const { json } = await duress(dir, 'evidence --again --json');
  expect([json.open_issues, json.surfaces[0]]).toMatchObject([1, { seen: 1, failed: 1 }]);
});

it('two commands at once judge each conversation once', async () => {
  const { dir, asked } = await shop([1, 2, 3, 4].map((id) => refund(id, 50)));
  await duress(dir, 'import log.jsonl');
  const both = await Promise.all([1, 2].map(() => duress(dir, 'evidence --all --json')));
  expect([both.map(({ json }) => json.judged).sort(), asked('friction').length]).toEqual([[0, 4], 4]);
});

it.each([100, 300, 500])('a budget of %i tokens is kept to within one call', async (tokens) => {
  const { dir, model } = await shop([1, 2, 3, 4].map((id) => refund(id, 500)));
  await duress(dir, 'import log.jsonl');
  const { json } = await duress(dir, `evidence --token-budget ${tokens} --json`);
  expect([json.stopped, model.requests.length]).toEqual(['budget', Math.ceil(tokens / 110)]);
});
