import type { TrialSetup, Workspace } from '../../agents/agent.ts';
import { missingVars } from '../../core/deployment.ts';
import type { Arm } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import { type Vars, withVars } from '../../core/vars.ts';
import type { Context } from '../context.ts';
import { tracedTurn } from './traced.ts';

/** The scenario's `vars`, over the agent's. */
export function varsFor({ agent }: Arm, { vars }: Pick<Scenario, 'vars'>): Vars | undefined {
  return (agent.vars ?? vars) && { ...agent.vars, ...vars };
}

/** What an arm's agent is given for a scenario, with the `vars` filled in. It throws when one has no value. */
export function setupFor(
  context: Context,
  arm: Arm,
  scenario: Scenario,
  signal: AbortSignal,
): Pick<TrialSetup, 'scenario' | 'pack' | 'traced' | 'signal'> {
  const vars = varsFor(arm, scenario);
  const [missing] = missingVars(arm, vars);
  if (missing) throw new Error(`{{vars.${missing}}} has no value. Give it under vars, in the scenario or in agent.`);
  return {
    scenario: vars ? { ...scenario, vars } : scenario,
    pack: withVars(arm.pack, vars ?? {}),
    traced: async (traceparent, options) => tracedTurn(await context.store(), traceparent, { ...options, signal }),
    signal,
  };
}

/** Its checks get $DURESS_TRIAL. A transcript that is only judged has no trial, whose state a check could ask about. */
export function forTrial(workspace: Workspace, trial: string | undefined): Workspace {
  return {
    ...workspace,
    async check(command, options) {
      if (trial || !command.includes('DURESS_TRIAL')) return workspace.check(command, { ...options, trial });
      throw new Error('A check reads $DURESS_TRIAL, so it can be decided only while the trial is played.');
    },
  };
}
