import { type Tally, tally } from '../core/ledger.ts';
import { type Design, type Interval, RUN_ALPHA, splitAlpha } from './design.ts';
import { compareArms, type Difference } from './difference.ts';
import { sum } from './numeric.ts';
import { meetsRate, rateInterval } from './rate.ts';

/** Each arm's `held` by rep in planned order: 1, 0, or null for a trial that was left out. */
export interface ProveData {
  red: readonly (number | null)[];
  green: readonly (number | null)[];
  minHoldRate: number;
  first: number;
  last: number;
}

export type ProveStatus = 'not_green' | 'proven' | 'no_red' | 'undecided';

export interface ScenarioProof {
  status: ProveStatus;
  /** The scenario may stop now. */
  decided: boolean;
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
  const { minHoldRate, first, last } = scenario;
  const red = tally(scenario.red);
  const green = tally(scenario.green);
  const comparison = compareArms([{ base: scenario.red, candidate: scenario.green }], {
    alpha: splitAlpha(RUN_ALPHA, scenarioCount).each,
    first,
    last,
  });
  const rateDesign: Design = { alpha: RUN_ALPHA / Math.max(1, scenarioCount), first, last };
  const greenInterval = rateInterval(green.held, green.n, rateDesign);

  let status: ProveStatus = 'undecided';
  if ((greenInterval && greenInterval[1] < minHoldRate) || comparison.verdict === 'worse') {
    status = 'not_green';
  } else if (meetsRate(green.held, green.n, minHoldRate) && comparison.verdict === 'better') {
    status = 'proven';
  } else if (meetsRate(red.held, red.n, minHoldRate)) {
    status = 'no_red';
  }

  const reps = Math.min(scenario.red.length, scenario.green.length);
  const settled = status === 'no_red' ? bothHold(red, green, minHoldRate) : status !== 'undecided';
  return {
    status,
    decided: reps >= last || (reps >= first && settled),
    red: rateInterval(red.held, red.n, rateDesign),
    green: greenInterval,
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
  const comparison = compareArms(
    scenarios.map(({ red, green }) => ({ base: red, candidate: green })),
    {
      alpha: splitAlpha(RUN_ALPHA, scenarios.length).pooled,
      first: fixed ? 1 : Math.min(...scenarios.map(({ first }) => first)),
      last: fixed ? 1 : Math.max(...scenarios.map(({ last }) => last)),
    },
  );
  const greens = scenarios.map(({ green, minHoldRate }) => ({ ...tally(green), minHoldRate }));
  const n = sum(greens.map((green) => green.n));
  const target = sum(greens.map((green) => green.n * green.minHoldRate)) / n;
  const holds = meetsRate(sum(greens.map((green) => green.held)), n, target);
  return {
    scenarios: scenarios.map((scenario) => proveScenario(scenario, scenarios.length)),
    pooled: { proven: holds && comparison.verdict === 'better', comparison },
  };
}
