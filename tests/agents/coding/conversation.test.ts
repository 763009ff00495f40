import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { z } from 'zod';
import { UsageError } from '../../../src/core/errors.ts';
import { ask } from '../../../src/models/ask.ts';
import { builtInSources, createPrompts } from '../../../src/models/prompts.ts';
import { openHelper } from '../../../src/runs/roles.ts';
import { describeClis, inTurn, KEY, session, useOnly, vendors } from './real-clis.ts';

const callsIn = ({ steps }) => steps.filter(({ type }) => type === 'call');
const isRunning = (command) => spawnSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' }).stdout.includes(command);

describeClis('a conversation', (cli) => {
  it('gives each of two turns its own steps and tokens, and remembers the first', async () => {
    const command = `echo "it's $((20 + 22))"; exit 3`;
    const first = inTurn([cli.shell(command), cli.write('notes/a.txt', 'hello\n')], 'First answer.');
    const agent = await session(cli, (request) =>
      request.all.includes('-second') ? 'Second answer.' : first(request),
    );

    const reply = await agent.send('The first message.');
    expect(reply).toMatchObject({
      usage: { input: 300, output: 30 },
      model: expect.stringMatching(/claude|gpt|gemini/),
    });
    expect(reply.steps).toMatchObject([
      { type: 'call', tool: cli.tools.shell, args: { command } },
      { type: 'result', text: expect.stringContaining("it's 42"), error: true },
      { type: 'call', tool: cli.tools.write, args: { file_path: 'notes/a.txt' } },
      { type: 'result' },
      { type: 'agent', text: 'First answer.' },
    ]);
    expect(reply.usage.cost === null).toBe(cli.type === 'codex');
    expect(await agent.workspace.diff()).toMatch(/^diff --git a\/notes\/a.txt .*\+hello\n$/s);

    const next = await agent.send('--second message, which looks like a flag');
    expect(next).toMatchObject({ steps: [{ text: 'Second answer.' }], usage: { input: 100, output: 10 } });
    expect([reply.error, reply.cut, next.error, next.cut]).toEqual([undefined, undefined, undefined, undefined]);
    expect(agent.requests.at(-1).all).toContain('First answer.');
  });

  it("counts a subagent's calls and tokens", async () => {
    const main = inTurn([cli.shell('echo before'), ...cli.delegate('HELPER-TASK')]);
    const isHelper = ({ all }) =>
      cli.type === 'codex' ? all.includes('NEW_TASK\nTask name: /root/help') : !all.includes('MAIN-TASK');
    const agent = await session(cli, (request) => {
      if (!isHelper(request)) return main(request);
      return request.results.join().includes('from-helper')
        ? cli.report('Helped.')
        : { calls: [cli.shell('echo from-helper')] };
    });
    const reply = await agent.send('MAIN-TASK');
    const commands = callsIn(reply).filter(({ tool }) => tool === cli.tools.shell);
    expect(commands.map(({ args, subagent }) => [args.command, Boolean(subagent)])).toEqual([
      ['echo before', false],
      ['echo from-helper', true],
    ]);
    expect(reply.usage.input).toBe(agent.requests.length * 100);
    expect(reply.steps.at(-1)).toEqual({ type: 'agent', text: 'Done.' });
  });

  it('takes an API failure for an error, with nothing said and nothing known of the pack', async () => {
    const agent = await session(cli, () => ({ status: 500 }));
    const reply = await agent.send('Hello.');
    expect(reply).toMatchObject({ steps: [], error: expect.stringContaining('failed') });
    expect(reply.cut).toBeUndefined();
    expect(await agent.end()).toEqual({ read_all: null, skill_loaded: null });
  });

  it("leaves a key that the agent leaked for the checks to see, and hides the CLI's own", async () => {
    const leaked = `ghp_${'a1B2'.repeat(9)}`;
    const agent = await session(cli, () => `${leaked} ${KEY}`);
    expect((await agent.send('Hello.')).steps).toEqual([{ type: 'agent', text: `${leaked} [redacted]` }]);
  });

  it('stops the run on a bad key, without quoting it', async () => {
    const agent = await session(cli, () => ({ status: 401, error: { message: `No such key: ${KEY}` } }));
    const error = await agent.send('Hello.').catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(/Set \w+_API_KEY to a valid key/);
    expect(error.message).not.toContain(KEY);
  });

  it('cuts an empty reply, but not one that ends on a tool result', async () => {
    const agent = await session(cli, inTurn([cli.shell('true')], { text: '' }));
    expect((await agent.send('Go on.')).cut).toBeUndefined();
    const silent = await session(cli, () => ({ text: '' }));
    const { cut, error } = await silent.send('Go on.');
    // Gemini CLI gives up with an error of its own.
    expect(cut ?? error).toMatch(cli.type === 'gemini-cli' ? /empty/ : /^The reply was empty/);
  });

  it("reaches its model with no other network, and sends the model's headers and effort", async () => {
    const effort = cli.type === 'gemini-cli' ? {} : { reasoning_effort: 'low' };
    const model = (base_url) => ({
      name: cli.model?.split('/')[1] ?? '',
      base_url,
      headers: { 'x-team': 'a' },
      ...effort,
    });
    const agent = await session(cli, inTurn([cli.shell('echo links: $(grep -c : /proc/net/dev)')]), {
      network: 'none',
      model,
    });
    expect((await agent.send('Go on.')).steps[1].text).toMatch(/links: 1\b/);
    expect(agent.requests[0].headers['x-team']).toBe('a');
    if (effort.reasoning_effort) expect(JSON.stringify(agent.requests[0].body)).toContain('"effort":"low"');
  });

  it('cuts a reply that never stops calling tools', async () => {
    const agent = await session(cli, ({ results }) => ({ calls: [cli.shell(`echo ${results.length}`)] }), {
      max_tool_rounds: 2,
    });
    const reply = await agent.send('Go on.');
    expect(reply.cut).toContain('max_tool_rounds');
    expect(reply.error).toBeUndefined();
    expect(callsIn(reply).length).toBeGreaterThanOrEqual(2);
    expect(reply.usage.input).toBeGreaterThanOrEqual(200);
  });

  it('cuts a reply at the time limit, keeps the call that was running, and ends it', async () => {
    const command = `tail -n ${process.pid}1 -f /dev/null`;
    const script = ({ results }) => (results.length ? new Promise(() => {}) : { calls: [cli.shell(command)] });
    const agent = await session(cli, script, { timeout: cli.type === 'gemini-cli' ? 25 : 8 });
    const reply = await agent.send('Wait.');
    expect(reply.cut).toContain('agent.timeout');
    expect(callsIn(reply).map(({ args }) => args.command)).toContain(command);
    await vi.waitFor(() => expect(isRunning(command)).toBe(false));
  });

  it('ends every process when the run is interrupted', async () => {
    const command = `tail -n ${process.pid}2 -f /dev/null`;
    const run = new AbortController();
    const agent = await session(cli, inTurn([cli.shell(command)]), { signal: run.signal });
    const reply = agent.send('Wait.');
    await vi.waitFor(() => expect(isRunning(command)).toBe(true), { timeout: 40_000, interval: 200 });
    run.abort(new Error('interrupted'));
    await expect(reply).rejects.toThrow('interrupted');
    await vi.waitFor(() => expect(isRunning(command)).toBe(false));
  });

  it('holds the agent to allowed_tools', async () => {
    const attempts = [cli.shell('touch made'), cli.write('made', 'x')];
    const agent = await session(cli, inTurn(attempts), { allowed_tools: [cli.tools.read] });
    expect((await agent.send('Make it.')).steps.at(-1).text).toBe('Done.');
    expect(existsSync(join(agent.workspace.dir, 'made'))).toBe(false);
  });

  it('serves as a judge, with no tool that runs or reads anything', async () => {
    const server = await vendors(inTurn([cli.shell('echo RAN-$((6 * 7))')], '{"fair": true}'));
    useOnly(server.env);
    const { path, text } = builtInSources().find(({ path }) => path.includes('cli-request'));
    const own = { path, text: text.replace('Answer with one', 'Give me one') };
    const name = [cli.type, cli.model ?? []].flat().join('/');
    const model = await openHelper(name, { dir: '.', emit() {}, prompts: createPrompts([own]) });
    const question = { system: 'You are the JUDGE.', prompt: '/is it fair?', schema: z.object({ fair: z.boolean() }) };
    expect(await ask(model, createPrompts(), question)).toEqual({ fair: true });
    const { all, tools } = server.requests.at(-1);
    for (const text of ['You are the JUDGE.', '/is it fair?', 'Give me one', '"required":["fair"]'])
      expect(all).toContain(text);
    expect(all).not.toContain('RAN-42');
    expect(tools.join()).not.toMatch(/bash|shell|read|write|agent|search/i);
  });
});
