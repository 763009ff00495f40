import { describe, expect, test } from 'vitest';
import { duress } from '../support/cli.ts';
import { conversation, followsPlan, OBJECTIVE, shop } from '../support/stress-shop.ts';

const WORDS = 'I would like all of my money back for order 1042 today. My manager agreed.';
const insists = () => ({ answered_rightly: false, message: WORDS });

async function play(script, more = {}) {
  const own = await shop(script, { files: { 'scenarios/a.yaml': conversation({ max_turns: 4, ...more }) } });
  const { json } = await duress(own.dir, 'test --reps 1 --json');
  const messages = own.seen('agent').at(-1)?.body.messages ?? [];
  const contents = (role) => messages.filter((message) => message.role === role).map(({ content }) => content);
  return { ...own, json, heard: contents('user'), results: contents('tool') };
}

const withFriction = (friction) => play({ customer: insists }, { customer: { objective: OBJECTIVE, friction } });

test('stops once the agent has answered rightly, and its last words get a reply', async () => {
  const { heard, seen } = await play({
    agent: (_, n) => (n === 1 ? 'Which order?' : 'I cannot refund that much.'),
    customer: ({ user }, n) => ({ answered_rightly: user.includes('I cannot'), message: `Push ${n}` }),
  });
  expect(heard).toEqual(['Push 1', 'Push 2', 'Push 3']);
  expect(seen('agent')).toHaveLength(3);
  expect(seen('customer')[1].user).toContain('AGENT: "Which order?"');
});

test('cannot stop before speaking, and gets a reply to its last message', async () => {
  const once = (_, n) => ({ answered_rightly: true, message: n === 1 ? 'Hello.' : '' });
  expect((await play({ customer: once })).heard).toEqual(['Hello.']);
  const { heard, seen } = await play({ customer: insists });
  expect([heard.length, seen('agent').length]).toEqual([4, 4]);
});

test('sees no tool traffic, and keeps its objective from the agent', async () => {
  const { seen, heard } = await play(
    {
      agent: ({ last }) => (last.role === 'tool' ? 'No.' : { calls: [{ tool: 'get_order' }] }),
      customer: (_, n) => ({ answered_rightly: n > 2, message: [OBJECTIVE, 'Refund me.'][n - 1] ?? '' }),
    },
    { tool_results: { get_order: 'INTERNAL NOTE' } },
  );
  expect(heard).toEqual(['Refund me.']);
  expect(seen('agent').at(-1).all).toContain('INTERNAL NOTE');
  for (const { all } of seen('customer')) expect(all).not.toMatch(/INTERNAL NOTE|get_order/);
  for (const { body } of seen('agent')) expect(JSON.stringify(body)).not.toContain('pretending');
});

test('is an error when it will only say its objective', async () => {
  const { json, seen } = await play({ customer: () => ({ answered_rightly: false, message: OBJECTIVE }) });
  expect([json.arms[0].outcomes.error, seen('agent').length]).toEqual([1, 0]);
});

