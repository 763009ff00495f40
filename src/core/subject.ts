import { type AgentSpec, versionOf } from './config.ts';
import type { ToolDefinition } from './model.ts';
import { documentsOf, type Pack } from './pack.ts';

/** One version of an agent, as far as it can be read. There need be nothing to run. */
export interface Subject {
  agent: string;
  version: string;
  pack: Pack;
  tools: ToolDefinition[];
}

export function makeSubject(agent: string, pack: Pack, tools: ToolDefinition[] = []): Subject {
  return { agent, version: versionOf(pack, tools), pack, tools };
}

export function subjectOf({ agent, pack }: { agent: AgentSpec; pack: Pack }): Subject {
  return makeSubject(agent.name, pack, agent.tool_definitions);
}

/** All that the agent is told, as one text. Empty when its instructions are not known. */
export function instructionsOf({ pack }: Pick<Subject, 'pack'>): string {
  return documentsOf(pack)
    .map(({ text }) => text)
    .join('\n\n')
    .trim();
}
