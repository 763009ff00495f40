import { moduleOf } from '../../agents/tools/tool.ts';
import { isCliType } from '../../core/config.ts';
import { settingsOf } from '../../core/model.ts';
import type { Plan } from '../../core/plan.ts';
import { commandsOf } from '../../core/scenario.ts';
import { REFERENCE, typedKeys } from '../../core/secrets.ts';
import { settingsIn } from '../roles.ts';

/**
 * What of the project's own files the plan's trials need, if anything. A worker has no checkout, and a check whose
 * script is missing would read as the agent's failure, so such a plan is played where it was made.
 */
export function tieToProject(plan: Plan): string | undefined {
  const { arms, cases, judge, customer, author } = plan;
  const agents = arms.map(({ agent }) => agent);
  const models = [judge, customer, author, ...agents.map(({ model }) => model)];
  const commands = cases.flatMap(({ scenario }) => commandsOf(scenario));
  if (agents.some(({ type }) => type === 'function')) return 'the agent is a function';
  if (agents.some(({ before_trial, after_trial }) => before_trial ?? after_trial)) return 'the agent has hooks';
  if (agents.some(({ type }) => type === 'command' || type === 'acp')) return "the agent is the project's own command";
  if (agents.some(({ type, command }) => isCliType(type) && /^\.{0,2}[^/]+\//.test([command].flat()[0] ?? ''))) {
    return "the agent's program is in the project";
  }
  if (agents.some((agent) => moduleOf(agent) || agent.mcp?.some(({ command }) => command))) {
    return "the agent's tools are the project's own programs";
  }
  if (models.some((spec) => spec && /^local\/\./i.test(settingsOf(spec).name)))
    return 'a model is a file in the project';
  if ([...typedKeys(settingsIn(plan)), ...(JSON.stringify(settingsIn(plan)).match(REFERENCE) ?? [])].length > 0)
    return 'a header holds a key, and not the name of a variable';
  if (commands.some((command) => command.includes('DURESS_PROJECT'))) return 'a check or a setup reads $DURESS_PROJECT';
}
