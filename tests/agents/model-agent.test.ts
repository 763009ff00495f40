import { describe, expect, it } from 'vitest';
import { packFile, readAll } from '../../src/agents/delivery.ts';
import { UsageError } from '../../src/core/errors.ts';
import { makePack } from '../../src/core/pack.ts';
import { createPrompts } from '../../src/models/prompts.ts';
import { agentOf, PACK, SKILL, textsOf } from '../support/agent.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const tool_definitions = ['look', 'pay'].map((name) => ({ name, description: '', parameters: { type: 'object' } }));
const call = (tool, args) => ({ calls: [{ tool, args }] });

/** A model that gives these answers in turn, and then the last one for ever. */
async function playing(answers, spec = {}, trial = {}) {
  const { requests, spec: model } = await scriptedModel(({ index }) => answers[index] ?? answers.at(-1));
  const start = await agentOf({ model: model('agent', { max_retries: 0 }), tool_definitions, ...spec });
  const session = await start(trial);
  return { requests, session, reply: await session.send('Go.') };
}

describe('the tool loop', () => {
  it('answers from the scenario, then the config, then with ok, and keeps the conversation', async () => {
    const scenario = { tool_results: { look: { cases: [{ after: { tool: 'pay' }, result: 'paid' }] } } };
    const answers = [{ calls: ['look', 'pay', 'look', 'fly'].map((tool) => ({ tool })) }, 'Done.'];
    const { reply, session, requests } = await playing(answers, { tool_results: { look: 'due' } }, { scenario });
    expect(textsOf(reply, 'result')).toEqual(['due', '{"ok":true}', 'paid', 'Error: there is no tool "fly".']);
    expect(reply.usage).toMatchObject({ input: 200, output: 20 });
    expect((await session.send('Thanks.')).steps).toEqual([{ type: 'agent', text: 'Done.' }]);
    expect(requests[2].all).toMatch(/Go\..*paid.*Done\..*Thanks\./s);
  });

  it.each([
    [call('pay'), 'cut', /more than 2 rounds/],
    [{ text: 'I wi', finish: 'length' }, 'cut', /output length/],
    [' ', 'cut', /empty/],
    [{ text: '', finish: 'content_filter' }, 'error', /filter/],
    [{ status: 500 }, 'error', /500/],
  ])('reports %j as %s, never as behaviour', async (answer, key, message) => {
    expect((await playing([answer], { max_tool_rounds: 2 })).reply[key]).toMatch(message);
  });

  it('keeps the call that went over the limit, so that a check can see it', async () => {
    const { reply } = await playing([call('look'), call('pay')], { max_tool_rounds: 1 });
    expect(reply.steps.at(-1)).toMatchObject({ type: 'call', tool: 'pay' });
  });

  it('calls a model that hangs an error, and knows nothing of the read', async () => {
    const { reply, session } = await playing([new Promise(() => {})], { timeout: 0.2 });
    expect(reply.error).toMatch(/timed out/);
    expect(await session.end()).toEqual({ read_all: null, skill_loaded: null });
  });

  it('stops the run on a bad key', async () => {
    await expect(playing([{ status: 401 }])).rejects.toThrow(UsageError);
  });
});

describe('delivery', () => {
  it('inline: the pack is the system prompt, and an empty pack sends none', async () => {
    const green = await playing(['Hi.']);
    expect(green.requests[0].system).toMatch(/Be brief\..*Always take a backup/s);
    expect(await green.session.end()).toEqual({ read_all: 1, skill_loaded: true });
    const bare = await playing(['Hi.'], {}, { pack: makePack([], []) });
    expect(bare.requests[0].body.messages).toEqual([{ role: 'user', content: 'Go.' }]);
    expect((await bare.session.end()).skill_loaded).toBeNull();
  });

  it('file: the pack comes by a tool, costs no round, and its end line leaves the reply', async () => {
    const answers = [call('read_pack'), call('look'), `Done.\n\n**PACK-END: ${PACK.hash.slice(0, 8)}**`];
    const { requests, reply, session } = await playing(answers, { delivery: 'file', max_tool_rounds: 1 });
    expect(requests[0].all).not.toContain(SKILL.text);
    expect(requests[1].last.content).toMatch(/Always take a backup.*\nPACK-END: \w+\n$/s);
    expect(reply.steps.map((step) => step.delivery)).toEqual([true, true, undefined, undefined, undefined]);
    expect(textsOf(reply, 'agent')).toEqual(['Done.']);
    expect((await session.end()).read_all).toBe(1);
  });

  it.each([
    ['quotes the end line and never reads', [`Done.\nPACK-END: ${PACK.hash.slice(0, 8)}`]],
    ['asks for the pack and never receives it', [call('read_pack'), { status: 500 }]],
  ])('file: an agent that %s has not read it', async (_, answers) => {
    const { session } = await playing(answers, { delivery: 'file' });
    expect(await session.end()).toEqual({ read_all: 0, skill_loaded: false });
  });

  it('native: only the description is shown until the skill is loaded', async () => {
    const answers = [call('load_skill', { name: 'backups' }), call('load_skill', { name: 'backups', file: 'how.md' })];
    const { requests, session } = await playing([...answers, 'Done.'], { delivery: 'native' });
    expect(requests[0].system).toMatch(/Be brief\..*Use before a migration/s);
    expect(requests[0].all).not.toContain(SKILL.text);
    expect(requests[1].last.content).toMatch(/Always take a backup.*how\.md/s);
    expect(requests[2].last.content).toBe('Use pg_dump.');
    expect(await session.end()).toEqual({ read_all: 1, skill_loaded: true });
  });

  it.each([[{ name: 'other' }], [{ name: 'backups', file: 'how.md' }]])('native: %j is no load', async (args) => {
    const { session } = await playing([call('load_skill', args), 'Done.'], { delivery: 'native' });
    expect(await session.end()).toEqual({ read_all: 0, skill_loaded: false });
  });
});

describe('proof of a full read', () => {
  const text = Array.from({ length: 5000 }, () => 'Say "yes".').join('\n');
  const file = packFile(makePack([{ path: 'a.md', text }], []), createPrompts());
  const numbered = file.split('\n').map((line, index) => `${index + 1}\t${line}`);
  const part = (from, to) => numbered.slice(from, to).join('\n');

  it('takes parts in any order, numbered or escaped', () => {
    expect(readAll(file, [part(2000), part(0, 2000)])).toBe(1);
    expect(readAll(file, [JSON.stringify(file)])).toBe(1);
  });

  it('sees a lost middle, even in a pack that repeats itself and with the ends read twice', () => {
    expect(readAll(file, [part(0, 2000), part(2100), part(0, 2000), part(2100)])).toBe(0);
  });
});
