import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { createCritic, MAX_REVISION_CYCLES } from '../../src/critic/critic.ts';
import { draftWithCritic } from '../../src/critic/draft.ts';
import { NoPermissionCheckerError, PermissionDeniedError } from '../../src/critic/permission.ts';
import { openModel } from '../../src/models/open-model.ts';
import { builtInSources, createPrompts, validatePrompts } from '../../src/models/prompts.ts';
import { Meter } from '../../src/runs/meter.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const PASS = { json: { verdict: 'pass', issues: [] } };
const FAIL = { json: { verdict: 'fail', issues: ['off topic'] } };
const issue = (text) => ({ json: { verdict: 'issues', issues: [text] } });

async function open(script) {
  const server = await scriptedModel(script);
  return { model: await openModel(server.spec('author'), { dir: '.', emit() {} }), requests: server.requests };
}

/** A critic whose model gives these replies in turn, and the last one for ever. `log` has all that it did, in order. */
async function setUp(replies, options = {}) {
  const [log, events] = [[], []];
  const did = (what, value) => log.push(what) && value;
  const { model, requests } = await open(({ index }) => did('critique', replies[index] ?? replies.at(-1)));
  const critic = createCritic({
    model,
    delegate: () => did('draft', 'v0'),
    permissionChecker: ({ action }) => did(`may ${action}?`, action !== options.deny),
    sink: (event) => events.push(event),
    revise: (draft) => did('revise', `v${Number(draft[1]) + 1}`),
    ...(options.writes && { write: (draft) => did(`write ${draft}`) }),
    ...options,
  });
  return { run: (task = 'Write a haiku.') => critic.run(task), log, events, requests };
}

describe('permission', () => {
  it('rejects without a checker, before any model call and any other complaint', async () => {
    const { run, log, events } = await setUp([PASS], { permissionChecker: undefined });
    await expect(run()).rejects.toBeInstanceOf(NoPermissionCheckerError);
    expect([...log, ...events]).toEqual([]);
    for (const options of [{ maxRevisions: -1 }, undefined]) {
      await expect(createCritic(options).run('')).rejects.toBeInstanceOf(NoPermissionCheckerError);
    }
  });

  it('is asked before every draft, revision and write', async () => {
    const { run, log } = await setUp([issue('a'), issue('b'), PASS], { writes: true });
    await run();
    const revision = ['may revise?', 'revise', 'critique'];
    expect(log).toEqual(['may draft?', 'draft', 'critique', ...revision, ...revision, 'may write?', 'write v2']);
  });

  it.each(['draft', 'revise', 'write'])('stops at a denied %s with nothing changed', async (deny) => {
    const { run, log } = await setUp([issue('a'), PASS], { deny, writes: true });
    await expect(run()).rejects.toMatchObject({ name: 'PermissionDeniedError', action: deny });
    expect(log.at(-1)).toBe(`may ${deny}?`);
    expect(log.filter((entry) => entry.startsWith('write'))).toEqual([]);
  });

  it.each([undefined, null, 'no', {}, { allowed: 'yes' }])('takes %j for a denial', async (answer) => {
    const { run, log } = await setUp([PASS], { permissionChecker: async () => answer });
    await expect(run()).rejects.toBeInstanceOf(PermissionDeniedError);
    expect(log).toEqual([]);
  });
});

