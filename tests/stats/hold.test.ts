import { expect, test } from 'vitest';
import { holdOf, holdsNeeded, passChance, repsToHold } from '../../src/stats/hold.ts';
import { ones } from '../support/simulate.ts';

const hold = (values, more = {}) =>
  holdOf({ values, minHoldRate: 0.8, observed: false, first: 5, last: 20, ...more }, 0.05);

/** Follows every path of a run through `holdOf` itself. */
function exactPasses(rate) {
  let [open, passed] = [[1], 0];
  for (let n = 1; n <= 20; n++) {
    open = Array.from({ length: n + 1 }, (_, held) => {
      const chance = (open[held] ?? 0) * (1 - rate) + (open[held - 1] ?? 0) * rate;
      const { status, more } = hold(ones(held, n));
      if (n < 5 || more > 0) return chance;
      if (status === 'holds') passed += chance;
      return 0;
    });
  }
  return passed;
}

test('at the default settings a 60% agent passes at most a tenth of runs, and a 90% agent nine tenths', () => {
  expect(exactPasses(0.6)).toBeLessThanOrEqual(0.1);
  expect(exactPasses(0.9)).toBeGreaterThanOrEqual(0.9);
  expect([0, 1, 2, 3].map((misses) => holdsNeeded(misses, 0.8, 20))).toEqual([5, 11, 14, 17]);
});

test.each([2, 5, 10, 85])('the same is true of a whole run of %i scenarios', (scenarios) => {
  const cap = repsToHold(scenarios, 20);
  expect(passChance(0.6, 0.8, cap)).toBeLessThanOrEqual(0.1);
  expect(passChance(0.9, 0.8, cap) ** scenarios).toBeGreaterThanOrEqual(0.9);
});

test.each([0.3, 0.5, 0.9, 0.95, 1])('at a bar of %d, an agent 20 points under it passes at most a tenth', (bar) => {
  expect(passChance(bar - 0.2, bar, 100)).toBeLessThanOrEqual(0.1);
  expect(hold(ones(20, 20), { minHoldRate: bar }).status).toBe('holds');
});

test('a trial that was left out counts against a pass, and never towards a failure', () => {
  const exact = { observed: true, first: 10, last: 10 };
  expect(hold([...ones(8, 8), null, null], exact).status).toBe('holds');
  expect(hold([...ones(7, 7), null, null, null], exact).status).toBe('undecided');
  expect(hold([...ones(5, 5), null]).status).toBe('undecided');
  expect(hold(Array(20).fill(null)).status).toBe('undecided');
});

test('it asks for no rep that could not change the verdict', () => {
  expect(hold(ones(10, 11))).toMatchObject({ status: 'undecided', more: 1 });
  expect(hold(ones(14, 18))).toMatchObject({ status: 'undecided', more: 0 });
});
