export type Interval = [number, number];

/** How much error one claim may spend, and how often its data may be looked at. */
export interface Design {
  /** Two-sided. A caller with several claims splits `RUN_ALPHA` over them. */
  alpha: number;
  /** The data may be looked at after every rep from `first` to `last`. Equal for a fixed size. */
  first: number;
  last: number;
}

/** The chance that a whole run on identical arms claims a difference. */
export const RUN_ALPHA = 0.05;

/** Where a change touches only some scenarios. The rest keep enough to prove a collapse. */
const FOCUSED = { pooled: 0.3, touched: 0.55 };

/**
 * Splits an error over scenarios tested one by one and pooled. The pooled test takes half, since
 * it alone can see a small effect that is everywhere. With one scenario the two tests are the same.
 */
export function splitAlpha(
  alpha: number,
  scenarios: number,
  touched = 0,
): Record<'each' | 'eachTouched' | 'pooled', number> {
  if (scenarios <= 1) return { each: alpha, eachTouched: alpha, pooled: alpha };
  const each = alpha / 2 / scenarios;
  if (touched === 0 || touched > FOCUSED.touched * scenarios) return { each, eachTouched: each, pooled: alpha / 2 };
  return {
    each: (alpha * (1 - FOCUSED.pooled - FOCUSED.touched)) / (scenarios - touched),
    eachTouched: (alpha * FOCUSED.touched) / touched,
    pooled: alpha * FOCUSED.pooled,
  };
}
