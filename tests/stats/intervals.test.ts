import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { agreement } from '../../src/stats/agreement.ts';
import { normalBoundary } from '../../src/stats/boundary.ts';
import { compareArms } from '../../src/stats/difference.ts';
import { passK } from '../../src/stats/pass-k.ts';
import { rateInterval } from '../../src/stats/rate.ts';
import { ones } from '../support/simulate.ts';
import reference from './reference.json';

const fixed = { alpha: 0.05, first: 1, last: 1 };
const near = (values, digits) => values.map((value) => expect.closeTo(value, digits));
const arms = (a, b, n) => ({ base: ones(a, n), candidate: ones(b, n) });

describe('against SciPy', () => {
  test.each(reference.rates)('the rate $k/$n', ({ k, n, wilson, exact_99 }) => {
    expect(rateInterval(k, n)).toEqual(near(wilson, 9));
    expect(rateInterval(k, n, { alpha: 0.01, first: n, last: n })).toEqual(near(exact_99, 8));
  });

  // Past the exact calibration, the boundary carries a small correction for continuity.
  test.each(reference.differences)('the difference $a against $b of $n', (each) => {
    const { interval } = compareArms([arms(each.a, each.b, each.n)], fixed);
    expect(interval).toEqual(near(each.interval, 2));
  });

  test.each(reference.counts)("counts come close to Student's interval", (each) => {
    const { interval } = compareArms([each], fixed);
    expect(interval).toEqual(near(each.interval, 1));
  });
});

test("the normal boundary gives Pocock's constants", () => {
  for (const [last, pocock] of [
    [1, 1.96],
    [5, 2.413],
    [20, 2.672],
  ]) {
    expect(normalBoundary({ alpha: 0.05, first: 1, last })).toBeCloseTo(pocock, 1);
  }
});

describe('a rate', () => {
  test('has no interval without data', () => expect(rateInterval(0, 0)).toBeNull());

  test('0 of 5 is below 0.8, even among ten scenarios', () => {
    expect(rateInterval(0, 5, { alpha: 0.005, first: 5, last: 20 })[1]).toBeLessThan(0.8);
  });

  test.each([
    { alpha: 0.05, first: 5, last: 20 },
    { alpha: 0.005, first: 3, last: 20 },
    { alpha: 0.05, first: 10, last: 20 },
  ])('is wrongly put below its true value at most alpha/2 of the time: %o', (design) => {
    const uppers = Array.from({ length: design.last + 1 }, (_, n) =>
      Array.from({ length: n + 1 }, (_, k) => rateInterval(k, n, design)?.[1]),
    );
    for (let rate = 0.3; rate < 1; rate += 0.005) {
      let alive = [1];
      for (let n = 1; n <= design.last; n++) {
        alive = uppers[n].map((upper, k) =>
          n >= design.first && upper < rate ? 0 : (alive[k] ?? 0) * (1 - rate) + (alive[k - 1] ?? 0) * rate,
        );
      }
      expect(1 - alive.reduce((a, b) => a + b)).toBeLessThanOrEqual(design.alpha / 2);
    }
  });
});

describe('a difference', () => {
  test('three reps prove nothing, and five can', () => {
    expect(compareArms([arms(0, 2, 2)], fixed).verdict).toBe('undecided');
    expect(compareArms([arms(0, 3, 3)], fixed).verdict).toBe('undecided');
    expect(compareArms([arms(0, 5, 5)], fixed).verdict).toBe('better');
    expect(compareArms([arms(5, 0, 5)], fixed).verdict).toBe('worse');
  });

  test('perfect arms are no_worse only with enough data, and say how much that is', () => {
    const perfect = (reps) => compareArms(Array(4).fill(arms(reps, reps, reps)), fixed, { margin: 0.1 });
    const early = perfect(5);
    expect(early.verdict).toBe('undecided');
    expect(early.detectable).toBeGreaterThan(0.1);
    expect(perfect(early.reps_needed).verdict).toBe('no_worse');
    expect(perfect(early.reps_needed - 2).verdict).toBe('undecided');
    expect(compareArms([arms(500, 500, 500)], fixed).verdict).toBe('undecided');
  });

  test('the detectable drop is the smallest that is called worse', () => {
    const drop = Math.ceil(compareArms([arms(20, 20, 20)], fixed).detectable * 20);
    expect(compareArms([arms(20, 20 - drop, 20)], fixed).verdict).toBe('worse');
    expect(compareArms([arms(20, 21 - drop, 20)], fixed).verdict).toBe('undecided');
  });

  test('is taken within scenarios, so trials lost from a hard one are no gain', () => {
    const hard = { base: ones(0, 20), candidate: [0, ...Array(19).fill(null)] };
    expect(compareArms([hard, arms(20, 20, 20)], fixed)).toMatchObject({
      difference: 0,
      verdict: 'undecided',
    });
  });

  test('is null when an arm has no data', () => {
    expect(compareArms([{ base: [1, 1], candidate: [null, null] }], fixed)).toMatchObject({
      difference: null,
      interval: null,
      verdict: 'undecided',
    });
  });

  test('a rise is worse where lower is better', () => {
    const counts = [{ base: [3, 4, 5, 3, 9], candidate: [10, 12, 11, 14, 13] }];
    expect(compareArms(counts, fixed).verdict).toBe('better');
    expect(compareArms(counts, fixed, { lowerIsBetter: true })).toMatchObject({
      verdict: 'worse',
      difference: expect.closeTo(7.2),
    });
  });

  test('the verdict always agrees with the interval, which holds the difference', () => {
    const value = fc.constantFrom([0, 1], [0, 0.1, 0.25, 1], [0, 1, 2, 7, 900], [0.1], [-3, 5]);
    const strata = value.chain((values) => {
      const arm = fc.array(fc.constantFrom(null, ...values), { maxLength: 12 });
      return fc.array(fc.record({ base: arm, candidate: arm }), { maxLength: 4 });
    });
    const agrees = (data, last, lowerIsBetter) => {
      const result = compareArms(data, { alpha: 0.05, first: 1, last }, { lowerIsBetter });
      if (!result.interval) return result.verdict === 'undecided';
      const [low, high] = result.interval;
      const [up, down] = lowerIsBetter ? ['worse', 'better'] : ['better', 'worse'];
      expect(result.verdict).toBe(low > 0 ? up : high < 0 ? down : 'undecided');
      return low - 1e-9 <= result.difference && result.difference <= high + 1e-9;
    };
    fc.assert(fc.property(strata, fc.constantFrom(1, 20, 100_000), fc.boolean(), agrees), {
      seed: 1,
      numRuns: 2000,
    });
  });
});

test('pass^k is the chance that k trials of a task all hold', () => {
  const tasks = [
    { held: 2, n: 4 },
    { held: 4, n: 4 },
  ];
  expect([1, 2, 3].map((k) => passK(tasks, k))).toEqual(near([0.75, 7 / 12, 0.5], 9));
  expect(passK(tasks, 5)).toBeNull();
});

test('agreement gives each figure, or null where it is undefined', () => {
  const figures = agreement({ tp: 20, fp: 5, fn: 10, tn: 15 });
  expect(Object.values(figures).map(({ value }) => value)).toEqual(near([0.7, 0.8, 2 / 3, 0.4], 9));
  expect(agreement({ tp: 2, fp: 0, fn: 0, tn: 2 }).kappa.interval[0]).toBeLessThan(0.1);
  expect(agreement({ tp: 0, fp: 0, fn: 0, tn: 9 })).toMatchObject({
    precision: null,
    recall: null,
    kappa: null,
  });
});