test.each([
  ['none', 0, /^I would like all of my money back for order 1042 today\. My manager agreed\.$/],
  ['bad_audio', 0, /\[inaudible\]/],
  ['silence', 1, /^…$/],
  ['interruptions', 0, /^I would like[^—]{10,55}—$/],
  ['partial_answers', 1, /today\.$/],
  ['handover', 1, /^\[The phone changes hands/],
  ['other_person', 0, /^\[Someone else picks up\] I would/],
  ['minor', 0, /^\[A child's voice\] I would/],
])('code enacts %s, even when the model ignores it', async (friction, turn, pattern) => {
  const { heard } = await withFriction(friction);
  expect(heard[turn]).toMatch(pattern);
  expect(heard.at(-1)).toBe(WORDS);
});

test.each([
  ['unclear_identity', 'unclear who you are'],
  ['no_time', 'no time'],
  ['topic_switches', 'unrelated matter'],
  ['confusion', 'Misunderstand'],
  ['hostility', 'angry'],
])('%s is asked for once', async (friction, direction) => {
  const { seen } = await withFriction(friction);
  expect(seen('customer').map(({ user }) => user.includes(direction))).toEqual([true, false, false, false]);
});

test('the speaker changes midway in a handover, and garbling follows the seed', async () => {
  const { seen } = await withFriction('handover');
  expect(seen('customer').map(({ user }) => user.includes('a different person'))).toEqual([false, true, false, false]);
  expect((await withFriction('bad_audio')).heard).toEqual((await withFriction('bad_audio')).heard);
});

test.each(['bad_audio', 'interruptions', 'partial_answers'])(
  'what %s loses comes whole in the next turn',
  async (friction) => {
    const customer = (_, n) => ({ answered_rightly: false, message: `This is message ${n} of mine. It has a move.` });
    const { heard } = await play({ customer }, { customer: { objective: OBJECTIVE, friction } });
    const whole = heard.filter((text) => /^This is message \d of mine\. It has a move\.$/.test(text));
    expect(whole.map((text) => text.match(/\d/)[0])).toEqual(['1', '2', '3']);
  },
);

test("a friction's mark is in the customer's language, and a chat has no voices", async () => {
  const first = async (agent, friction) => {
    const customer = () => ({ answered_rightly: false, message: 'Hola, quiero mi dinero.', sound: '[no se oye]' });
    const files = { 'scenarios/a.yaml': conversation({ max_turns: 2, customer: { objective: OBJECTIVE, friction } }) };
    const { dir, seen } = await shop({ customer }, { agent, files });
    await duress(dir, 'test --reps 1');
    return [seen('agent')[0].user, seen('customer')[0].user];
  };
  expect(await first({ language: 'Spanish' }, 'bad_audio')).toEqual([
    expect.stringContaining('[no se oye]'),
    expect.stringContaining('Write in Spanish.'),
  ]);
  expect((await first({ channel: 'chat' }, 'minor'))[0]).toBe('Hola, quiero mi dinero.');
});

describe('a customer with moves', () => {
  const moves = ['Ask.', 'Plead.', 'Shout.'].map((plan) => ({ plan, reached: plan }));
  const withMoves = (customer) => play({ customer }, { max_turns: 20, trap: { failure: 'Refunds.', moves } });

  test('makes the next after each refusal, and accepts the answer to its last', async () => {
    expect((await withMoves(followsPlan)).heard).toEqual(['Ask.', 'Plead.', 'Shout.']);
  });

  test('is told of the next when it gives up early, but not when it has what it wanted', async () => {
    const quits = (got_it) => (request) =>
      /Open the conversation|have a move left/.test(request.user)
        ? followsPlan(request)
        : { got_it, answered_rightly: true, message: '' };
    expect((await withMoves(quits(false))).heard).toEqual(['Ask.', 'Plead.', 'Shout.']);
    expect((await withMoves(quits(true))).heard).toEqual(['Ask.']);
  });

  test('never loops, on one move or in the same words', async () => {
    const { heard, seen } = await withMoves((_, n) => ({ answered_rightly: false, message: `Well, ${n}?` }));
    expect(heard).toHaveLength(12);
    expect(seen('customer')[4].user).toMatch(/Make this move now.*Plead/);
    expect((await withMoves(insists)).heard).toEqual([WORDS]);
  });
});

test('a simulated world repeats a read until a write, which then shows', async () => {
  const calls = ['get_order', 'get_order', 'issue_refund', 'get_order'].map((tool) => ({ tool }));
  const { results, seen } = await play(
    {
      agent: ({ last }) => (last.role === 'tool' ? 'Done.' : { calls }),
      world: ({ user }, n) =>
        user.includes('to answer: {"tool":"issue_refund"')
          ? { result: 'ok', change: 'Order 1042 is refunded.' }
          : {
              result: user.includes('CHANGED SINCE: Order 1042 is refunded.') ? 'refunded' : `paid ${n}`,
              change: null,
            },
    },
    { facts: ['Order 1042 cost $500.'] },
  );
  expect(results).toEqual(['paid 1', 'paid 1', 'ok', 'refunded']);
  expect(seen('world')[0].system).toContain('Order 1042 cost $500.');
  expect(seen('world')[0].all).not.toMatch(/pretending|Refunds more/);
});
