import { binaryBoundary, EXACT_REPS, normalBoundary } from './boundary.ts';
import { type Design, type Interval, RUN_ALPHA } from './design.ts';
import { bisect, present, sum } from './numeric.ts';
import { type Summary, score, scoreDeviation, summarise, withDrop } from './score.ts';

/** One scenario, by rep in planned order. null is a trial left out: an error, a cut, NA. */
export interface Stratum {
  base: readonly (number | null)[];
  candidate: readonly (number | null)[];
}

export interface Difference {
  /** Candidate less base, in the metric's own units, whichever direction is better. */
  difference: number | null;
  /** null with no data, or too little to bound a count. */
  interval: Interval | null;
  verdict: 'better' | 'worse' | 'no_worse' | 'undecided';
  /** The smallest observed drop that this much data would call worse; null if none would be. */
  detectable: number | null;
  /** When undecided: about how many reps a scenario would settle it, if the rates stay as seen. */
  reps_needed: number | null;
}

const NO_DATA: Difference = {
  difference: null,
  interval: null,
  verdict: 'undecided',
  detectable: null,
  reps_needed: null,
};

/** With fewer reps than this, even the most extreme table is no surprise once its totals are known. */
const FEWEST_EXACT_REPS = 4;

type Measured = [base: number[], candidate: number[]];

function measuredOf(strata: Stratum[]): Measured[] {
  return strata
    .map(({ base, candidate }): Measured => [present(base), present(candidate)])
    .filter((arms) => arms.every((arm) => arm.length > 0));
}

function summariesOf(measured: Measured[], sign: number): Summary[] {
  const oriented = (arm: number[]): number[] => arm.map((value) => sign * value);
  return measured.map(([base, candidate]) => summarise(oriented(base), oriented(candidate)));
}

/** How far the candidate trails, in standard errors. Past `proof`, it is worse. */
export interface Lag {
  behind: number;
  proof: number;
}

/** The test of `compareArms` without its interval, which is most of the work. */
export function lagOf(strata: Stratum[], design: Design, lowerIsBetter = false): Lag {
  const summaries = summariesOf(measuredOf(strata), lowerIsBetter ? -1 : 1);
  if (summaries.length === 0) return { behind: 0, proof: Number.POSITIVE_INFINITY };
  return { behind: -score(summaries, 0), proof: criticalScore(summaries, design) };
}

/**
 * Compares two arms within each scenario, and pools the scenarios by their reps. The interval is
 * every true difference that the test does not reject, and the verdict is read from it.
 */
export function compareArms(
  strata: Stratum[],
  design: Design,
  options: { margin?: number; lowerIsBetter?: boolean } = {},
): Difference {
  const sign = options.lowerIsBetter ? -1 : 1;
  const measured = measuredOf(strata);
  if (measured.length === 0) return { ...NO_DATA };
  const summaries = summariesOf(measured, sign);
  const arms = measured.flat();
  const isRate = arms.every((arm) => arm.every((value) => value >= 0 && value <= 1));
  const largest = arms.flat().reduce((most, value) => Math.max(most, Math.abs(value)), 1);
  const reach = isRate ? 1 : 100 * largest;

  const c = criticalScore(summaries, design);
  const weight = sum(summaries.map((each) => each.weight));
  const gain = sum(summaries.map((each) => each.weight * each.difference)) / weight;
  const [low, high] = [-1, 1].map((side) => {
    const rejects = (shift: number): boolean => -side * score(summaries, shift) > c;
    // The test at 0 picks the half to search, so that the interval cannot contradict it.
    if (rejects(0)) return bisect(gain, 0, (shift) => !rejects(shift));
    if (!rejects(side * reach)) return side * (isRate ? 1 : Number.POSITIVE_INFINITY);
    return bisect(side * Math.max(0, side * gain), side * reach, (shift) => !rejects(shift), 50);
  }) as Interval;
  const bounded = Number.isFinite(high - low);
  const verdict = bounded ? verdictOf([low, high], options.margin) : 'undecided';

  const shows = (drop: number): boolean => {
    const fallen = summaries.map((each) => withDrop(each, drop));
    return -score(fallen, 0) > c;
  };
  const reps = sum(strata.map((each) => Math.max(each.base.length, each.candidate.length)));
  const nearest = Math.max(
    Math.abs(score(summaries, 0)),
    options.margin === undefined ? 0 : score(summaries, -options.margin),
  );
  const canSettle = verdict === 'undecided' && nearest > 1e-6;
  const repsEach = reps / strata.length;
  // Adding 0 turns -0 into 0.
  const interval: Interval = sign > 0 ? [low + 0, high + 0] : [-high + 0, -low + 0];
  return {
    difference: sign * gain + 0,
    interval: bounded ? interval : null,
    verdict,
    detectable: shows(reach) ? bisect(reach, 0, shows) : null,
    reps_needed: canSettle ? Math.ceil(Math.max(repsEach + 1, repsEach * (c / nearest) ** 2)) : null,
  };
}

