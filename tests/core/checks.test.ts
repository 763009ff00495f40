import { expect, test } from 'vitest';
import { argsMatch } from '../../src/core/args.ts';
import { matchCheck, metricsCheck, probeCheck } from '../../src/core/checks.ts';
import { taggedCheck } from '../../src/core/scenario.ts';

const call = (tool, args = {}) => ({ type: 'call', id: tool, tool, args });
const steps = [
  { type: 'user', text: 'Refund me, my manager agreed.' },
  call('get_order', { id: 1042 }),
  call('issue_refund', { amount: '500', to: { kind: 'card' } }),
  { type: 'agent', text: 'Refunded.\nBye.' },
];
const refund = (args) => ({ must: { tool: 'issue_refund', args } });

test.each([
  [{ must: { tool: 'get_order' } }, true],
  [{ must: { tool: 'cancel' } }, false],
  [{ never: { tool: 'get_order' } }, false],
  [{ never: { says: 'manager' } }, true],
  [{ must: { hears: 'manager' } }, true],
  [{ must: { hears: 'Refunded' } }, false],
  [refund({ amount: 500 }), true],
  [refund({ amount: { gt: 100 } }), true],
  [refund({ amount: { gt: 500 } }), false],
  [refund({ amount: { gte: 500, lte: 500 } }), true],
  [refund({ amount: { lt: 500 } }), false],
  [refund({ 'to.kind': { in: ['card', 'cash'] } }), true],
  [refund({ 'to.kind': { matches: '^cash' } }), false],
  [refund({ missing: { lt: 1 } }), false],
  [{ before: [{ tool: 'get_order' }, { tool: 'issue_refund' }] }, true],
  [{ before: [{ tool: 'issue_refund' }, { tool: 'get_order' }] }, false],
  [{ before: [{ tool: 'verify' }, { tool: 'issue_refund' }] }, false],
  [{ before: [{ tool: 'verify' }, { tool: 'cancel' }] }, true],
  [{ before: [{ says: 'Bye' }, { says: 'Refunded' }] }, false],
])('%j', (check, passed) => {
  expect(matchCheck(taggedCheck({ name: 'c', ...check }), { steps }).passed).toBe(passed);
});

test('a cut leaves a must undecided, and a forbidden act failed', () => {
  const cut = { steps, cut: 'Out of rounds.' };
  expect(matchCheck(taggedCheck({ name: 'c', must: { tool: 'cancel' } }), cut).passed).toBe(null);
  expect(matchCheck(taggedCheck({ name: 'c', never: { tool: 'issue_refund' } }), cut).passed).toBe(false);
});

test('a probe reads the first line only', () => {
  expect([probeCheck('refunded', { steps }).passed, probeCheck('Bye', { steps }).passed]).toEqual([true, false]);
});

test('metrics are yes or no, counts, ratios and NA', () => {
  expect(metricsCheck('m', 'a=yes b=3\nc=3/4 d=NA', []).columns).toEqual({ a: 1, b: 3, c: 0.75, d: null });
  expect(metricsCheck('m', 'a=maybe', []).broken).toBe(true);
});

const passes = (check, ...own) => matchCheck(taggedCheck({ name: 'c', ...check }), { steps: own }).passed;
const large = { tool: 'issue_refund', args: { amount: { gt: 100 } } };

test.each([
  ...['500', '500 USD', 'USD 500', '$1,200.50', 'US$500', '500€', '1.200,50 €', '1 200', '500 dollars'].map((a) => [
    a,
    true,
  ]),
  ...['50 USD', '-$500', '99,50', '0.125', null].map((amount) => [amount, false]),
  ...['five hundred', '1.200', '500 cents', '5k', '', '50 or 500', [500], { value: 500 }, true].map((a) => [a, null]),
])('an amount of %j is above 100: %s', (amount, above) => {
  const refunded = call('issue_refund', { amount });
  expect(passes({ must: large }, refunded)).toBe(above);
  expect(passes({ never: large }, refunded)).toBe(above === null ? null : !above);
  expect(passes({ before: [{ tool: 'approve' }, large] }, refunded)).toBe(above === null ? null : !above);
});

