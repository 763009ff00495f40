import type { Tally } from '../core/ledger.ts';
import type { Design, Interval } from './design.ts';
import { present, sum } from './numeric.ts';
import { meetsRate, rateInterval } from './rate.ts';

/** One arm's `held` in one scenario, by rep in planned order: 1, 0, or null for a trial that was left out. */
export interface Holding extends Pick<Design, 'first' | 'last'> {
  values: readonly (number | null)[];
  minHoldRate: number;
  /** The observed rate decides, as it does when the user asks for an exact number of reps. */
  observed: boolean;
}

export interface Hold extends Tally {
  /** With the trials that were left out. */
  played: number;
  status: 'holds' | 'fails' | 'undecided';
  interval: Interval | null;
  /** The fewest more reps that could bring a pass, or 1 while only a failure can still come. 0 when it may stop. */
  more: number;
}

/** An agent this far under the hold rate passes at most `FALSE_PASSES` of its runs. */
const WEAK_BY = 0.2;
const FALSE_PASSES = 0.1;
/** The share of that chance which a run with no miss may spend. Each miss then gets half of what is left. */
const CLEAN_SHARE = 0.8;
const MOST_MISSES = 200;
const MOST_HOLDS = 2000;

const boundaries = new Map<number, number[]>();

/** By the number of misses, the holds that make a pass. It follows every path that the weak agent can take. */
function boundaryFor(minHoldRate: number): number[] {
  const known = boundaries.get(minHoldRate);
  if (known) return known;
  const weak = Math.max(0, minHoldRate - WEAK_BY);
  const needed: number[] = [];
  let left = FALSE_PASSES;
  // By the number of holds: the chance of being there just after this miss, and not having passed.
  let arrivals = [1];
  for (let misses = 0; misses < MOST_MISSES; misses++) {
    const allowed = left * (misses === 0 ? CLEAN_SHARE : 0.5);
    const visits: number[] = [];
    let chance = arrivals[0] ?? 0;
    const passes = (holds: number): boolean =>
      holds >= arrivals.length && chance <= allowed && meetsRate(holds, holds + misses, minHoldRate);
    while (!passes(visits.length) && visits.length < MOST_HOLDS) {
      visits.push(chance);
      chance = chance * weak + (arrivals[visits.length] ?? 0);
    }
    if (visits.length === MOST_HOLDS) break;
    needed.push(visits.length);
    left -= chance;
    arrivals = visits.map((visit) => visit * (1 - weak));
  }
  boundaries.set(minHoldRate, needed);
  return needed;
}

/** The holds that make a pass after so many misses. Where the cap leaves no room for that, every rep must hold. */
export function holdsNeeded(misses: number, minHoldRate: number, last: number): number {
  const needed = boundaryFor(minHoldRate)[misses] ?? Number.POSITIVE_INFINITY;
  return misses === 0 ? Math.min(needed, last) : needed;
}

/**
 * Whether an arm meets its hold rate. A trial that was left out counts against a pass, and never towards a failure.
 * `alpha` is the chance of calling a failure where there is none. Valid after any rep.
 */
export function holdOf({ values, minHoldRate, observed, first, last }: Holding, alpha: number): Hold {
  const [held, n, played] = [sum(present(values)), present(values).length, values.length];
  const unplayed = last - played;
  const intervalOf = (trials: number): Interval | null => rateInterval(held, trials, { alpha, first, last });
  const isLow = (trials: number): boolean => (intervalOf(trials)?.[1] ?? 1) < minHoldRate;
  const interval = intervalOf(n);
  const figures = { held, n, played, interval };
  const meets = n > 0 && meetsRate(held, played, minHoldRate);
  const lacking = observed || minHoldRate === 0 ? 0 : holdsNeeded(played - held, minHoldRate, last) - held;
  if (meets && lacking <= 0) return { status: 'holds', ...figures, more: 0 };
  // With exact reps the observed rate decides, unless those that a budget left unplayed could still lift it.
  const short = observed && first === last && n > 0 && !meetsRate(held + unplayed, n + unplayed, minHoldRate);
  if (short || (interval && interval[1] < minHoldRate)) return { status: 'fails', ...figures, more: 0 };
  const more = lacking <= unplayed ? Math.max(1, lacking) : Number(isLow(n + unplayed));
  return { status: 'undecided', ...figures, more };
}

/** The chance of a pass by rep `last`, for an agent of this true rate. */
export function passChance(rate: number, minHoldRate: number, last: number): number {
  let passed = 0;
  // By the number of misses: the chance of being there with no pass yet.
  let open = [1];
  for (let reps = 1; reps <= last; reps++) {
    open = Array.from({ length: reps + 1 }, (_, misses) => {
      const chance = (open[misses] ?? 0) * rate + (open[misses - 1] ?? 0) * (1 - rate);
      if (reps - misses < holdsNeeded(misses, minHoldRate, last)) return chance;
      passed += chance;
      return 0;
    });
  }
  return passed;
}

/** A run passes only when every scenario does. This many reps let a 90% agent do so in nine runs of ten. */
export function repsToHold(scenarios: number, atLeast: number): number {
  let last = atLeast;
  while (passChance(0.9, 0.8, last) ** scenarios < 0.9) last++;
  return last;
}
