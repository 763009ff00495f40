import { normalBoundary } from './boundary.ts';
import type { Design, Interval } from './design.ts';
import { bisect, normalTail } from './numeric.ts';

const Z_95 = 1.959963984540054;

/**
 * An interval for a rate, or null with no data. Without a design it is Wilson's 95% interval, for
 * display. With one it can carry a verdict: it rests on binomial tails, and holds over all looks.
 */
export function rateInterval(successes: number, n: number, design?: Design): Interval | null {
  if (n === 0) return null;
  const upper = (count: number): number => {
    if (count >= n) return 1;
    return design ? binomialUpper(count, n, design) : wilsonUpper(count, n);
  };
  return [1 - upper(n - successes), upper(successes)];
}

/** Whether an observed rate meets a target, where 0.7 + 0.1 counts as 0.8. */
export function meetsRate(successes: number, n: number, target: number): boolean {
  return n > 0 && successes / n >= target - 1e-9;
}

function wilsonUpper(count: number, n: number): number {
  const spread = Z_95 * Math.sqrt((count * (n - count)) / n + Z_95 ** 2 / 4);
  return (count + Z_95 ** 2 / 2 + spread) / (n + Z_95 ** 2);
}

function binomialUpper(count: number, n: number, design: Design): number {
  const level = normalTail(normalBoundary(design));
  // One look is Clopper-Pearson. Over many looks its slack adds up, so the observed count is
  // given less than its full weight.
  const ownWeight = design.last >= 2 * design.first ? 0.85 : 1;
  let logChoose = 0;
  for (let i = 1; i <= count; i++) logChoose += Math.log((n - count + i) / i);
  return bisect(1, count / n, (rate) => {
    let term = Math.exp(logChoose + count * Math.log(rate) + (n - count) * Math.log1p(-rate));
    let tail = term * ownWeight;
    for (let k = count; k > 0 && term > tail * 1e-14; k--) {
      term *= (k * (1 - rate)) / ((n - k + 1) * rate);
      tail += term;
    }
    return tail <= level;
  });
}