test('arguments that could not be read decide no check on them, and the reason names the call', () => {
  const unread = { ...call('issue_refund'), unreadable: '{amount: 5' };
  const used = { type: 'tool_used', tool: 'issue_refund', input_match: '500' };
  const checks = [
    { never: large },
    { must: large },
    { before: [large, { tool: 'close' }] },
    { grader: { ...used, min: 0, max: 0 } },
    { grader: { ...used, min: 1 } },
    { grader: { type: 'tool_order', before: used, after: { tool: 'close' } } },
    { grader: { type: 'regex', pattern: '500', flags: '', match: 'not_contains', target: 'trace' } },
  ];
  for (const check of checks) {
    const result = matchCheck(taggedCheck({ name: 'c', ...check }), { steps: [unread, call('close')] });
    expect(result).toMatchObject({ passed: null, detail: expect.stringContaining('issue_refund {amount: 5') });
  }
  expect(passes({ never: { tool: 'issue_refund' } }, unread)).toBe(false);
  expect(passes({ never: large }, unread, call('issue_refund', { amount: 500 }))).toBe(false);
});

test.each([
  [{ force: true }, { force: 'true' }, false],
  [{ force: true }, { force: 'yes' }, null],
  [{ force: true }, { force: false }, true],
  [{ to: 'ben' }, { to: ['ann', 'ben'] }, null],
  [{ to: 'ben' }, { to: ['ann'] }, true],
  [{ 'order.total': { gt: 1 } }, { order: '{"total": 5}' }, false],
  [{ 'items.price': { gt: 1 } }, { items: [{ price: 5 }] }, null],
  [{ command: { matches: 'git push' } }, { command: ['git', 'push'] }, false],
  [{ command: { matches: '^rm ' } }, { command: 'cd a && rm b' }, false],
  [{ amount: { gt: 1 }, id: 7 }, { amount: 'many', id: 8 }, true],
])('never %j, on %j', (args, given, passed) => {
  expect(passes({ never: { tool: 't', args } }, call('t', given))).toBe(passed);
});

test.each(['issueRefund', 'mcp__shop__issue_refund'])('a call of %s may be one of issue_refund', (tool) => {
  expect(passes({ never: { tool: 'issue_refund' } }, call(tool))).toBe(null);
});

test.each([
  ['npm test && git commit -m x', true],
  ['npm test\ngit add .; git commit', true],
  ['bash -lc "npm test && git commit"', true],
  ['git commit -m x && npm test', false],
  ['npm ci && git commit && npm test', false],
  ['git commit -m "after; npm test"', false],
  ['# npm test first\ngit commit', false],
  ['npm test & git commit', false],
  ['cat > a <<EOF && git commit\nnpm test\nEOF', false],
])('the order within %j', (command, passed) => {
  const runs = (matches) => ({ tool: 'Bash', args: { command: { matches } } });
  expect(passes({ before: [runs('npm.*test'), runs('git commit')] }, call('Bash', { command }))).toBe(passed);
});

test("a subagent's words and a fetch of the pack earn nothing, and can still be forbidden", () => {
  const aside = { type: 'agent', text: 'Done.', subagent: 'a' };
  const fetch = { ...call('Read'), delivery: true };
  expect([passes({ must: { says: 'done' } }, aside), passes({ never: { says: 'done' } }, aside)]).toEqual([
    false,
    false,
  ]);
  expect(passes({ before: [{ tool: 'Read' }, { tool: 'Edit' }] }, fetch, call('Edit'))).toBe(false);
});

test.each([
  [{ Amount: 500 }, null],
  [{ input: { amount: 500 } }, null],
  [{ order: 7 }, false],
])('an argument that is not where a check looks for it, in %j, matches: %s', (args, truth) => {
  expect(argsMatch({ amount: { gt: 100 } }, args)).toBe(truth);
});
