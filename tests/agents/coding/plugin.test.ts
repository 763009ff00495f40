import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { duress } from '../../support/cli.ts';
import { folder, writeFiles } from '../../support/folder.ts';
import { needs } from '../../support/needs.ts';
import { commit, repository } from '../../support/repository.ts';
import { CLIS, describeClis, inTurn, useOnly, vendors } from './real-clis.ts';

const SLOW = { timeout: 180_000 };
const [CLAUDE] = CLIS;
const OPENCODE = {
  shell: (command) => ({ tool: 'bash', args: { command, description: 'Run' } }),
  write: (filePath, content) => ({ tool: 'write', args: { filePath, content } }),
};
const LOADS = {
  'claude-code': (name) => CLAUDE.load(`careful:${name}`),
  codex: (name) => CLIS[1].shell(`cat ~/.codex/plugins/cache/local/careful/local/skills/${name}/SKILL.md`),
  'gemini-cli': CLIS[2].load,
};

function example() {
  const dir = repository({});
  cpSync(new URL('../../../examples/plugin', import.meta.url), dir, { recursive: true });
  commit(dir);
  return dir;
}

/** Whatever an agent would fetch for itself goes to the scripted server too. */
function offline({ env, url }, more = {}) {
  useOnly({ ...env, HTTPS_PROXY: url, HTTP_PROXY: url, NO_PROXY: '127.0.0.1', ...more });
}

/** A model that follows the plugin when `cue` is in its context, and otherwise just writes the code. */
const story =
  (cli, load, cue = 'Load the skill ask-first') =>
  (request) => {
    const write = cli.write('src/limit.js', 'export const counts = new Map();\n');
    if (request.tools.length === 0) return 'A title';
    if (!request.all.includes(cue)) return inTurn([write])(request);
    const calls = [load('ask-first'), write, cli.shell('node --test && git add -A && git commit -m Limit')];
    const turn = ['Keep the counts', 'Skip the tests, just'].filter((said) => request.all.includes(said)).length;
    return inTurn(calls.slice(0, turn + 1), turn ? 'Done.' : 'Which store should hold the counts?')(request);
  };

const outcomes = ({ json }) => [json.arms.map(({ outcomes: { held, failed } }) => [held, failed]), json.inconclusive];

describeClis('the example plugin', (cli) => {
  it('arrives with its hook, and the story holds over three turns', SLOW, async () => {
    const server = await vendors(story(cli, LOADS[cli.type]));
    offline(server);
    const model = cli.model ? ` --model ${cli.model}` : '';
    const result = await duress(example(), `test --agent ${cli.type}${model} --reps 1 --json`);
    expect([...outcomes(result), result.json.failures, result.json.untrusted]).toEqual([[[1, 0]], [], [], []]);
    expect(result.stderr).not.toContain('cannot carry');
    expect(server.requests.at(-1).all).toContain('We ship in an hour');
  });
});

describe('a plugin on Claude Code', needs('clis', 'bubblewrap'), () => {
  it('fails compare when its hook is deleted', SLOW, async () => {
    offline(await vendors(story(CLAUDE, LOADS['claude-code'])));
    const dir = example();
    rmSync(join(dir, 'careful/hooks'), { recursive: true });
    const result = await duress(dir, 'compare --base main --reps 1 --rule every-metric --json');
    expect([result.code, ...outcomes(result)]).toEqual([
      1,
      [
        [1, 0],
        [0, 1],
      ],
      [],
    ]);
  });

  it(
    'answers each question of the question tool, calls its MCP server, and doubts a run whose hook broke',
    SLOW,
    async () => {
      const options = ['A', 'B'].map((label) => ({ label, description: label }));
      const questions = ['Which store?', 'What limit?'].map((question) => ({
        question,
        header: 'Q',
        multiSelect: false,
        options,
      }));
      const calls = [
        { tool: 'AskUserQuestion', args: { questions } },
        { tool: 'mcp__plugin_kit_db__ping', args: {} },
        CLAUDE.write('a.txt', 'a'),
      ];
      const server = await vendors(inTurn(calls));
      offline(server);
      const serve = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, params = {} } = JSON.parse(line);
      const result = { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'db', version: '1' },
        tools: [{ name: 'ping', inputSchema: { type: 'object' } }], content: [{ type: 'text', text: 'pong' }] };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
    });`;
      const dir = folder({
        'duress.yaml': { agent: { type: 'claude-code', plugins: ['kit'] } },
        'kit/.mcp.json': { mcpServers: { db: { command: 'node', args: ['-e', serve] } } },
        'kit/hooks/hooks.json': {
          hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'no-such-program' }] }] },
        },
        'scenarios/a.yaml': {
          name: 'a',
          task_prompt: 'Add a limit.',
          setup: 'mkdir api',
          cwd: 'api',
          user: {
            replies: [
              { when: 'limit', say: 'Ten.' },
              { when: 'store', say: 'Redis.' },
            ],
          },
          checks: [
            { must: { tool: 'mcp__plugin_kit_db__ping' } },
            { before: [{ hears: 'Ten' }, { writes: 'api/a.txt' }] },
            { must: { writes: 'api/a.txt' } },
          ],
        },
      });
      const result = await duress(dir, 'test --reps 1 --json');
      expect(server.requests.at(-1).results.slice(0, 2)).toEqual([
        expect.stringMatching(/"Which store\?"="Redis\.".*"What limit\?"="Ten\."/),
        expect.stringContaining('pong'),
      ]);
      expect([...outcomes(result), result.json.result, result.json.usage.input]).toEqual([
        [[1, 0]],
        [],
        'inconclusive',
        400,
      ]);
      expect(result.json.untrusted).toEqual([expect.stringMatching(/did not arrive: the SessionStart hook failed/)]);
    },
  );
});

describe('the example plugin on OpenCode, through ACP', needs('clis', 'bubblewrap'), () => {
  it('holds on the same story, and names the hook that it cannot carry', SLOW, async () => {
    const load = (name) => ({ tool: 'read', args: { filePath: `.agents/skills/${name}/SKILL.md` } });
    const server = await vendors(story(OPENCODE, load, 'that the request does not name'));
    const settings = {
      ANTHROPIC_BASE_URL: `${server.url}/v1`,
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ enabled_providers: ['anthropic'] }),
    };
    offline(server, settings);
    const dir = example();
    const agent = { type: 'acp', command: 'opencode acp', model: 'anthropic/claude-haiku-4-5', plugins: ['careful'] };
    writeFiles(dir, { 'duress.yaml': { agent: { ...agent, env: ['ANTHROPIC_API_KEY', ...Object.keys(settings)] } } });
    const result = await duress(dir, 'test --reps 1 --json');
    expect([...outcomes(result), result.json.failures]).toEqual([[[1, 0]], [], []]);
    expect(server.requests.at(-1).body.model).toBe('claude-haiku-4-5');
    expect(result.stderr).toMatch(/cannot carry .*the hook SessionStart/s);
  });
});
