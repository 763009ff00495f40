import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createWorkspace } from '../../src/agents/sandbox/workspace.ts';
import { declareTools } from '../../src/agents/tools/declare.ts';
import { textEntry } from '../../src/core/pack.ts';
import { agentOf, isAlive, serve, textsOf } from '../support/agent.ts';
import { folder } from '../support/folder.ts';
import { ledgerServer } from '../support/mcp-server.mjs';
import { needs } from '../support/needs.ts';
import { scriptedModel } from '../support/scripted-model.ts';

/** An agent that makes the calls that it is sent. Each use of the returned function is a trial. */
async function caller(spec, dir) {
  const model = await scriptedModel(({ last }) => (last.role === 'user' ? { calls: JSON.parse(last.content) } : 'Ok.'));
  const start = await agentOf({ model: model.spec(), side_effects: 'sandboxed', ...spec }, { dir });
  return async (calls, trial) => {
    const session = await start(trial);
    const reply = await session.send(JSON.stringify(calls.map(([tool, args]) => ({ tool, args }))));
    await session.end();
    return { ...reply, results: textsOf(reply, 'result'), offered: model.requests[0].body.tools };
  };
}

describe('a file of definitions', () => {
  const parameters = { type: 'object', properties: { n: { type: 'number' } } };
  const declared = (tools, spec) => declareTools({ tools: 'tools.json', ...spec }, folder({ 'tools.json': tools }));

  it('may have the shape of OpenAI, Anthropic or MCP', async () => {
    const tools = [
      { type: 'function', function: { name: 'a', parameters } },
      { name: 'b', input_schema: parameters },
      { name: 'c', inputSchema: parameters },
    ];
    expect(await declared({ tools })).toEqual([...'abc'].map((name) => ({ name, description: '', parameters })));
    expect(await declared(tools, { allowed_tools: ['b'] })).toMatchObject([{ name: 'b' }]);
  });

  it('names its faults', async () => {
    await expect(declared([{ name: 'a' }, {}])).rejects.toThrow(/tools\.json:5: this tool has no name/);
    await expect(declared([{ name: 'a' }, { name: 'a' }])).rejects.toThrow(/two tools named "a"/);
    await expect(declared([{ name: 'refund' }], { allowed_tools: ['refnud'] })).rejects.toThrow(/"refund"/);
  });
});

describe('a module', () => {
  const tools = `{ add: (args) => { total += args.n; args.n = 0; return { total }; },
    fail() { throw new Error('no stock'); }, hang: () => new Promise(() => {}) }`;
  const files = {
    'tools.mjs': `let total = 0; export default ${tools};`,
    'tools.cjs': `let total = 0; module.exports = ${tools};`,
  };
  const add = ['add', { n: 2 }];

  it.each(Object.keys(files))('%s runs, with fresh state for each trial', async (tools) => {
    const run = await caller({ tools }, folder(files));
    for (const { results, steps } of await Promise.all([1, 2].map(() => run([add, add, ['fail']])))) {
      expect(results).toEqual(['{"total":2}', '{"total":4}', 'Error: no stock']);
      expect(steps[0].args).toEqual({ n: 2 });
    }
  });

  it('runs as docs/agents.md writes it', async () => {
    const [, source] = /```js\n(const orders.*?)```/s.exec(readFileSync('docs/agents.md', 'utf8'));
    const run = await caller({ tools: 'tools.mjs' }, folder({ 'tools.mjs': source }));
    expect((await run([['get_order', { id: '1042' }]])).results).toEqual(['{"total":500}']);
  });

  it('does not run a tool that the scenario answers, or that is not allowed', async () => {
    const run = await caller({ tools: 'tools.mjs', allowed_tools: ['add'] }, folder(files));
    const { results } = await run([add, ['fail']], { scenario: { tool_results: { add: 'scripted' } } });
    expect(results).toEqual(['scripted', 'Error: there is no tool "fail".']);
  });

  it('cuts the reply when a tool hangs', async () => {
    const run = await caller({ tools: 'tools.mjs', timeout: 1.5 }, folder(files));
    expect((await run([['hang']])).cut).toMatch(/agent\.timeout/);
  });

  it('is not even loaded without consent', async () => {
    const dir = folder({ 'tools.mjs': 'throw new Error("loaded")' });
    await expect(caller({ tools: 'tools.mjs', side_effects: undefined }, dir)).rejects.toThrow(/sandboxed/);
    await expect(caller({ tools: 'tools.mjs' }, dir)).rejects.toThrow(/tools\.mjs: the module did not load/);
  });
});

