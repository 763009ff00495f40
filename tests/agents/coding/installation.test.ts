import { chmodSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { duress } from '../../support/cli.ts';
import { FETCHED } from '../../support/fetch-bubblewrap.ts';
import { folder } from '../../support/folder.ts';
import { needs } from '../../support/needs.ts';
import { describeClis, KEY, session, skill, useOnly } from './real-clis.ts';

const PATH = `/usr/bin:/bin:${dirname(process.execPath)}:${FETCHED}`;

/** A project whose CLI is a shell script, for what no real one does on demand. */
function project(agent, { script = 'exit 1', env = { CODEX_API_KEY: KEY }, home = {}, files = {} } = {}) {
  const scenario = { name: 'a', task_prompt: 'Hi.', checks: [{ must: { says: 'hello' } }] };
  const dir = folder({
    'duress.yaml': { agent: { type: 'codex', command: './cli.sh', ...agent } },
    'cli.sh': `#!/bin/sh\n${script}\n`,
    'scenarios/a.yaml': scenario,
    ...files,
  });
  chmodSync(join(dir, 'cli.sh'), 0o755);
  const HOME = folder(home);
  useOnly({ PATH, HOME, ...env });
  return { dir, HOME, test: () => duress(dir, 'test --reps 1 --json') };
}

const answers = (text) =>
  `printf '{"type":"item.completed","item":{"type":"agent_message","text":"%s"}}\\n{"type":"turn.completed"}\\n' "${text}"`;

it.each([
  ['claude-code', '@anthropic-ai/claude-code'],
  ['codex', '@openai/codex'],
  ['gemini-cli', '@google/gemini-cli'],
])('says how to install %s', async (type, name) => {
  const { test } = project({ type, command: undefined }, { env: { PATH: folder() } });
  expect(await test()).toMatchObject({ code: 2, stderr: expect.stringContaining(`npm install -g ${name}`) });
});

it.each([
  [{ model: 'anthropic/claude-sonnet-4-5' }, 'Codex cannot run anthropic/claude-sonnet-4-5'],
  [{ allowed_tools: ['shel'] }, 'Did you mean "shell"?'],
  [{ allowed_tools: ['shell'] }, 'List both'],
  [{ workspace_tools: ['run'] }, 'agent.workspace_tools has no effect'],
])('validate refuses %j', async (agent, message) => {
  const { code, stdout, stderr } = await duress(project(agent).dir, 'validate');
  expect(code).toBe(2);
  expect(stdout + stderr).toContain(message);
});

it('names both ways to sign in', async () => {
  const { code, stderr } = await project({}, { env: {} }).test();
  expect(code).toBe(2);
  expect(stderr).toMatch(/CODEX_API_KEY.*codex login/s);
});

it(
  "shares a subscription's login, lets the CLI refresh it in place, and stores neither token",
  needs('bubblewrap'),
  async () => {
    const [old, fresh] = ['old', 'new'].map((age) => `${age}${'Zq'.repeat(20)}`);
    const script = `was=$(cut -d'"' -f4 ~/.codex/auth.json | xargs); echo '{"t": "${fresh}"}' > ~/.codex/auth.json
    ${answers(`hello $was ${fresh} $(ls ~/.codex/other 2>/dev/null)`)}`;
    const { dir, HOME, test } = project(
      {},
      { script, env: {}, home: { '.codex/auth.json': `{"t": "${old}"}`, '.codex/other': 'x' } },
    );
    expect((await test()).code).toBe(0);
    expect(readFileSync(join(HOME, '.codex/auth.json'), 'utf8')).toContain(fresh);
    expect(readFileSync(join(dir, '.duress/duress.db'), 'latin1')).toMatch(/hello \[[^\]]+\] \[[^\]]+\] "/);
  },
);

it('takes a crash for an error, and a CLI that cannot start for a reason to stop', needs('bubblewrap'), async () => {
  const crashed = await project(
    {},
    { script: `${answers('hello').replace('turn.completed', 'turn.started')}; kill -9 $$` },
  ).test();
  expect(crashed.json.arms[0].outcomes).toMatchObject({ error: 1, held: 0 });
  const old = await project({}, { script: 'echo "error: unexpected argument --json" >&2; exit 2' }).test();
  expect(old).toMatchObject({ code: 2, stderr: expect.stringContaining('Update it') });
});

it('takes a CLI that never answers for an error, not a cut', needs('bubblewrap'), async () => {
  const { json } = await project({ timeout: 0.3 }, { script: 'sleep 60' }).test();
  expect(json.arms[0].outcomes).toMatchObject({ error: 1, cut: 0 });
});

it('refuses a workspace that holds its own copy of the skill under test', needs('bubblewrap'), async () => {
  const { text } = skill('Say hello.');
  const scenario = { name: 'a', task_prompt: 'Hi.', skill_under_test: 'careful', workspace: '../w', expect: 'hello' };
  const files = {
    'skills/careful/SKILL.md': text,
    'w/.agents/skills/careful/SKILL.md': text,
    'scenarios/a.yaml': scenario,
  };
  const { code, stderr } = await duress(project({ skills: ['skills/*'] }, { files }).dir, 'prove careful --reps 1');
  expect(code).toBe(2);
  expect(stderr).toContain('its workspace holds .agents/skills/careful');
});

describeClis('signing in', (cli) => {
  it.runIf(cli.type === 'claude-code')("sends a subscription's token", async () => {
    const env = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'made-up-token-0123' };
    const agent = await session(cli, () => 'Hello.', { env });
    await agent.send('Hi.');
    expect(agent.requests[0].headers.authorization).toBe('Bearer made-up-token-0123');
  });

  it("keeps the provider's key from an endpoint that the config names", async () => {
    const model = { name: 'own-model', price: { input: 1, output: 10 } };
    const agent = await session(cli, () => 'Hello.', { model: (base_url) => ({ ...model, base_url }) });
    expect((await agent.send('Hi.')).usage.cost).toBeCloseTo(0.0002, 8);
    expect(JSON.stringify(agent.requests[0].headers)).not.toContain(KEY);
  });
});
