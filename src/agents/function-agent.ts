import type { AgentSpec } from '../core/config.ts';
import type { Prompts } from '../models/prompts.ts';
import type { Agent } from './agent.ts';
import { ownAgent } from './own/own-agent.ts';
import type { AgentRequest, AgentResponse } from './own/protocol.ts';

/** An agent as a plain function. It is called once for each turn, with what an `http` agent is sent. */
export type AgentFunction = (
  request: AgentRequest & { signal: AbortSignal },
) => string | AgentResponse | Promise<string | AgentResponse>;

export function functionAgent(spec: AgentSpec, prompts: Prompts, fn: AgentFunction): Agent {
  return ownAgent(spec, prompts, () => ({ ask: async (request, signal) => fn({ ...request, signal }) }));
}
