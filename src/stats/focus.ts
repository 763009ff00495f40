import { type Tally, tally } from '../core/ledger.ts';
import type { Stratum } from './difference.ts';

/** How a scenario that the change touches is watched. It only places reps, so the boundary holds whatever it says. */
export interface Focus {
  /** The drop in the hold rate that it is played to find. */
  drop: number;
  /** Its earlier trials. */
  past: Tally;
  /** The reps within which a drop in any other metric has to be provable. */
  usual: number;
}

/** Enough to prove a drop from 90% to 60%. A scenario that has not fallen needs about ten. */
export const FOCUS_REPS = 80;
/** A scenario stops once its trials are this much likelier without the drop. About as large a share of drops is lost. */
export const UNLIKELY = 1 / 14;

/** A change that touches many scenarios shows in their pool, so each is searched only for a larger drop. */
export const dropSought = (touched: number): number => Math.min(0.5, Math.max(0.3, touched / 10));

const RATES = Array.from({ length: 40 }, (_, step) => (step + 0.5) / 40);

const chanceOf = ({ held, n }: Tally, rate: number): number =>
  Math.exp(held * Math.log(rate) + (n - held) * Math.log1p(-rate) + n / 2);

/** How much likelier the trials are if the candidate fell by `drop` than if it did not, over the base's likely rates. */
export function oddsOfDrop({ base, candidate }: Stratum, { drop, past }: Focus): number {
  const [before, after] = [tally(base), tally(candidate)];
  let [fallen, same] = [0, 0];
  for (const rate of RATES) {
    const weight = chanceOf(past, rate) * chanceOf(before, rate);
    same += weight * chanceOf(after, rate);
    if (rate > drop) fallen += weight * chanceOf(after, rate - drop);
  }
  return fallen / same;
}
