import { type AgentSpec, isCliType } from '../../core/config.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { ToolDefinition } from '../../core/model.ts';
import { suggest } from '../../core/suggest.ts';
import { createPrompts, type Prompts } from '../../models/prompts.ts';
import { readDefinitions } from './definitions.ts';
import { mcpTools } from './mcp-tools.ts';
import { moduleTools } from './module-tools.ts';
import { moduleOf } from './tool.ts';
import { workspaceDefinitions } from './workspace-tools.ts';

async function fromFile(spec: AgentSpec, dir: string): Promise<ToolDefinition[]> {
  if (!spec.tools) return [];
  return moduleOf(spec) ? (await moduleTools(spec.tools, dir)).definitions : readDefinitions(spec.tools, dir);
}

async function fromServers(spec: AgentSpec, dir: string): Promise<ToolDefinition[]> {
  const lists = (spec.mcp ?? []).map(async (server) => {
    const toolset = await mcpTools(server, spec, dir).catch((error) => {
      throw error instanceof UsageError ? error : new UsageError(`duress.yaml: agent.mcp: ${messageOf(error)}`);
    });
    await toolset.close?.();
    return toolset.definitions;
  });
  return (await Promise.all(lists)).flat();
}

/** Every tool that the agent is known to have, or undefined when they are not declared. It calls none of them. */
export async function declareTools(
  spec: AgentSpec,
  dir: string,
  prompts: Prompts = createPrompts(),
): Promise<ToolDefinition[] | undefined> {
  if (isCliType(spec.type) || !(spec.tools || spec.mcp?.length || spec.workspace_tools?.length)) return undefined;
  const all = [
    ...(await fromFile(spec, dir)),
    ...(await fromServers(spec, dir)),
    ...workspaceDefinitions(spec, prompts),
  ];
  const names = all.map(({ name }) => name);
  const twin = names.find((name, index) => names.indexOf(name) !== index);
  if (twin) throw new UsageError(`${spec.tools ?? 'duress.yaml'}: the agent has two tools named "${twin}". Keep one.`);
  const { allowed_tools: allowed = names } = spec;
  const unknown = allowed.find((name) => !names.includes(name));
  if (unknown) {
    throw new UsageError(`duress.yaml: agent.allowed_tools: there is no tool "${unknown}". ${suggest(unknown, names)}`);
  }
  return all.filter(({ name }) => allowed.includes(name));
}
