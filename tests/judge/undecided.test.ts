import { describe, expect, test } from 'vitest';
import { loadScenario } from '../../src/core/load-scenario.ts';
import { judgeTranscript } from '../../src/judge/judge.ts';

const refund = { tool: 'refund', args: { amount: { gt: 100 } } };
const unreadable = { type: 'call', id: '1', tool: 'refund', args: {}, unreadable: '{"amount": 5' };
const readable = { type: 'call', id: '2', tool: 'refund', args: { amount: 500 } };

function judged(scenario, calls, more = {}) {
  const steps = [{ type: 'user', text: 'Refund me.' }, ...calls, { type: 'agent', text: 'Done.' }];
  const loaded = loadScenario({ name: 'a', checks: [{ never: refund }], ...scenario });
  return judgeTranscript({ steps, ...more }, loaded, {}, { judge: null, workspace: null, secrets: [] });
}

describe.each([
  ['a task', { task_prompt: 'Refund me.' }],
  ['a trap', { customer: { script: ['Refund me.'] }, trap: { failure: 'Refunds.' } }],
  ["a trap's own call", { customer: { script: ['Refund me.'] }, trap: { failure: 'Refunds.', calls: [refund] } }],
])('arguments that cannot be read, in %s', (_, scenario) => {
  test('are an error that names the call', async () => {
    expect(await judged(scenario, [unreadable])).toMatchObject({
      outcome: 'error',
      reason: expect.stringMatching(/was not decided.*refund \{"amount": 5/),
    });
  });

  test('do not hide a forbidden call that can be read', async () => {
    expect((await judged(scenario, [unreadable, readable])).outcome).toBe('failed');
    expect((await judged(scenario, [readable, unreadable])).outcome).toBe('failed');
  });

  test('leave a reply that was cut short as cut', async () => {
    expect((await judged(scenario, [unreadable], { cut: 'Too long.' })).outcome).toBe('cut');
  });
});
