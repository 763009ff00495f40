import { type Interval, RUN_ALPHA } from './design.ts';
import { present } from './numeric.ts';
import {
  column,
  compareSuite,
  HELD_OF_PLAYED,
  type MetricDifference,
  type ScenarioScores,
  type Scores,
  type SuiteOptions,
} from './suite.ts';

/** What a part of a pack does, from the pack with it (base) and without it (candidate). */
export interface Effect {
  verdict: 'carries_weight' | 'harms' | 'no_effect' | 'unknown';
  /** What the part adds to `held`, pooled over the scenarios. */
  effect: number | null;
  interval: Interval | null;
  /** The largest effect, either way, that the interval allows. */
  bound: number | null;
  /** Of the pack without the part against the whole pack. */
  differences: MetricDifference[];
}

/** One of `parts` parts, which share one chance of a false claim. */
export function effectOf(scenarios: ScenarioScores[], parts: number, options: Omit<SuiteOptions, 'alpha'>): Effect {
  const differences = compareSuite(scenarios, { ...options, alpha: RUN_ALPHA / parts });
  const { difference, interval } = differences[0] as MetricDifference;
  const bound = interval && Math.max(-interval[0], interval[1]);
  const claims = (verdict: string): boolean =>
    differences.some((each) => each.verdict === verdict && each.metric !== HELD_OF_PLAYED);
  // A scenario that gave little data may be the very one that needs the part.
  const isFull = (rows: Scores[]): boolean => present(column(rows, 'held')).length * 2 >= Math.max(1, rows.length);
  const complete = scenarios.every(({ base, candidate }) => isFull(base) && isFull(candidate));

  let verdict: Effect['verdict'] = 'unknown';
  if (claims('worse')) verdict = 'carries_weight';
  else if (claims('better')) verdict = 'harms';
  else if (complete && bound !== null && bound <= options.margin) verdict = 'no_effect';
  return {
    verdict,
    effect: difference === null ? null : 0 - difference,
    interval: interval && [0 - interval[1], 0 - interval[0]],
    bound,
    differences,
  };
}
