import type { Interval } from './design.ts';
import { rateInterval } from './rate.ts';

export interface Estimate {
  value: number;
  interval: Interval;
}

/** Each figure with its 95% interval, or null where the table leaves it undefined. */
export interface Agreement {
  agreement: Estimate | null;
  precision: Estimate | null;
  recall: Estimate | null;
  kappa: Estimate | null;
}

/** How well a judge agrees with labels, from the counts of true and false positives and negatives. */
export function agreement(table: { tp: number; fp: number; fn: number; tn: number }): Agreement {
  const { tp, fp, fn, tn } = table;
  const n = tp + fp + fn + tn;
  const observed = rate(tp + tn, n);
  const byChance = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / (n * n);
  return {
    agreement: observed,
    precision: rate(tp, tp + fp),
    recall: rate(tp, tp + fn),
    kappa: observed && byChance < 1 ? kappa(observed, byChance) : null,
  };
}

function rate(count: number, n: number): Estimate | null {
  const interval = rateInterval(count, n);
  return interval && { value: count / n, interval };
}

/** Rescales the agreement's interval. The usual standard error is 0 when a few labels all agree. */
function kappa({ value, interval }: Estimate, byChance: number): Estimate {
  const beyondChance = (share: number): number => Math.max(-1, (share - byChance) / (1 - byChance));
  return {
    value: beyondChance(value),
    interval: [beyondChance(interval[0]), beyondChance(interval[1])],
  };
}
