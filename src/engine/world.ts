import type { TrialSetup } from '../agents/agent.ts';
import type { Model, ToolDefinition } from '../core/model.ts';
import type { Scenario } from '../core/scenario.ts';
import type { Prompts } from '../models/prompts.ts';

export function simulateWorld(
  _scenario: Scenario,
  _tools: ToolDefinition[],
  _model: Model,
  _prompts: Prompts,
): TrialSetup['simulate'] {
  throw new Error('not built yet');
}