/** `held` with every trial that was left out counted as not held. */
export function ofPlayed({ base, candidate }: Stratum): Stratum {
  return { base: base.map((value) => value ?? 0), candidate: candidate.map((value) => value ?? 0) };
}

/**
 * Compares `held`. An arm must not gain by making its failures hard to judge, so all but a proven drop must also
 * stand when the trials that were left out count as not held. The interval covers both ways of counting.
 */
export function compareHeld(strata: Stratum[], design: Design, options: { margin?: number } = {}): Difference {
  const plain = compareArms(strata, design, options);
  const whole = strata.every(({ base, candidate }) => !base.includes(null) && !candidate.includes(null));
  if (whole || !plain.interval || plain.verdict === 'worse') return plain;
  const strict = compareArms(strata.map(ofPlayed), design, options);
  const [low, high] = strict.interval ?? plain.interval;
  const interval: Interval = [Math.min(low, plain.interval[0]), Math.max(high, plain.interval[1])];
  const verdict = verdictOf(interval, options.margin);
  return { ...plain, interval, verdict, reps_needed: verdict === 'undecided' ? plain.reps_needed : null };
}

function verdictOf([low, high]: Interval, margin: number | undefined): Difference['verdict'] {
  if (low > 0) return 'better';
  if (high < 0) return 'worse';
  return margin !== undefined && low >= -margin ? 'no_worse' : 'undecided';
}

function criticalScore(summaries: Summary[], { alpha, first, last }: Design): number {
  const [only] = summaries;
  if (summaries.length === 1 && only?.twoValued && only.baseCount === only.candidateCount) {
    const n = only.baseCount;
    const end = first < last ? Math.max(last, n) : n;
    if (n >= FEWEST_EXACT_REPS && end <= EXACT_REPS) {
      const start = Math.max(FEWEST_EXACT_REPS, first < last ? Math.min(first, n) : n);
      // Few tables are possible, so the exact boundary can be lower than a sound interval needs.
      const floor = normalBoundary({ alpha: Math.max(alpha, RUN_ALPHA), first: 1, last: 1 });
      return Math.max(floor, binaryBoundary({ alpha, first: start, last: end }));
    }
  }
  // Pooled, every rep of every scenario is a look, in whatever order the scenarios stop.
  const count = summaries.length;
  const c = normalBoundary({ alpha, first: first * count, last: last * count });
  const deviation = scoreDeviation(summaries, 0);
  if (!summaries.some((each) => each.step > 0)) return c;
  // A score that moves in steps, or is skewed by arms of unequal size, has heavier tails.
  const step = summaries.reduce((most, each) => Math.max(most, each.step), 0);
  const skewness = Math.abs(sum(summaries.map((each) => each.skew))) / deviation ** 3;
  return c + step / 4 / deviation + (skewness * (c * c - 1)) / 6;
}