describe('the critique', () => {
  it('is one request that carries the criteria, under the built-in prompt', async () => {
    const { run, requests } = await setUp([PASS], { criteria: ['Has three lines.', 'Names a season.'] });
    expect(await run()).toMatchObject({ draft: 'v0', critique: PASS.json, issues: [], revisions: 0, usable: true });
    expect(requests).toHaveLength(1);
    expect(requests[0].system).toContain(createPrompts().render('critic'));
    expect(requests[0].user).toMatch(/Write a haiku.*v0.*Has three lines.*Names a season/s);
  });

  it('goes into the scratch state, which the predicate reads and runs do not share', async () => {
    const seen = [];
    const shouldRevise = (state) => {
      seen.push({ ...state });
      state.mine = true;
      return state['critic.verdict'] === 'fail';
    };
    const { run } = await setUp([FAIL, issue('b')], { shouldRevise });
    expect(await run()).toMatchObject({ draft: 'v1', revisions: 1 });
    await run();
    const second = { 'critic.verdict': 'issues', 'critic.issues': ['b'] };
    expect(seen).toEqual([
      { 'critic.verdict': 'fail', 'critic.issues': ['off topic'] },
      { ...second, mine: true },
      second,
    ]);
  });

  it.each(['', 'pass', '{"verdict":"pass"', '{"verdict":"great","issues":[]}', '{"verdict":"pass","issues":"none"}'])(
    'is never a pass when it is malformed: %j',
    async (reply) => {
      const { run, requests } = await setUp([reply, PASS]);
      const { critique, usable } = await run();
      expect(critique).toEqual({ verdict: 'fail', issues: [expect.stringContaining('malformed')] });
      expect([usable, requests.length]).toEqual([false, 1]);
    },
  );

  it('has a prompt with no variables, served from disk or memory with no error or warning', async () => {
    const source = builtInSources().find(({ path }) => path === 'agent.critic.default.prompt');
    expect(source.text).not.toMatch(/\{\{|variables/);
    expect(validatePrompts([source])).toEqual([]);
    const prompts = createPrompts([{ path: source.path, text: '---\n---\nBe stern.' }]);
    const { run, requests } = await setUp([PASS], { prompts });
    await run();
    expect(requests[0].system).toContain('Be stern.');
  });
});

describe('revision', () => {
  it('is given the issues, and is critiqued again', async () => {
    const revise = vi.fn(() => 'better');
    const { run, requests, events } = await setUp([issue('too long'), PASS], { revise });
    expect(await run()).toMatchObject({ draft: 'better', critique: PASS.json, revisions: 1 });
    expect(revise).toHaveBeenCalledExactlyOnceWith('v0', expect.objectContaining({ issues: ['too long'] }));
    expect(requests.map(({ user }) => user.includes('better'))).toEqual([false, true]);
    expect(events).toEqual([
      { type: 'critic.iteration', iteration: 1 },
      { type: 'critic.reviewed', iteration: 1, verdict: 'issues', issues: ['too long'] },
      { type: 'critic.iteration', iteration: 2 },
      { type: 'critic.reviewed', iteration: 2, verdict: 'pass', issues: [] },
      { type: 'critic.completed', verdict: 'pass', revisions: 1 },
    ]);
  });

  it('does not follow a fail, which is not written either', async () => {
    const { run, log } = await setUp([FAIL], { writes: true });
    expect(await run()).toMatchObject({ revisions: 0, usable: false });
    expect(log).toEqual(['may draft?', 'draft', 'critique']);
  });

  it.each([
    [undefined, 2],
    [0, 0],
    [3, 3],
  ])('with a bound of %s runs %i times, and resolves with the latest critique', async (maxRevisions, revisions) => {
    const { run, events } = await setUp(['0', '1', '2', '3', '4'].map(issue), { maxRevisions });
    const issues = [String(revisions)];
    expect(await run()).toMatchObject({ draft: `v${revisions}`, issues, revisions });
    expect(events.slice(-2)).toEqual([
      { type: 'critic.revision_capped', revisions, issues },
      { type: 'critic.completed', verdict: 'issues', revisions },
    ]);
  });

  it('is not capped when the last one passes', async () => {
    const { run, events } = await setUp([issue('a'), issue('b'), PASS]);
    expect((await run()).revisions).toBe(MAX_REVISION_CYCLES);
    expect(events.map(({ type }) => type)).not.toContain('critic.revision_capped');
  });

  it.each([-1, 1.5, Number.NaN, Number.POSITIVE_INFINITY])('refuses the bound %s', async (maxRevisions) => {
    await expect((await setUp([PASS], { maxRevisions })).run()).rejects.toThrow('maxRevisions');
  });

  it.each(['revise', 'shouldRevise', 'write'])('refuses a %s that is no function, before any work', async (key) => {
    const { run, log } = await setUp([issue('a')], { [key]: true });
    await expect(run()).rejects.toThrow(`${key} must be a function`);
    expect(log).toEqual([]);
  });

  it('never happens in library mode', async () => {
    const { run, log, events } = await setUp([issue('a')], { revise: undefined });
    expect(await run()).toMatchObject({ draft: 'v0', issues: ['a'], revisions: 0 });
    expect(log).toEqual(['may draft?', 'draft', 'critique']);
    expect(events.map(({ type }) => type)).toEqual(['critic.iteration', 'critic.reviewed', 'critic.completed']);
  });
});

describe("Duress's own drafts", () => {
  async function draft({ critique = PASS, drafts = [1, 2, 3], least = 0, budget = {} }) {
    const { model, requests } = await open(({ user }) =>
      user.includes('<draft>') ? critique : { json: { n: drafts.shift() } },
    );
    const author = { model: new Meter(budget).around(model, 'author'), prompts: createPrompts(), emit() {} };
    const check = ({ n }) => (n < least ? ['n is too small'] : []);
    const brief = { prompt: 'Pick n.', schema: z.object({ n: z.number() }), criteria: [], check };
    return { ...(await draftWithCritic(author, brief)), requests };
  }

  it('are revised until the checks in code pass, whatever the critic says', async () => {
    const { requests, ...result } = await draft({ least: 2 });
    expect(result).toEqual({ draft: { n: 2 }, issues: [], revisions: 1 });
    expect(requests[2].user).toMatch(/Pick n.*"n":1.*n is too small/s);
  });

  it('are discarded when they fail the checks at the cap, are judged fail, or cannot be read', async () => {
    expect(await draft({ least: 4 })).toMatchObject({ draft: null, issues: ['n is too small'], revisions: 2 });
    expect(await draft({ critique: FAIL })).toMatchObject({ draft: null, issues: ['off topic'] });
    expect(await draft({ drafts: [] })).toMatchObject({ draft: null });
  });

  it('are kept when only the critic has doubts at the cap', async () => {
    expect(await draft({ critique: issue('dull') })).toMatchObject({ draft: { n: 3 }, issues: ['dull'] });
  });

  it('stop when the budget is spent', async () => {
    await expect(draft({ least: 4, budget: { tokens: 200 } })).rejects.toThrow('the budget is spent.');
  });
});
