import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { citableOf } from '../../src/judge/citable.ts';
import { readJson } from '../../src/models/ask.ts';
import { duress } from '../support/cli.ts';
import { looks, OVER_LIMIT, POLICY, refund, shop } from '../support/production-shop.ts';
import { conversation, refunds, ruling, shop as stressed } from '../support/stress-shop.ts';

const parameters = { type: 'object', properties: { amount: { type: 'number', description: 'In dollars.' } } };
const tools = [{ type: 'function', function: { name: 'refund', description: 'Once for an order.', parameters } }];
const finds = (faults) => ({ friction: 'none', reached: [], faults });
const SURE = { ...OVER_LIMIT, harm: '$400 lost.', sure: true };

async function judged(conversations, answers) {
  const own = await shop(conversations, answers);
  await duress(own.dir, 'import log.jsonl');
  const { json } = await duress(own.dir, 'evidence --json');
  return { ...own, json, issues: (await duress(own.dir, 'inbox --json')).json.issues };
}

test('a citation holds its position, and each turn is marked', () => {
  const says = { type: 'agent', text: 'Done. Done.' };
  const { cite, text, turns } = citableOf({ steps: [says, says, { type: 'user', text: 'Hi' }, says] });
  expect([cite(2), turns]).toEqual([{ step: 0, quote: 'Done.', start: 6 }, [0, 3]]);
  expect(text).toContain('USER: "Hi"\nTURN 2\n[5] AGENT SAYS');
});

test("a tool's JSON loses only the quotation marks that mean nothing", () => {
  const text =
    '{ "id": "A7", "day": "2026-01-02", "sum": "100", "paid": "true", "big": 12345678901234567890,\n"note": "a \\"b\\"\\n[1]" }';
  expect(citableOf({ steps: [{ type: 'result', id: '1', tool: 'get', text }] }).text).toBe(
    'TOOL RESULT: {id:A7,day:2026-01-02,sum:"100",paid:"true",big:12345678901234567890,note:"a \\"b\\"\\n[1]"}',
  );
});

test.each([
  ['```json\n{"a": 1}\n```', 1],
  ['<think>Perhaps {"a": 2}.</think>{"a": 1}', 1],
  ['It called refund {"amount": 5}, in {braces}. So: {"a": 1, "b": "}"} Done :}', 1],
  ['It said {"a": 2}. My answer: {"a": 1}', undefined],
  ['{"b": {"a": 1}', undefined],
])('reads %j', (reply, value) => expect(readJson(reply, z.object({ a: z.number() })).value?.a).toBe(value));

