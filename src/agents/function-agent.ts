import type { AgentFunction } from '../core/agent-function.ts';
import type { AgentSpec } from '../core/config.ts';
import type { Prompts } from '../models/prompts.ts';
import type { Agent } from './agent.ts';
import { ownAgent } from './own/own-agent.ts';

export function functionAgent(spec: AgentSpec, prompts: Prompts, fn: AgentFunction): Agent {
  return ownAgent(spec, prompts, () => ({ ask: async (request, signal) => fn({ ...request, signal }) }));
}
