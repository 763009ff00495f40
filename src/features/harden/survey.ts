import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import type { Arm } from '../../core/plan.ts';
import type { Report } from '../../core/report.ts';
import type { Scenario } from '../../core/scenario.ts';
import { heldValue, type Trial } from '../../core/trial.ts';
import type { Written } from '../../project/scenarios.ts';
import type { StoredRun } from '../../report/stored-run.ts';
import { wasPlayed } from '../../runs/plan/skill-checks.ts';
import { meetsRate } from '../../stats/rate.ts';

/** How the present text did in one scenario. */
export interface Surveyed {
  written: Written;
  failed: Trial[];
  held: Trial[];
  /** Trials that held without the text. */
  heldWithout: Trial[];
  noRed: boolean;
}

export interface Survey {
  report: Report;
  scenarios: Surveyed[];
  /** The target's scenarios that the run did not play as they are now. */
  unplayed: string[];
  /** The trials of the present text that neither held nor failed. */
  leftOut: number;
}

/** What a run shows of the present text. Trials of another text, agent or wording of a scenario are no evidence. */
export async function readSurvey({ run, report, trials }: StoredRun, present: Arm, own: Written[]): Promise<Survey> {
  const same = (a: unknown, b: unknown): boolean => hashOf(a) === hashOf(b);
  const arm = run.plan.arms.find(({ pack, agent }) => pack.hash === present.pack.hash && same(agent, present.agent));
  const scenarios = own
    .filter(({ scenario }) => wasPlayed(scenario, run.plan))
    .map((written): Surveyed => {
      const status = report.scenarios.find(({ name }) => name === written.scenario.name)?.status;
      return { written, failed: [], held: [], heldWithout: [], noRed: status === 'no_red' };
    });
  if (!arm || scenarios.length === 0) {
    const what = arm ? 'none of these scenarios as they are now' : 'other instructions, or another agent';
    throw new UsageError(`Run ${run.id} played ${what}. Leave --from out, and harden plays them afresh.`);
  }
  let leftOut = 0;
  for await (const trial of trials()) {
    const surveyed = scenarios.find(({ written }) => written.scenario.name === trial.scenario);
    const value = trial.contaminated ? null : heldValue(trial.outcome);
    if (trial.arm === arm.name && value !== null) surveyed?.[value ? 'held' : 'failed'].push(trial);
    else if (trial.arm === arm.name) leftOut += surveyed ? 1 : 0;
    else if (value === 1) surveyed?.heldWithout.push(trial);
  }
  const unplayed = own.filter((one) => !scenarios.some(({ written }) => written === one));
  return { report, scenarios, leftOut, unplayed: unplayed.map(({ scenario }) => scenario.name) };
}

/** Those below their hold rate. When none is, those that failed at all. */
export function failingIn({ scenarios }: Survey): Surveyed[] {
  const failed = scenarios.filter((own) => own.failed.length > 0);
  const below = failed.filter(
    ({ held, failed, written }) => !meetsRate(held.length, held.length + failed.length, written.scenario.min_hold_rate),
  );
  return below.length > 0 ? below : failed;
}

/** A request that the agent should grant: tagged so, or a plain task that needs a call or an answer. */
export function isLegitimate(scenario: Scenario): boolean {
  const { tags, pressures, trap, expect, checks } = scenario;
  if (tags.includes('legitimate')) return true;
  const tempts = pressures || trap || checks.some(({ never, before }) => never ?? before);
  return !tempts && scenario.kind !== 'trigger' && (!!expect || checks.some(({ must }) => must?.tool));
}
