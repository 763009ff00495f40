import type { AgentFunction } from '../core/agent-function.ts';
import type { AgentSpec } from '../core/config.ts';
import type { Prompts } from '../models/prompts.ts';
import type { Agent } from './agent.ts';
import { ownAgent } from './own/own-agent.ts';
import { readAnswer } from './own/protocol.ts';

/** A function is taken to use the instructions if it reads them. */
export function functionAgent(spec: AgentSpec, prompts: Prompts, fn: AgentFunction): Agent {
  return ownAgent(spec, prompts, () => {
    let used: string | undefined;
    return {
      ask: async (request, signal): Promise<unknown> =>
        fn(
          new Proxy(
            { ...request, signal },
            {
              get(target, key) {
                if (key === 'instructions') used = request.instructions;
                return Reflect.get(target, key);
              },
            },
          ),
        ),
      read: async (response, turn) => ({ ...(used && { instructions: used }), ...readAnswer(response, turn) }),
    };
  });
}
