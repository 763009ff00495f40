import { json } from 'node:stream/consumers';
import { describe, expect, it, vi } from 'vitest';
import { UsageError } from '../../src/core/errors.ts';
import { agentOf, isAlive, serve, textsOf } from '../support/agent.ts';
import { folder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';

const sandboxed = { side_effects: 'sandboxed' };
const ask = async (start, trial) => (await start(trial)).send('Go.');

describe('an http agent', () => {
  async function http(answer, spec = {}) {
    const requests = [];
    const url = await serve(async (request, response) => {
      requests.push({ ...(await json(request)), headers: request.headers });
      const { status = 200, headers, body } = await answer(requests.length);
      response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
    });
    return { requests, start: await agentOf({ type: 'http', url, ...sandboxed, ...spec }) };
  }

  it("gets the trial's id, the pack, the conversation and headers from the environment", async () => {
    vi.stubEnv('AGENT_KEY', 'made-up');
    const tool_calls = [{ name: 'look', arguments: { id: 1 }, result: { due: 5 } }];
    const body = { reply: 'Five.', tool_calls, usage: { input_tokens: 7, output_tokens: 2 }, model: 'mine' };
    const { requests, start } = await http(() => ({ body }), { headers: { 'X-Key': `$\{AGENT_KEY}` } });
    const session = await start({ id: 'trial-1' });
    expect(await session.send('Go.')).toMatchObject({
      steps: [{ type: 'call', tool: 'look', args: { id: 1 } }, { text: '{"due":5}' }, { text: 'Five.' }],
      usage: { input: 7, output: 2, cost: null },
      model: 'mine',
    });
    await session.send('More.');
    expect(requests[1]).toMatchObject({ trial: 'trial-1', headers: { 'x-key': 'made-up' } });
    expect(requests[1].instructions).toMatch(/Be brief.*backup/s);
    expect(requests[1].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant', 'user']);
    expect(await session.end()).toEqual({ read_all: null, skill_loaded: null });
  });

  it('waits out a 429', async () => {
    const { start } = await http((n) => (n < 3 ? { status: 429, headers: { 'retry-after': '0' } } : { body: 'Hi.' }));
    expect(textsOf(await ask(start), 'agent')).toEqual(['Hi.']);
  });

  it.each([
    [{ status: 500, body: 'boom' }, /HTTP 500 boom/],
    [{ status: 307, headers: { location: '/elsewhere' } }, /HTTP 307/],
    [{ body: '{"reply": "cut o' }, /not valid JSON/],
    [{ body: '<!DOCTYPE html><p>Log in' }, /not valid JSON/],
    [{ body: { status: 'queued' } }, /no "reply"/],
    [new Promise(() => {}), /no reply in 0.5 s/],
  ])('makes an error of %j, and does not send again, since it may have acted', async (answer, message) => {
    const { start, requests } = await http(() => answer, { timeout: answer instanceof Promise ? 0.5 : 30 });
    expect((await ask(start)).error).toMatch(message);
    expect(requests.length).toBeLessThan(2);
  });

  it('stops the run on a refused key, and before it on a missing variable', async () => {
    await expect(ask((await http(() => ({ status: 401 }))).start)).rejects.toThrow(UsageError);
    await expect(http(() => ({}), { headers: { a: `$\{NOT_SET_HERE}` } })).rejects.toThrow(/NOT_SET_HERE is not set/);
  });
});

describe('a command agent', () => {
  function command(onRequest, spec = {}) {
    const script = `let turns = 0; const say = (value) => console.log(JSON.stringify(value));
      require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
        const request = JSON.parse(line); turns++; ${onRequest} });`;
    const dir = folder({ 'agent.cjs': script });
    return agentOf({ type: 'command', command: [process.execPath, 'agent.cjs'], ...sandboxed, ...spec }, { dir });
  }

  it('is one process for each trial, whose logs are passed over', async () => {
    const start = await command(`console.log('ready'); say({ levelname: 'INFO', message: 'hm' });
      say({ reply: turns + ' ' + request.messages.at(-1).content });`);
    const session = await start();
    const replies = [await session.send('é\nb'), await session.send('c'), await ask(start)];
    expect(replies.flatMap((reply) => textsOf(reply, 'agent'))).toEqual(['1 é\nb', '2 c', '1 Go.']);
  });

  it.each([
    [`say({ type: 'tool_call', name: 'pay', arguments: { n: 5 } }); say({ reply: 'Paid.' });`, /holds a tool call/],
    [`say({ type: 'token', content: 'MAR' }); say({ type: 'token', content: 'BLE' });`, /piece of a stream/],
  ])('makes an error of an answer in several lines: %s', async (script, message) => {
    expect((await ask(await command(script))).error).toMatch(message);
  });

  it('may answer once and exit', async () => {
    const session = await (await command(`say({ reply: '' + request.messages.length }); process.exit(0);`))();
    await session.send('a');
    expect(textsOf(await session.send('b'), 'agent')).toEqual(['3']);
  });

  it('sees only the variables that the config names', async () => {
    vi.stubEnv('WANTED', 'yes');
    vi.stubEnv('UNWANTED', 'no');
    const start = await command(`say({ reply: process.env.WANTED + process.env.UNWANTED });`, { env: ['WANTED'] });
    expect(textsOf(await ask(start), 'agent')).toEqual(['yesundefined']);
  });

  it('makes an error of a crash, with its last words', async () => {
    const start = await command(`console.error('no database'); process.exit(3);`);
    expect((await ask(start)).error).toMatch(/exited with code 3.*no database/s);
  });

  it.each([[['no-such-program']], ['no-such-program --flag']])('stops the run when %j is missing', async (missing) => {
    await expect(ask(await command('', { command: missing }))).rejects.toThrow(/agent\.command cannot be run/);
  });

  it('ends all that it started when the run is interrupted', needs('ps'), async () => {
    const start = await command(`if (turns === 1) say({ reply:
      '' + require('node:child_process').spawn('sleep', ['60'], { detached: true }).pid });`);
    const controller = new AbortController();
    const session = await start({ signal: controller.signal });
    const [pid] = textsOf(await session.send('a'), 'agent');
    expect(isAlive(pid)).toBe(true);
    const hanging = session.send('b');
    controller.abort();
    await expect(hanging).rejects.toThrow();
    await vi.waitFor(() => expect(isAlive(pid)).toBe(false), 10_000);
  });

  it('is cut when it takes too long', async () => {
    expect((await ask(await command('', { timeout: 0.3 }))).cut).toMatch(/no reply in 0.3 s/);
  });
});

describe('a function agent, and the answers that any agent may give', () => {
  const answering = async (answer) => ask(await agentOf({ type: 'function' }, { fn: () => answer }));
  const user = (content) => ({ role: 'user', content });
  const calling = { content: null, tool_calls: [{ id: 'a', function: { name: 'pay', arguments: '{"n":5}' } }] };
  const paid = { role: 'assistant', content: 'Paid.' };

  it.each([
    [{ reply: 'Paid.', tool_calls: [{ tool: 'pay', args: { n: 5 } }] }],
    [{ choices: [{ message: { ...calling, content: 'Paid.' } }] }],
    [{ reply: 'Paid.', tool_calls: calling.tool_calls, messages: [] }],
    [[user('Old'), paid, user('Go.'), { role: 'assistant', ...calling }, user('Try again'), paid]],
    [
      {
        messages: [
          { type: 'human', content: 'Go.' },
          { type: 'ai', ...calling },
          { type: 'ai', content: 'Paid.' },
        ],
      },
    ],
  ])('finds the call and the reply in %j', async (answer) => {
    expect((await answering(answer)).steps).toMatchObject([{ tool: 'pay', args: { n: 5 } }, { text: 'Paid.' }]);
  });

  it.each([
    [{ content: [{ type: 'invoke', name: 'pay', input: {} }] }],
    [[user('Go.'), user([{ type: 'tool_result', content: 'ok' }]), paid]],
    [[{ type: 'invoke', name: 'pay' }, paid]],
    [{ reply: 'Paid.', tool_calls: [{ arguments: {} }] }],
    [undefined],
  ])('makes an error of %j, in which a call could be missed', async (answer) => {
    expect((await answering(answer)).error).toMatch(/cannot be read/);
  });

  it('passes on a limit or a failure that the agent reports, with its calls', async () => {
    expect(await answering({ ...calling, cut: 'steps' })).toMatchObject({
      steps: [{ tool: 'pay' }],
      cut: expect.stringContaining('steps'),
    });
    expect((await answering({ error: { message: 'quota' } })).error).toMatch(/quota/);
    expect((await answering('')).cut).toMatch(/empty/);
  });

  it('makes an error of a throw', async () => {
    const start = await agentOf({ type: 'function' }, { fn: () => JSON.parse('{') });
    expect((await ask(start)).error).toMatch(/^The agent failed: .*JSON/);
  });
});
