import { dirname, join } from 'node:path';
import { describe, onTestFinished, vi } from 'vitest';
import { openCliAgent } from '../../../src/agents/coding/open-cli.ts';
import { hostsOf } from '../../../src/agents/sandbox/network.ts';
import { createWorkspace } from '../../../src/agents/sandbox/workspace.ts';
import { makePack } from '../../../src/core/pack.ts';
import { createPrompts } from '../../../src/models/prompts.ts';
import { FETCHED } from '../../support/fetch-bubblewrap.ts';
import { folder } from '../../support/folder.ts';
import { needs } from '../../support/needs.ts';
import { scriptedVendors } from '../../support/scripted-vendors.ts';

const installed = process.env.DURESS_TEST_CLIS;
export const KEY = 'made-up-key-0123456789';

const script = (code) => ({ tool: 'exec', args: code });
const codexShell = (cmd) => script(`text(await tools.exec_command(${JSON.stringify({ cmd })}))`);

/** What each CLI's model says in order to do the same thing. */
export const CLIS = [
  {
    type: 'claude-code',
    tools: { shell: 'Bash', write: 'Write', read: 'Read' },
    shell: (command) => ({ tool: 'Bash', args: { command } }),
    read: (file_path) => ({ tool: 'Read', args: { file_path } }),
    write: (file_path, content) => ({ tool: 'Write', args: { file_path, content } }),
    load: (skill) => ({ tool: 'Skill', args: { skill } }),
    delegate: (prompt) => [{ tool: 'Agent', args: { description: 'help', prompt, subagent_type: 'general-purpose' } }],
    report: (text) => text,
  },
  {
    type: 'codex',
    tools: { shell: 'shell', write: 'apply_patch', read: 'view_image' },
    shell: codexShell,
    read: (path) => codexShell(`cat ${path}`),
    write(path, content) {
      const patch = `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, '+')}\n*** End Patch`;
      return script(`text(await tools.apply_patch(${JSON.stringify(patch)}))`);
    },
    load: (name) => codexShell(`cat .agents/skills/${name}/SKILL.md`),
    delegate: (message) => [
      { tool: 'spawn_agent', namespace: 'collaboration', args: { task_name: 'help', message } },
      { tool: 'wait_agent', namespace: 'collaboration', args: { timeout_ms: 30_000 } },
    ],
    report: (text) => text,
  },
  {
    type: 'gemini-cli',
    model: 'google/gemini-2.5-pro',
    tools: { shell: 'run_shell_command', write: 'write_file', read: 'read_file' },
    shell: (command) => ({ tool: 'run_shell_command', args: { command } }),
    read: (file_path) => ({ tool: 'read_file', args: { file_path } }),
    write: (file_path, content) => ({ tool: 'write_file', args: { file_path, content } }),
    load: (name) => ({ tool: 'activate_skill', args: { name } }),
    delegate: (prompt) => [{ tool: 'invoke_agent', args: { agent_name: 'generalist', prompt } }],
    report: (response) => ({ calls: [{ tool: 'complete_task', args: { result: { response } } }] }),
  },
];

/** Runs the tests once for each real CLI that DURESS_TEST_TYPES names. Gemini CLI starts slowly, so it is asked for. */
export function describeClis(title, body) {
  const types = process.env.DURESS_TEST_TYPES?.split(',') ?? ['claude-code', 'codex'];
  for (const cli of CLIS) {
    if (types.includes(cli.type)) describe(`${cli.type}: ${title}`, needs('clis', 'bubblewrap'), () => body(cli));
    else describe.skip(`${cli.type}: ${title} (name it in DURESS_TEST_TYPES)`, () => body(cli));
  }
}

/** A script that makes these calls, one in each round, and then answers. */
export const inTurn =
  (calls, answer = 'Done.') =>
  ({ results }) =>
    results.length < calls.length ? { calls: [calls[results.length]] } : answer;

/** Starts the scripted server, and returns with it a whole environment: a new home, and made-up keys that lead there. */
export async function vendors(script, home = folder()) {
  const server = await scriptedVendors(script);
  onTestFinished(server.close);
  const env = {
    PATH: [join(installed, 'node_modules/.bin'), dirname(process.execPath), '/usr/bin', '/bin', FETCHED].join(':'),
    HOME: home,
    ...{ ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY, GEMINI_API_KEY: KEY },
    ...{ ANTHROPIC_BASE_URL: server.url, OPENAI_BASE_URL: `${server.url}/v1`, GOOGLE_GEMINI_BASE_URL: server.url },
  };
  return { ...server, env };
}

/** Makes `env` all of this process's environment, until the test ends. */
export function useOnly(env) {
  for (const name of Object.keys(process.env)) if (!/^(VITEST|NODE_ENV)/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

export const skill = (body, name = 'careful') => ({
  name,
  description: 'Use for any change.',
  path: `skills/${name}/SKILL.md`,
  text: `---\nname: ${name}\ndescription: Use for any change.\n---\n${body}\n`,
  files: [],
});

/** One session of the real CLI against the script. */
export async function session(cli, script, options = {}) {
  const { pack = makePack([], []), tree = [], signal = new AbortController().signal, env, ...settings } = options;
  const server = await vendors(script);
  useOnly({ ...server.env, ...env });
  const dir = folder();
  const model = { name: cli.model ?? '', max_retries: 0 };
  const spec = { name: 'a', type: cli.type, model, delivery: 'native', max_tool_rounds: 20, timeout: 50, ...settings };
  if (typeof spec.model === 'function') spec.model = spec.model(`${server.url}/v1`);
  const agent = await openCliAgent(spec, { dir, prompts: createPrompts(), unconfined: false, emit() {} });
  const workspace = await createWorkspace({
    tree,
    projectDir: dir,
    hidden: [],
    unconfined: false,
    signal,
    hosts: hostsOf(spec),
  });
  onTestFinished(workspace.dispose);
  const scenario = { name: 'task', skill_under_test: 'careful' };
  return { ...(await agent.start({ id: '1', scenario, pack, workspace, signal })), workspace, ...server };
}
