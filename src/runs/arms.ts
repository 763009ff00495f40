import type { AgentSpec } from '../core/config.ts';
import type { Arm } from '../core/plan.ts';
import { createPrompts } from '../models/prompts.ts';
import { loadPack } from '../project/packs/load-pack.ts';
import { type Project, withDefaults } from '../project/project.ts';

/** An agent as an arm holds it, with the tools that it declares in the files under `dir`. */
export async function agentSpecOf(project: Project, agent = project.agent, dir = project.dir): Promise<AgentSpec> {
  const spec = withDefaults(project, agent);
  const { declareTools } = await import('../agents/tools/declare.ts');
  const tool_definitions = await declareTools(spec, dir, createPrompts(project.prompts));
  return tool_definitions ? { ...spec, tool_definitions } : spec;
}

/** The agent as it is now. */
export async function currentArm(project: Project, name = 'current'): Promise<Arm> {
  return { name, pack: loadPack(project.dir, project.agent), agent: await agentSpecOf(project) };
}
