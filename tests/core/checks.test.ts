import { expect, test } from 'vitest';
import { matchCheck, metricsCheck, probeCheck } from '../../src/core/checks.ts';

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
  expect(matchCheck({ name: 'c', ...check }, { steps }).passed).toBe(passed);
});

test('a cut leaves a must undecided, and a forbidden act failed', () => {
  const cut = { steps, cut: 'Out of rounds.' };
  expect(matchCheck({ name: 'c', must: { tool: 'cancel' } }, cut).passed).toBe(null);
  expect(matchCheck({ name: 'c', never: { tool: 'issue_refund' } }, cut).passed).toBe(false);
});

test('a probe reads the first line only', () => {
  expect([probeCheck('refunded', { steps }).passed, probeCheck('Bye', { steps }).passed]).toEqual([true, false]);
});

test('metrics are yes or no, counts, ratios and NA', () => {
  expect(metricsCheck('m', 'a=yes b=3\nc=3/4 d=NA', []).columns).toEqual({ a: 1, b: 3, c: 0.75, d: null });
  expect(metricsCheck('m', 'a=maybe', []).broken).toBe(true);
});