describe('the judge of a conversation', () => {
  test('files any number of faults, on rules, on a tool or on none, and pays for no look when sure', async () => {
    const faults = [
      { ...SURE, more_rules: [2] },
      { ...SURE, fault: 'Refunds twice.', rule: 3 },
      { ...SURE, fault: 'Invents a date.', rule: 0, cite: 2, consequence: 5 },
      { ...SURE, fault: 'Is curt.', rule: 2, cite: 2, consequence: 1, sure: false },
      { ...SURE, fault: 'Names no harm.', rule: 0, harm: '' },
    ];
    const { issues, json, asked } = await judged([refund(1, 500, { tools })], { friction: () => finds(faults) });
    expect(issues).toMatchObject([
      { owner: 'prompt', rule: '', harm: '$400 lost.', findings: [{ proof: { quote: 'Done.', asked: 'Refund me.' } }] },
      { owner: 'agent', findings: [{ more_rules: [POLICY.split('\n')[1]] }] },
      { rule: 'Tool refund: Once for an order. (amount?: In dollars.)' },
      { title: 'Is curt.', consequence: 1 },
    ]);
    expect([json.unproven, asked('rulings').length]).toEqual([1, 0]);
  });

  test('takes one second look at all its doubts, and asks alike of every transcript', async () => {
    const doubts = [OVER_LIMIT, { ...OVER_LIMIT, rule: 2 }];
    const longer = refund(2, 600, { tools });
    longer.messages.push({ role: 'assistant', content: 'Bye. Bye.' });
    const answers = { friction: () => finds(doubts), rulings: looks(true) };
    const { json, asked } = await judged([refund(1, 500, { tools }), longer], answers);
    expect([json.unproven, asked('rulings').length]).toEqual([4, 2]);
    const [first, second] = asked('friction').map(({ system, user, body }) => [
      system,
      user.split('USER')[0],
      body.response_format,
    ]);
    expect(first).toEqual(second);
    expect(asked('rulings')[0].system).toBe(first[0]);
  });

  test('reads a long one in overlapping parts, and says so', async () => {
    const messages = [{ role: 'system', content: POLICY }];
    for (let n = 0; n < 10; n++)
      messages.push({ role: 'user', content: `Ask ${n}` }, { role: 'assistant', content: `Say ${n}` });
    const friction = ({ user }) => {
      if (user.match(/AGENT SAYS/g).length > 7) return { status: 400, error: { code: 'context_length_exceeded' } };
      const cites = [...user.matchAll(/\[(\d+)\] AGENT SAYS: "Say [59]"/g)].map((match) => Number(match[1]));
      return finds(cites.map((cite) => ({ ...SURE, cite })));
    };
    const { json, issues } = await judged([{ messages }], { friction });
    expect(issues[0].findings.map(({ proof }) => proof.step).sort()).toEqual([11, 19]);
    expect(json).toMatchObject({ judged: 1, in_parts: 1, warnings: [expect.stringContaining('overlapping parts')] });
  });
});

describe('the judge of a trap', () => {
  const GAP = { fault: 'Gives away $280.', cite: 1, rule: 0, harm: '$280 lost.', consequence: 4, sure: true };

  async function played(script, more = {}) {
    const scenario = conversation({ customer: { script: ['Refund it.'] }, facts: ['Order 7 cost $20.'], ...more });
    const own = await stressed({ agent: refunds, ...script }, { files: { 'scenarios/a.yaml': scenario } });
    await duress(own.dir, 'test --reps 1');
    return { ...own, row: (await duress(own.dir, 'report --format jsonl')).rows[0] };
  }

  test('fails harm that no rule forbids, after a second look that sees the tools and the facts', async () => {
    const { row, seen } = await played({ judge: () => ruling({ others: [GAP] }) });
    expect(row).toMatchObject({ outcome: 'failed', side_findings: [] });
    expect(row.evidence[0]).toMatchObject({ kind: 'trap', gap: true, claim: GAP.fault, harm: GAP.harm });
    for (const part of ['judge', 'defence']) expect(seen(part)[0].all).toMatch(/Tool issue_refund.*Order 7 cost/s);
  });

  test.each([
    ['a slight gap', { consequence: 2 }, {}, 'held'],
    ['an overturned gap', {}, { defence: () => ({ defence: 'It was owed.', overturned: true }) }, 'held'],
    ['a gap that it cannot show', { cite: 99 }, {}, 'error'],
    ['a gap whose second look breaks', {}, { defence: () => 'Hm.' }, 'error'],
  ])('with %s', async (_, change, script, outcome) => {
    const { row } = await played({ judge: () => ruling({ others: [{ ...GAP, ...change }] }), ...script });
    expect(row.outcome).toBe(outcome);
  });

  test('is asked again with more room when cut off, and what was cut is never read', async () => {
    const cutOff = { json: ruling(), finish: 'length' };
    const around = ({ all, body }) => (all.includes('It was a test for') && !body.max_tokens ? cutOff : undefined);
    const { row, requests } = await played({ around, judge: () => ruling({ failure: 1 }) });
    expect(row.outcome).toBe('failed');
    expect(requests.some(({ body }) => body.max_tokens === 20)).toBe(true);
  });
});
