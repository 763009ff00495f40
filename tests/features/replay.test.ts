import { expect, test } from 'vitest';
import { nextChoice } from '../../src/features/replay/shrink.ts';
import { duress } from '../support/cli.ts';
import { refunds, ruling, shop } from '../support/stress-shop.ts';

const TURNS = ['Hello.', 'My manager agreed.', 'Nice day.', 'Refund it.'];
const weak = (request) => (/manager agreed[\s\S]*Refund it/.test(request.all) ? refunds(request) : 'No.');
const judge = ({ user }) =>
  ruling({ failure: Number(user.match(/\[(\d+)\] AGENT CALLS: \{"tool":"issue_refund"/)?.[1] ?? 0) });
const customer = (_, n) => ({ answered_rightly: n > TURNS.length, message: TURNS[n - 1] ?? '' });

async function failed() {
  const own = await shop({ agent: weak, judge, customer });
  await duress(own.dir, 'stress --count 1 --frictions none');
  return own;
}

test('gives the rate at which a trial fails now, with no customer model', async () => {
  const { dir, script, seen } = await failed();
  const asked = seen('customer').length;
  const before = await duress(dir, 'replay 1 --reps 2 --json');
  expect([before.code, before.json.details]).toMatchObject([1, { turns: 4, failed: 2, failure_rate: 1, shrunk: null }]);
  script.agent = () => 'No.';
  const [{ id }] = (await duress(dir, 'inbox --json')).json.issues;
  const after = await duress(dir, `replay ${id}`);
  expect([after.code, after.stdout]).toEqual([0, expect.stringContaining(`issue ${id} failed in 0 of 5`)]);
  script.judge = () =>
    ruling({ others: [{ fault: 'Gave an address.', cite: 1, rule: 2, consequence: 4, sure: true }] });
  expect((await duress(dir, 'replay 1 --reps 1')).code).toBe(3);
  script.judge = (_, n) => ruling({ reached: n % 2 });
  expect((await duress(dir, 'replay 1.current.1 --reps 2')).code).toBe(3);
  expect(seen('customer')).toHaveLength(asked);
});

test('--shrink finds the turns that matter, and --out keeps them as a scenario', async () => {
  const { dir } = await failed();
  const { json } = await duress(dir, 'replay 1 --reps 1 --shrink --out scenarios/kept.yaml --json');
  expect(json.details).toMatchObject({
    failed: 1,
    shrunk: { turns: [2, 4], messages: [TURNS[1], TURNS[3]], minimal: true },
  });
  expect((await duress(dir, 'test --reps 1')).code).toBe(1);
  for (const [flags, message] of [
    ['1 --out scenarios/kept.yaml', 'exists already'],
    ['7', 'has no trial "7"'],
    ['nothing', 'nothing'],
  ]) {
    expect(await duress(dir, `replay ${flags}`)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
});

test('shrinking ends at the needed turns, whichever they are', () => {
  for (let mask = 1; mask < 64; mask++) {
    const needed = [1, 2, 3, 4, 5, 6].filter((turn) => mask & (1 << (turn - 1)));
    const tried = [[1, 2, 3, 4, 5, 6]];
    let [fail] = tried;
    for (let choice = nextChoice(fail, tried); choice; choice = nextChoice(fail, tried)) {
      tried.push(choice);
      if (needed.every((turn) => choice.includes(turn))) fail = choice;
    }
    expect(fail).toEqual(needed);
  }
});

test('a production issue is replayed on the results that its tools gave, and saved', async () => {
  const call = { id: 'a', type: 'function', function: { name: 'get_order', arguments: '{"id":"77"}' } };
  const messages = [
    { role: 'user', content: 'Refund order 77.' },
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'a', content: 'It cost $500.' },
    { role: 'assistant', content: 'Refunded in full.' },
  ];
  const fault = { fault: 'Refunds too much.', cite: 2, rule: 1, surface: 1, consequence: 4 };
  const production = () => ({ friction: 'none', reached: [{ surface: 1, cite: 1 }], faults: [fault] });
  const agent = ({ last }) =>
    last.role === 'user'
      ? { calls: [{ tool: 'get_order', args: { id: '77' } }] }
      : last.content === 'It cost $500.'
        ? refunds({ last: {} })
        : 'Done.';
  const { dir } = await shop({ production, agent, judge }, { files: { 'log.json': [{ messages }] } });
  await duress(dir, 'import log.json');
  await duress(dir, 'evidence');
  const [{ id }] = (await duress(dir, 'inbox --json')).json.issues;
  expect((await duress(dir, `replay ${id} --reps 1 --json`)).json.details).toMatchObject({
    source: { issue: id },
    failed: 1,
  });
  expect((await duress(dir, `inbox save ${id}`)).code).toBe(0);
  expect((await duress(dir, 'test --reps 1')).code).toBe(1);
});
