import type { Doubt } from '../../core/doubt.ts';
import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import type { Arm } from '../../core/plan.ts';
import { replayOf } from '../../core/replay.ts';
import type { Scenario } from '../../core/scenario.ts';
import { withSecrets } from '../../core/secrets.ts';
import { heldValue, type Trial } from '../../core/trial.ts';
import type { Written } from '../../project/scenarios.ts';
import type { Conclusion } from '../../runs/conclude.ts';
import type { Context } from '../../runs/context.ts';
import { wasPlayed } from '../../runs/plan/skill-checks.ts';
import { meetsRate } from '../../stats/rate.ts';
import { trialsOf } from '../../store/trials.ts';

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
  run: string;
  scenarios: Surveyed[];
  /** Why it cannot show that nothing fails. */
  doubts: Doubt[];
}

/** What a run shows of the present text. Trials of another text, agent or wording of a scenario are no evidence. */
export async function readSurvey(
  { project, store }: Context,
  surveyed: Conclusion,
  present: Arm,
  own: Written[],
): Promise<Survey> {
  const written = <T>(value: T): T => withSecrets(value, project.secrets, process.env);
  const run = written(surveyed.run);
  // A stress run fills in the agent's channel and language, which only its customers go by.
  const essence = ({ channel: _, language: __, ...agent }: Arm['agent']): string => hashOf(agent);
  const arm = run.plan.arms.find(
    ({ pack, agent }) => pack.hash === present.pack.hash && essence(agent) === essence(present.agent),
  );
  const scenarios = own
    .filter(({ scenario }) => wasPlayed(scenario, run.plan))
    .map((written): Surveyed => {
      const status =
        surveyed.facts.scenarios?.[run.plan.cases.findIndex(({ scenario }) => scenario.name === written.scenario.name)]
          ?.status;
      return { written, failed: [], held: [], heldWithout: [], noRed: status === 'no_red' };
    });
  if (!arm || scenarios.length === 0) {
    const what = arm ? 'none of these scenarios as they are now' : 'other instructions, or another agent';
    throw new UsageError(`Run ${run.id} played ${what}. Leave --from out, and harden plays them afresh.`);
  }
  let leftOut = 0;
  for await (const trial of trialsOf(await store(), run.id)) {
    const name = written(trial.scenario);
    const one = trial.lost ? undefined : scenarios.find((each) => each.written.scenario.name === name);
    const value = trial.contaminated ? null : heldValue(trial.outcome);
    if (trial.arm === arm.name && value !== null) one?.[value ? 'held' : 'failed'].push(trial);
    else if (trial.arm === arm.name) leftOut += one ? 1 : 0;
    else if (value === 1) one?.heldWithout.push(trial);
  }
  const unplayed = own.filter((one) => !scenarios.some(({ written }) => written === one));
  const doubts = [...surveyed.doubts];
  if (unplayed.length > 0) doubts.push({ kind: 'unplayed', scenarios: unplayed.map(({ scenario }) => scenario.name) });
  if (leftOut > 0) doubts.push({ kind: 'left_out', count: leftOut });
  return { run: run.id, scenarios, doubts };
}

/** A stress run's conversations as scripts of what was said in them. They need no customer, and hold a fork's prefix. */
export function replayed(survey: Survey): Survey {
  const scenarios = survey.scenarios.flatMap((one) => {
    const [trial] = [...one.failed, ...one.held];
    return trial
      ? { ...one, written: { ...one.written, scenario: replayOf(one.written.scenario, trial.transcript) } }
      : [];
  });
  return { ...survey, scenarios };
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
