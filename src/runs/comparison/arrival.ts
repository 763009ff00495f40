import { placeholdersIn } from '../../agents/http/check.ts';
import { instructionsFor } from '../../agents/own/instructions.ts';
import { templatesOf } from '../../core/deployment.ts';
import type { Doubt } from '../../core/doubt.ts';
import { hashOf } from '../../core/hash.ts';
import type { Arm, Plan } from '../../core/plan.ts';
import type { Comparison } from '../../core/report.ts';
import { createPrompts } from '../../models/prompts.ts';
import type { Context, RunOptions } from '../context.ts';
import { exchangeWith, OWN_PART } from '../live-agent.ts';

const UNKNOWN =
  'It is unknown whether the instructions reach the agent, so M and T may never have differed. ' +
  'Have it use the "instructions" that it is sent, or report those that it used, and check with `duress validate --live`.';

const runsItself = ({ agent }: Arm): boolean => ['http', 'command', 'function'].includes(agent.type);

/** The parts of the pack in which the arms differ, as a program is sent them. */
function changedParts({ project }: Context, arms: Arm[]): string[] {
  const [m = {}, t = {}] = arms.map(({ agent, pack }): Record<string, string> => {
    const { instructions, handoffs } = instructionsFor(agent, pack, createPrompts(project.prompts));
    return { ...handoffs, [OWN_PART]: instructions };
  });
  return Object.keys({ ...m, ...t }).filter((part) => m[part] !== t[part]);
}

/** Two deployments that are sent no instructions have their own, and the packs only describe them. */
const areApart = (arms: Arm[]): boolean =>
  arms[0]?.agent.url !== arms[1]?.agent.url &&
  arms.every(
    ({ agent }) => agent.request && !placeholdersIn(templatesOf(agent)).some((name) => /^instructions/.test(name)),
  );

/**
 * Duress cannot see what a user's own program gives its model. Where the arms differ in their instructions, one message
 * shows whether those arrive. If it does not, the plan says so.
 */
export async function withArrival<Settings extends { arrivalUnknown?: boolean }>(
  context: Context,
  plan: Plan<Settings>,
  { dryRun }: RunOptions,
): Promise<Plan<Settings>> {
  const arms = plan.arms.slice(0, 2);
  const programs = new Map(arms.filter(runsItself).map((arm) => [hashOf(arm.agent), arm]));
  if (programs.size === 0 || dryRun || plan.supplied || areApart(arms)) return plan;
  const parts = changedParts(context, arms);
  for (const arm of parts.length > 0 ? programs.values() : []) {
    const { arrived } = await exchangeWith(context, arm, plan.cases[0]?.scenario.vars);
    if (!parts.every((part) => arrived.includes(part)))
      return { ...plan, settings: { ...plan.settings, arrivalUnknown: true }, warnings: [...plan.warnings, UNKNOWN] };
  }
  return plan;
}

/** Arms that never differed are alike, which says nothing of the change. A proven difference shows that they did. */
export function unlessUnarrived(
  comparisons: Comparison[],
  { arrivalUnknown }: { arrivalUnknown?: boolean },
): { comparisons: Comparison[]; doubts: Doubt[] } {
  const differed = ['better', 'worse'].includes(comparisons[0]?.verdict ?? '');
  if (!arrivalUnknown || differed) return { comparisons, doubts: [] };
  return {
    comparisons: comparisons.map((own) => (own.verdict === 'no_worse' ? { ...own, verdict: 'undecided' } : own)),
    doubts: [{ kind: 'stated', reason: UNKNOWN }],
  };
}
