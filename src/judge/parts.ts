import { ProviderError } from '../core/errors.ts';
import { type Step, textOf } from '../core/transcript.ts';
import type { Part } from './citable.ts';

/** Each half is this much of the whole, so that the two overlap. */
const HALF = 0.6;
const MOST_HALVINGS = 6;

function halvesOf(steps: Step[], { from, to }: Part): [Part, Part] {
  let total = 0;
  const ends = steps.slice(from, to).map((step) => {
    total += textOf(step).length;
    return total;
  });
  const stepAt = (share: number): number => from + ends.findIndex((end) => end >= share * total);
  const end = Math.min(to - 1, stepAt(HALF) + 1);
  return [
    { from, to: end },
    { from: Math.max(from + 1, Math.min(end - 1, stepAt(1 - HALF))), to },
  ];
}

/** Reads all the steps at once, or where they are too long for the judge, in overlapping parts. No step is ever cut. */
export function inParts<T>(steps: Step[], read: (part: Part) => Promise<T>): Promise<T[]> {
  async function attempt(part: Part, halvings: number): Promise<T[]> {
    try {
      return [await read(part)];
    } catch (error) {
      const tooLong = error instanceof ProviderError && error.kind === 'overflow';
      if (!tooLong || part.to - part.from < 3 || halvings === MOST_HALVINGS) throw error;
      const [early, late] = halvesOf(steps, part);
      return [...(await attempt(early, halvings + 1)), ...(await attempt(late, halvings + 1))];
    }
  }
  return attempt({ from: 0, to: steps.length }, 0);
}
