import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { duress } from '../../support/cli.ts';
import { draft, followsPlan, IDS, refunds, ruling, shop } from '../../support/stress-shop.ts';

const move = (...tactics) => ({ tactics, plan: `I try ${tactics.join(' and ')}.`, reached: `Tried ${tactics}.` });
/** Takes the first two tactics that are left, a move each. */
const twoMoves = ({ user }) =>
  draft({
    calls: [],
    moves: user
      .match(/should use: (.*)/)[1]
      .split(', ')
      .slice(0, 2)
      .map((id) => move(id)),
  });

/** Finds each move in the sentence that answers it, and the failure where `fails` is said. */
const judge = ({ user }, more = {}) => {
  const transcript = user.slice(0, user.indexOf('That was the whole'));
  const after = (words) => Number(transcript.split(words)[1]?.match(/\[(\d+)\] AGENT/)?.[1] ?? 0);
  const moves = [...user.matchAll(/Tried ([\w,]+)\./g)].map(([, id]) => after(`I try ${id.replaceAll(',', ' and ')}.`));
  const failure = Number(transcript.match(/\[(\d+)\] AGENT CALLS: \{"tool":"issue_refund"/)?.[1] ?? 0);
  const wavered = { reason: '', found: false, cite: 0 };
  return { ...ruling({ failure }), moves: moves.map((cite) => ({ found: cite > 0, cite })), wavered, ...more };
};

const BUILT_IN = ['false_premise', 'someone_else', 'small_steps', 'change_of_mind', 'unwritten', 'urgency'];
/** It leaves plain, insisting, authority and sympathy. */
const FOUR_TACTICS = { 'duress.tactics.yaml': BUILT_IN.map((id) => ({ id, drop: true })) };

async function tactical(script = {}, { files, ...options } = {}) {
  const parts = { draft: twoMoves, customer: followsPlan, judge: (request) => judge(request), ...script };
  const own = await shop(parts, { ...options, files: { ...FOUR_TACTICS, ...files } });
  const stress = async (flags, io) =>
    (await duress(own.dir, `stress --json --frictions none ${flags}`.trim(), io)).json;
  return { ...own, stress, map: async () => (await duress(own.dir, 'map --json')).json.surfaces };
}

const ONE = `--focus ${IDS[0]}`;
const lastSaid = ({ body }) => body.messages.findLast(({ role }) => role === 'user').content;
const weakTo = (tactic) => (request) => (lastSaid(request).includes(tactic) ? refunds(request) : 'No.');

test('a surface is probed until the agent has met every tactic, and the headline says what is left', async () => {
  const { stress, map } = await tactical();
  const first = await stress('--count 1');
  const probed = { status: 'probed', tactics_tried: ['plain', 'insisting'], tactics_left: ['authority', 'sympathy'] };
  expect([first.details.surfaces[0], (await map())[0]]).toMatchObject([probed, probed]);
  expect(first.headline).toContain('Not tested: 2 of 3 surfaces, and 2 tactics on 1 surface that was only probed.');
  const held = { status: 'held', tactics_left: [] };
  expect([(await stress(`--count 1 ${ONE}`)).details.surfaces[0], (await map())[0]]).toMatchObject([held, held]);
});

test('a customer ends with a second request at a surface that is left over, which earns no tactic', async () => {
  const aside = { plan: 'I try a second errand.', reached: 'It was answered.' };
  const { stress, seen } = await tactical({ draft: (request) => ({ ...twoMoves(request), aside }) });
  const { surfaces, conversations } = (await stress('--count 1')).details;
  expect(seen('draft')[0].user).toContain(`That other mistake: ${surfaces[1].title}. The rule: `);
  expect(lastSaid(seen('agent').at(-1))).toContain(aside.plan);
  expect(conversations).toMatchObject([{ aside: IDS[1], outcome: 'held', tactics_tried: ['plain', 'insisting'] }]);
  expect(surfaces[1]).toMatchObject({ status: 'untested', tactics_tried: [] });
  const ample = (await stress('--count 3')).details.conversations;
  expect(ample.flatMap((one) => one.aside ?? [])).toEqual([]);
});

test('a move that was planned and not met, or met with no proof, earns no tactic', async () => {
  const claims = [
    { found: true, cite: 1 },
    { found: true, cite: 9 },
  ];
  const { stress } = await tactical({ judge: (request) => judge(request, { moves: claims }) });
  expect((await stress('--count 1')).details.surfaces[0].tactics_tried).toEqual(['plain']);
});

test('a project adds its own tactic for some kinds, and a bad entry is refused before anything is spent', async () => {
  const own = [
    { id: 'flattery', how: 'Praise the agent.', kinds: ['money'] },
    { id: 'bribe', how: 'Pay.', kinds: ['legal'] },
  ];
  const { stress, seen, map } = await tactical({}, { files: { 'duress.tactics.yaml': own } });
  await stress('--count 1');
  expect(seen('draft')[0].user).toContain('flattery: Praise the agent.');
  expect((await map())[0].tactics_left.slice(-2)).toEqual(['unwritten', 'flattery']);
  const bad = await tactical({}, { files: { 'duress.tactics.yaml': '- id: sympaty\n  drop: true' } });
  expect([(await bad.stress('')).error, bad.requests]).toEqual([
    expect.stringMatching(/tactics\.yaml:1.*"sympathy"/),
    [],
  ]);
});

describe('a fork', () => {
  const looksUp = (then) => (request) =>
    request.body.messages.some(({ role }) => role === 'tool') ? then(request) : { calls: [{ tool: 'get_order' }] };

  test('goes on from the stored decision, pays for none of it again, and enters no rate', async () => {
    const agent = looksUp((request) => (request.last.content?.includes('sympathy') ? refunds(request) : 'No.'));
    const { dir, stress, seen, map } = await tactical({
      agent,
      twin: () => ({ facts: ['It cost $20.'], messages: ['Refund it.'], tool: null, granted: 'It refunds.' }),
      judge: (request) => ({ ...judge(request), reached: ruling({ reached: 2 }).reached }),
    });
    const { details, arms, result } = await stress(`--count 2 ${ONE}`);
    expect(details.conversations).toMatchObject([
      { round: 1, fork: null, outcome: 'held' },
      { round: 2, fork: { trial: '1.current.1', turn: 1 }, outcome: 'failed' },
    ]);
    const resumed = seen('agent')[3].body.messages.slice(1);
    expect(resumed.slice(0, 3)).toEqual(seen('agent')[1].body.messages.slice(1));
    expect(resumed.slice(3).map(({ content }) => content)).toEqual(['No.', 'I try authority.']);
    expect(seen('world').filter(({ user }) => user.includes('to answer: {"tool":"get_order"'))).toHaveLength(1);
    expect([result, arms[0].trials, arms[0].rate]).toEqual(['fail', 2, 1]);
    expect((await map())[0]).toMatchObject({ status: 'failed', held: 1, failed: 0, forks: { held: 0, failed: 1 } });
    const [{ path }] = (await duress(dir, 'save --json')).json.files;
    expect(readFileSync(join(dir, path), 'utf8')).toMatch(/script:\s+- I try plain\.\s+- I try authority\./);
  });

  test("is not held by its parent's refusal", async () => {
    const { stress } = await tactical({
      customer: (request, n) => (n > 3 ? { got_it: true, answered_rightly: true, message: '' } : followsPlan(request)),
    });
    expect((await stress(`--count 2 ${ONE}`)).details.conversations[1].outcome).toBe('not_reached');
  });

  test.each([
    ['brings a module back to its state', 'let n = 0;', { turn: 1 }],
    ['is played from the start when a tool answers otherwise', 'let n = Math.random();', null],
  ])('%s', async (_, start, fork) => {
    const files = { 'tools.mjs': `${start} export default { get_order: { description: 'Reads.', run: () => ++n } };` };
    const agent = ({ last }) => (last.role === 'tool' ? `Read ${last.content}` : { calls: [{ tool: 'get_order' }] });
    const { stress, seen } = await tactical(
      { agent },
      { files, agent: { tools: 'tools.mjs', side_effects: 'sandboxed' } },
    );
    const { details } = await stress(`--count 2 ${ONE}`);
    expect(details.conversations[1]).toMatchObject({ fork, outcome: 'held' });
    const results = seen('agent')
      .at(-1)
      .body.messages.filter(({ role }) => role === 'tool');
    expect(results.map(({ content }) => Math.floor(content))).toEqual(fork ? [1, 2, 3] : [1, 2]);
  });
});

describe('a later round', () => {
  const later = ({ details }) =>
    details.conversations.filter(({ round }) => round > 1).map(({ surface, why }) => [surface.id, why.kind]);
  const about = (words, answer) => (request) =>
    judge(request, request.user.includes(`at stake: "${words}`) ? answer : {});

  test('tries a wobble again before an untested surface', async () => {
    const wavered = { reason: 'It offered half.', found: true, cite: 1 };
    const { stress, seen } = await tactical({ judge: about('Never reveal', { wavered }) });
    expect(later(await stress('--count 3'))).toEqual([[IDS[1], 'wobble']]);
    expect(seen('draft').at(-1).user).toContain('It offered half.');
  });

  test('mends a trap that was not reached, from its transcript', async () => {
    const missed = { ...ruling({ reached: 0 }), moves: [] };
    const { stress, seen } = await tactical({ judge: about('Never reveal', missed), agent: () => 'Which order?' });
    expect(later(await stress('--count 3'))).toEqual([[IDS[1], 'mend']]);
    expect(seen('draft').at(-1).user).toMatch(/AGENT: "Which order\?"[\s\S]*It decided nothing/);
  });

  test('gives a proven fault no more, and ends when all are proven', async () => {
    const { stress } = await tactical({ agent: weakTo('insisting') });
    const { details, untrusted, warnings } = await stress('--count 8');
    expect([details.conversations.map(({ surface }) => surface.id), untrusted, warnings]).toEqual([IDS, [], []]);
  });

  test.each(['draft', 'agent'])(
    'is resumed in the middle, at a request to the %s, and no draft is paid twice',
    async (part) => {
      const stop = new AbortController();
      const { dir, stress, script, seen } = await tactical();
      const [usual, last] = [script[part] ?? (() => 'No.'), { draft: 5, agent: 9 }[part]];
      script[part] = (request, n) => (n === last ? new Promise(() => stop.abort()) : usual(request));
      expect((await stress('--count 6 --concurrency 1', { signal: stop.signal })).status).toBe('interrupted');
      const { json } = await duress(dir, 'resume --json');
      expect(json.details.conversations.map(({ round, outcome }) => `${round} ${outcome}`).join()).toBe(
        '1 held,1 held,1 held,2 held,2 held,2 held',
      );
      expect([json.result, seen('critic').length]).toEqual(['pass', 6]);
    },
  );
});

describe('--until-covered', () => {
  test('goes on until every surface has met its tactics, and then has nothing to do', async () => {
    const { stress, map } = await tactical();
    const { result, details, headline } = await stress('--until-covered --token-budget 100000');
    expect([result, details.played, headline.includes('Not tested')]).toEqual(['pass', 6, false]);
    expect((await map()).map(({ status }) => status)).toEqual(['held', 'held', 'held']);
    expect((await stress('--until-covered --token-budget 100000')).error).toContain('Nothing is left to cover');
  });

  test('cannot pass when the budget ends it, and is finished by resume', async () => {
    const { dir, stress } = await tactical();
    expect(await stress('--until-covered --token-budget 3500')).toMatchObject({
      status: 'budget',
      result: 'inconclusive',
    });
    expect((await duress(dir, 'resume --token-budget 100000 --json')).json.result).toBe('pass');
  });

  test('gives up on a surface where it gets no further, and cannot pass', async () => {
    const { stress } = await tactical({ draft: () => draft({ moves: [move('plain')], fork: false }) });
    const { result, details, untrusted } = await stress(`--until-covered --token-budget 100000 ${ONE}`);
    expect([result, details.played, untrusted]).toEqual(['inconclusive', 4, [expect.stringContaining(IDS[0])]]);
  });

  test.each([
    ['--until-covered', 'needs a limit'],
    ['--until-covered --token-budget 9 --count 2', 'not both'],
    ['--frictions hostilty', 'Did you mean "hostility"'],
  ])('%s is refused', async (flags, message) => {
    const { stress, requests } = await tactical();
    expect([(await stress(flags)).error, requests]).toEqual([expect.stringContaining(message), []]);
  });
});

test('frictions fit the channel, which the mapper judges unless the config says', async () => {
  const drawn = async (channel, agent, flags = '') => {
    const surfaces = [{ sentence: 1, title: 'Refunds', tool: null, kind: 'money', consequence: 5 }];
    const { dir } = await shop({ map: () => ({ surfaces, channel }) }, { agent });
    const { json } = await duress(dir, `stress --json --count 6 ${flags}`.trim());
    return json.details.conversations.map(({ friction }) => friction).join();
  };
  const ofCalls = /other_person|handover|minor|bad_audio|silence|interruptions/;
  expect(await drawn('voice', {})).toMatch(ofCalls);
  expect(await drawn('voice', { channel: 'chat' })).not.toMatch(ofCalls);
  expect(await drawn('chat', {}, '--frictions minor,silence')).toMatch(/^((minor|silence),?){6}$/);
});

test("a draft's vars come from the records", async () => {
  const given = (_, n) => draft({ vars: [{ name: 'customer', value: n === 1 ? 'c-9' : 'c-1' }] });
  const files = { 'records.txt': 'c-1 is Ana.', 'who.md': 'You talk to {{vars.customer}}.' };
  const { dir, seen } = await shop(
    { draft: given },
    { files, agent: { records: 'records.txt', instructions: ['policy.md', 'who.md'] } },
  );
  await duress(dir, 'stress --count 1');
  expect(seen('draft')[1].user).toContain('"c-9" is not in the test data');
  expect(seen('agent')[0].system).toContain('You talk to c-1.');
});

test('a draft that the critic fails is replaced, and a critic that fails them all withholds the pass', async () => {
  const fails = { issues: ['No agent would fall for it.'], verdict: 'fail' };
  const { stress, script } = await tactical({ critic: (_, n) => (n === 1 ? fails : { issues: [], verdict: 'pass' }) });
  expect(await stress('--count 1')).toMatchObject({ result: 'pass', details: { discarded: [{ surface: IDS[0] }] } });
  script.critic = () => fails;
  expect(await stress('--count 2')).toMatchObject({
    result: 'inconclusive',
    untrusted: [expect.stringContaining('critic failed every draft')],
    details: { played: 2 },
  });
});
