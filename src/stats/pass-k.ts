import { mean } from './numeric.ts';

/**
 * pass^k: the chance that k trials of one task all hold, averaged over the tasks.
 * A task with fewer than k trials is left out; null when that leaves none.
 */
export function passK(tasks: { held: number; n: number }[], k: number): number | null {
  const chances = tasks
    .filter(({ n }) => n >= k && n > 0)
    .map(({ held, n }) => {
      let chance = 1;
      for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, held - drawn) / (n - drawn);
      return chance;
    });
  return chances.length > 0 ? mean(chances) : null;
}
