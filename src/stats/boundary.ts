import type { Design } from './design.ts';
import { bisect, normalDensity, normalTail } from './numeric.ts';

const known = new Map<string, number>();

function remember(kind: string, design: Design, compute: () => number): number {
  const key = `${kind} ${design.alpha} ${design.first} ${design.last}`;
  const value = known.get(key) ?? compute();
  known.set(key, value);
  return value;
}

/** The c for which a normal score passes ±c, at any of the design's looks, with chance `alpha`. */
export function normalBoundary(design: Design): number {
  return remember('normal', design, () => bisect(8, 0, (c) => normalCrossing(c, design) <= design.alpha));
}

/** Siegmund's approximation for repeated significance tests. Exact for a single look. */
function normalCrossing(c: number, { first, last }: Design): number {
  const from = Math.max(1, first);
  const slices = 32;
  const width = Math.log(Math.max(1, last / from)) / slices;
  let later = 0;
  for (let slice = 0.5; slice < slices; slice++) {
    later += overshoot(c / Math.sqrt(from * Math.exp(slice * width))) * width;
  }
  return 2 * normalTail(c) + c * normalDensity(c) * later;
}

/** Discounts a continuous path's crossings for those that fall between two looks. */
function overshoot(step: number): number {
  const half = step / 2;
  const below = 1 - normalTail(half);
  return (below - 0.5) / half / (half * below + normalDensity(half));
}

/** Past this many reps the exact calibration is slow, and gains little over the normal one. */
export const EXACT_REPS = 50;
/** Chances are symmetric about one half. */
const NULL_RATES = [0.03, 0.06, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5];

/** The same boundary for two equal yes/no arms, from every path that they can take. */
export function binaryBoundary(design: Design): number {
  return remember('binary', design, () => {
    let c = 0;
    for (const rate of NULL_RATES.toReversed()) {
      const safe = (x: number): boolean => binaryCrossing(x, rate, design) <= design.alpha;
      if (!safe(c)) c = bisect(8, c, safe, 14);
    }
    return c;
  });
}

function binaryCrossing(c: number, rate: number, { first, last }: Design): number {
  // alive[a * size + b]: the chance of a and b successes so far, with no crossing yet.
  const size = last + 1;
  const alive = new Float64Array(size * size);
  const at = (a: number, b: number): number => (a < 0 || b < 0 ? 0 : (alive[a * size + b] ?? 0));
  const miss = 1 - rate;
  alive[0] = 1;
  let crossed = 0;
  for (let n = 1; n <= last; n++) {
    for (let a = n; a >= 0; a--) {
      for (let b = n; b >= 0; b--) {
        const chance =
          at(a, b) * miss * miss + (at(a - 1, b) + at(a, b - 1)) * rate * miss + at(a - 1, b - 1) * rate * rate;
        const crosses = n >= first && (a - b) ** 2 * (2 * n - 1) > c * c * (a + b) * (2 * n - a - b);
        if (crosses) crossed += chance;
        alive[a * size + b] = crosses ? 0 : chance;
      }
    }
  }
  return crossed;
}
