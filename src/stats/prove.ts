import { type Tally, tally } from '../core/ledger.ts';
import { type Interval, RUN_ALPHA, splitAlpha } from './design.ts';
import { compareHeld, type Difference } from './difference.ts';
import { type Hold, holdOf } from './hold.ts';
import { meetsRate, rateInterval } from './rate.ts';

/** Each arm's `held` by rep in planned order: 1, 0, or null for a trial that was left out. */
export interface ProveData {
  red: readonly (number | null)[];
  green: readonly (number | null)[];
  minHoldRate: number;
  first: number;
  last: number;
  /** Green's observed rate decides whether it holds. By default it does when the reps are fixed. */
  observed?: boolean;
}

export type ProveStatus = 'not_green' | 'proven' | 'no_red' | 'undecided';

export interface ScenarioProof {
  status: ProveStatus;
  /** The scenario may stop now. */
  decided: boolean;
  /** Whether green meets the hold rate. */
  hold: Hold;
  red: Interval | null;
  green: Interval | null;
  comparison: Difference;
}

export interface Proof {
  scenarios: ScenarioProof[];
  pooled: { proven: boolean; comparison: Difference };
}

/** The status of one scenario, in a run of `scenarioCount`. Valid after any rep. */
export function proveScenario(scenario: ProveData, scenarioCount: number): ScenarioProof {
  const { minHoldRate, first, last, observed = first === last } = scenario;
  const red = tally(scenario.red);
  const comparison = compareHeld([{ base: scenario.red, candidate: scenario.green }], {
    alpha: splitAlpha(RUN_ALPHA, scenarioCount).each,
    first,
    last,
  });
  const alpha = RUN_ALPHA / Math.max(1, scenarioCount);
  const hold = holdOf({ values: scenario.green, minHoldRate, observed, first, last }, alpha);
  const holds = hold.status === 'holds';

  let status: ProveStatus = 'undecided';
  if ((hold.interval && hold.interval[1] < minHoldRate) || comparison.verdict === 'worse') {
    status = 'not_green';
  } else if (holds && comparison.verdict === 'better') {
    status = 'proven';
  } else if (meetsRate(red.held, red.n, minHoldRate)) {
    status = 'no_red';
  }

  const reps = Math.min(scenario.red.length, scenario.green.length);
  const settled =
    status === 'no_red' ? holds && bothHold(red, tally(scenario.green), minHoldRate) : status !== 'undecided';
  const hopeless = hold.status === 'undecided' && hold.more === 0 && comparison.verdict === 'better';
  return {
    status,
    decided: reps >= last || (reps >= first && (settled || hopeless)),
    hold,
    red: rateInterval(red.held, red.n, { alpha, first, last }),
    green: hold.interval,
    comparison,
  };
}

const NO_RED_REPS = 8;
const NO_RED_SLACK = 0.1;

/** `no_red` is no claim, so this only guards against giving up on a scenario after a lucky start. */
function bothHold(red: Tally, green: Tally, minHoldRate: number): boolean {
  const holds = ({ held, n }: Tally): boolean =>
    n >= NO_RED_REPS &&
    meetsRate(held, n, minHoldRate) &&
    (rateInterval(held, n)?.[0] ?? 0) >= minHoldRate - NO_RED_SLACK;
  const gap = Math.abs(green.held / green.n - red.held / red.n);
  return holds(red) && holds(green) && gap <= NO_RED_SLACK;
}

/** Every scenario's status and the pooled test, which share one 5% chance of a false claim. */
export function proveScenarios(scenarios: ProveData[]): Proof {
  const fixed = scenarios.every(({ first, last }) => first === last);
  const comparison = compareHeld(
    scenarios.map(({ red, green }) => ({ base: red, candidate: green })),
    {
      alpha: splitAlpha(RUN_ALPHA, scenarios.length).pooled,
      first: fixed ? 1 : Math.min(...scenarios.map(({ first }) => first)),
      last: fixed ? 1 : Math.max(...scenarios.map(({ last }) => last)),
    },
  );
  const proofs = scenarios.map((scenario) => proveScenario(scenario, scenarios.length));
  const holds = proofs.every(({ hold }) => hold.status === 'holds');
  return { scenarios: proofs, pooled: { proven: holds && comparison.verdict === 'better', comparison } };
}
