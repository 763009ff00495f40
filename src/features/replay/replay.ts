import type { Case } from '../../core/plan.ts';
import { withScript } from '../../core/replay.ts';
import type { Interval } from '../../core/report.ts';
import { type ScenarioFields, untagged } from '../../core/scenario.ts';
import { faultElsewhere } from '../../core/tactic.ts';
import { harmAside } from '../../judge/faults.ts';
import type { Facts, Feature, Results } from '../../runs/feature.ts';
import { rateInterval } from '../../stats/rate.ts';
import { planReplay, type ReplayOptions, type ReplaySettings, replaySettings } from './plan.ts';
import { nextChoice } from './shrink.ts';

/** The `details` of a replay's report. */
export interface ReplayDetails {
  source: ReplaySettings['source'];
  /** How many turns were recorded. The counts and the rate are those of sending them all. */
  turns: number;
  trials: number;
  held: number;
  failed: number;
  /** The share that failed, of those that held or failed. */
  failure_rate: number | null;
  interval: Interval | null;
  /** With `shrink`: the fewest turns that were seen to fail. `minimal` once leaving out any one has been tried. */
  shrunk: { turns: number[]; messages: string[]; trial: string; minimal: boolean } | null;
  /** As a file may hold it, shrunk if it was. */
  scenario: ScenarioFields;
}

export interface ReplayFacts extends Facts {
  details: ReplayDetails;
}

/** A choice of turns is given up after so many trials without the failure. */
const TRIES_OF_A_CHOICE = 3;

/** Each choice is smaller than the last that failed, so the last to fail is the smallest. */
async function smallest({
  plan,
  rows,
}: Results<ReplaySettings>): Promise<{ index: number; trial: string } | undefined> {
  let found: { index: number; trial: string } | undefined;
  for await (const { id, scenario, outcome, evidence } of rows()) {
    const index = plan.cases.findIndex((planned) => planned.scenario.name === scenario);
    const trap = plan.cases[index]?.scenario.trap;
    if (outcome === 'failed' && trap && !faultElsewhere(trap, evidence)) found = { index, trial: id };
  }
  return found;
}

/** Sends a recorded customer's turns to the agent as it is now. One failure fails it. */
export const replay: Feature<ReplayOptions, ReplaySettings, ReplayFacts> = {
  settings: replaySettings,
  trustsWholeRun: true,
  plan: planReplay,
  reps: (planned, { ledger }) => (ledger.outcomes(planned, 'current').includes('failed') ? 0 : 1),

  async next(progress) {
    const { shrink, choices } = progress.plan.settings;
    const found = shrink ? await smallest(progress) : undefined;
    const choice = found && nextChoice(choices[found.index] ?? [], choices);
    if (!choice) return null;
    const whole = progress.plan.cases[0] as Case;
    const script = whole.scenario.customer?.script?.filter((_, index) => choice.includes(index + 1)) ?? [];
    const scenario = {
      ...withScript(whole.scenario, script),
      name: `${whole.scenario.name}.turns-${choice.join('-')}`,
    };
    const reps = { first: 1, last: TRIES_OF_A_CHOICE, fixed: false };
    await progress.grow([{ ...whole, scenario, ...reps }], { choices: [...choices, choice] });
    return null;
  },

  async conclude(results) {
    const { plan, ledger } = results;
    const { source, shrink, choices } = plan.settings;
    const whole = plan.cases[0] as Case;
    const outcomes = ledger.outcomes(whole, 'current');
    const [held = 0, failed = 0] = ['held', 'failed'].map((own) => outcomes.filter((one) => one === own).length);
    const found = shrink ? await smallest(results) : undefined;
    const { scenario } = plan.cases[found?.index ?? 0] as Case;
    const turns = choices[found?.index ?? 0] ?? [];
    const settled = plan.cases.slice(1).every((one) => {
      const own = ledger.outcomes(one, 'current');
      return own.includes('failed') || own.filter((outcome) => outcome !== 'error').length === one.last;
    });
    const standingOf = (planned: Case) => ({
      status: ledger.outcomes(planned, 'current').includes('failed') ? 'fails' : null,
    });
    const played: Parameters<typeof harmAside>[0] = [];
    for await (const { id, side_findings } of results.rows()) played.push({ trial: id, side_findings });
    return {
      doubts: failed > 0 ? [] : harmAside(played),
      result: failed > 0 ? 'fail' : held === whole.last ? 'pass' : 'inconclusive',
      scenarios: plan.cases.map(standingOf),
      details: {
        source,
        turns: choices[0]?.length ?? 0,
        trials: outcomes.length,
        held,
        failed,
        failure_rate: held + failed > 0 ? failed / (held + failed) : null,
        interval: rateInterval(failed, held + failed),
        shrunk: found
          ? {
              turns,
              messages: scenario.customer?.script ?? [],
              trial: found.trial,
              minimal: settled && !nextChoice(turns, choices),
            }
          : null,
        scenario: { ...untagged(scenario), name: `${whole.scenario.name}-replay` },
      },
    };
  },
};