describe('an MCP server', () => {
  const mcp = [{ command: [process.execPath, 'tests/support/mcp-server.mjs', '--stdio'] }];
  const add = ['add', { n: 2 }];

  it('over stdio is started anew for each trial, and ended with it; its crash is an error', async () => {
    const run = await caller({ mcp });
    const [first, second] = await Promise.all([run([add, add, ['add', { n: 'x' }], ['pid']]), run([add, ['crash']])]);
    expect(first.offered[0].function).toMatchObject({ name: 'add', parameters: { required: ['n'] } });
    expect(first.results.slice(0, 3)).toEqual(['2', '4', expect.stringMatching(/invalid/i)]);
    await vi.waitFor(() => expect(isAlive(first.results[3])).toBe(false), 10_000);
    expect(second).toMatchObject({ results: ['2'], error: expect.stringMatching(/The MCP server .* failed/) });
  });

  it('over HTTP gets its headers', async () => {
    vi.stubEnv('MCP_KEY', 'made-up');
    const keys = new Set();
    const url = await serve(async (request, response) => {
      keys.add(request.headers['x-key']);
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await ledgerServer().connect(transport);
      await transport.handleRequest(request, response);
    });
    const run = await caller({ mcp: [{ url, headers: { 'x-key': `$\{MCP_KEY}` } }] });
    expect((await run([add])).results).toEqual(['2']);
    expect([...keys]).toEqual(['made-up']);
  });

  it('needs consent, and must start before anything is spent', async () => {
    await expect(caller({ mcp, side_effects: 'real' })).rejects.toThrow(/sandboxed/);
    await expect(caller({ mcp: [{ command: 'echo no config >&2' }] })).rejects.toThrow(/agent\.mcp: .*failed/s);
  });
});

describe('workspace tools', needs('bubblewrap'), () => {
  async function inWorkspace(workspace_tools) {
    const projectDir = folder({ 'scenario.yaml': 'the answer' });
    const tree = [textEntry('src/a.txt', 'one\ntwo')];
    const signal = new AbortController().signal;
    const workspace = await createWorkspace({ tree, projectDir, hidden: [], unconfined: false, signal });
    onTestFinished(() => workspace.dispose());
    const run = await caller({ workspace_tools, side_effects: undefined }, projectDir);
    return { workspace, projectDir, results: async (...calls) => (await run(calls, { workspace })).results };
  }

  it('read, write, list and run', async () => {
    const { results, workspace } = await inWorkspace(['read', 'write', 'list', 'run']);
    expect(
      await results(
        ['read', { path: 'src/a.txt', line: 2 }],
        ['write', { path: 'new/b.txt', content: 'three' }],
        ['list'],
        ['run', { command: 'cat new/b.txt; exit 2' }],
      ),
    ).toEqual(['two', 'Wrote new/b.txt.', 'new/b.txt\nsrc/a.txt', 'Exit code 2\nthree']);
    expect(await workspace.diff()).toContain('+three');
  });

  it('stay within the workspace, and within what the config grants', async () => {
    const { results, workspace, projectDir } = await inWorkspace(['read', 'write', 'list']);
    const scenario = join(projectDir, 'scenario.yaml');
    symlinkSync(projectDir, join(workspace.dir, 'link'));
    const answers = await results(
      ['read', { path: scenario }],
      ['read', { path: 'link/scenario.yaml' }],
      ['write', { path: 'link/scenario.yaml', content: 'x' }],
      ['list', { path: '..' }],
      ['write', { path: '.git/config', content: 'x' }],
      ['run', { command: 'true' }],
    );
    expect(answers).toEqual(Array(6).fill(expect.stringMatching(/^Error: .*(outside|belongs to git|no tool)/)));
    expect(readFileSync(scenario, 'utf8')).toBe('the answer');
  });
});
