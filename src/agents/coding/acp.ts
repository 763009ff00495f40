import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { AgentSpec } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { settingsOf } from '../../core/model.ts';
import { isFolder } from '../../project/files.ts';
import type { Agent } from '../agent.ts';
import type { AgentDeps } from '../open-agent.ts';
import { requireConfinement } from '../sandbox/confinement.ts';
import { namedVariables } from '../sandbox/environment.ts';
import { startAcp } from './acp-conversation.ts';
import { cliAgent } from './cli-agent.ts';
import type { Habits } from './cli-delivery.ts';
import { findProgram, type Program } from './installation.ts';

/** The protocol has no place for instructions or skills. These are where most agents look. */
const HABITS: Habits = { skillFolders: ['.agents/skills'], memory: { reads: ['AGENTS.md'], makes: 'AGENTS.md' } };

/** The project is hidden from the agent, but for the files that its command names and the packages that they import. */
function programOf(command: string | string[], dir: string): Program {
  const words = typeof command === 'string' ? (command.match(/"[^"]*"|'[^']*'|\S+/g) ?? []) : command;
  const given = typeof command === 'string' ? words.map((word) => word.replace(/^(["'])(.*)\1$/, '$2')) : words;
  const { argv, readable } = findProgram({ title: 'the agent', program: '', npm: '' }, dir, given);
  const isFile = (word: string): boolean => existsSync(resolve(dir, word)) && !isFolder(resolve(dir, word));
  const files = argv
    .slice(1)
    .filter(isFile)
    .map((word) => resolve(dir, word));
  return {
    argv: argv.map((word) => (isFile(word) ? resolve(dir, word) : word)),
    readable: [...readable, ...files, ...(files.length > 0 ? [join(dir, 'node_modules')] : [])],
  };
}

/** Any agent that speaks the Agent Client Protocol. */
export async function openAcpAgent(spec: AgentSpec, { dir, prompts, unconfined }: AgentDeps): Promise<Agent> {
  const sdk = await import('@agentclientprotocol/sdk').catch(() => {
    throw new UsageError(
      'An agent of type acp needs a package that is not installed. Run: npm install @agentclientprotocol/sdk',
    );
  });
  const program = programOf(spec.command ?? [], dir);
  const model = spec.model ? settingsOf(spec.model).name : undefined;
  const acp = { sdk, program, model, env: namedVariables(spec), timeout: spec.timeout };
  if (!unconfined) await requireConfinement();
  return cliAgent(HABITS, (...trial) => startAcp(acp, ...trial), spec, prompts);
}
