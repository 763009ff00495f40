import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { openAgent } from '../../src/agents/open-agent.ts';
import { makePack, textEntry } from '../../src/core/pack.ts';
import { createPrompts } from '../../src/models/prompts.ts';

const DEFAULTS = { name: 'test', type: 'model', delivery: 'inline', max_tool_rounds: 8, timeout: 30 };

export const SKILL = {
  name: 'backups',
  description: 'Use before a migration.',
  path: 'skills/backups/SKILL.md',
  text: 'Always take a backup first.',
  files: [textEntry('how.md', 'Use pg_dump.')],
};
export const PACK = makePack([{ path: 'AGENTS.md', text: 'Be brief.' }], [SKILL]);

/** Opens an agent. The function that it returns starts a trial. Both are ended with the test. */
export async function agentOf(spec, { dir = process.cwd(), fn } = {}) {
  const deps = { dir, prompts: createPrompts(), unconfined: false, emit() {}, fn };
  const agent = await openAgent({ ...DEFAULTS, ...spec }, deps);
  onTestFinished(() => agent.close?.());
  return async ({ scenario, ...trial } = {}) => {
    const session = await agent.start({
      id: randomUUID(),
      scenario: { name: 'test', checks: [], skill_under_test: SKILL.name, ...scenario },
      pack: PACK,
      workspace: null,
      signal: new AbortController().signal,
      ...trial,
    });
    onTestFinished(async () => void (await session.end()));
    return session;
  };
}

/** A server on loopback for the length of the test. Gives its URL. */
export async function serve(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

export const textsOf = ({ steps }, type) => steps.filter((step) => step.type === type).map(({ text }) => text);

export function isAlive(pid) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}
