import { describe, expect, test } from 'vitest';
import { seeded } from '../../src/core/random.ts';
import { compareArms } from '../../src/stats/difference.ts';
import { proveScenario, proveScenarios } from '../../src/stats/prove.ts';
import { exactVerdicts, ones, share, simulateProve } from '../support/simulate.ts';

const design = { alpha: 0.05, first: 3, last: 20 };
const scenario = (red, green, n) => ({
  red: ones(red, n),
  green: ones(green, n),
  minHoldRate: 0.8,
  ...design,
});

test.each([
  ['green lies below the hold rate', 0, 0, 6, 'not_green', true],
  ['green is worse than red', 19, 12, 19, 'not_green', true],
  ['green holds and is better', 0, 6, 6, 'proven', true],
  ['green is better but under the hold rate', 0, 7, 10, 'undecided', false],
  ['both hold after a few reps', 4, 4, 4, 'no_red', false],
  ['both hold for long enough', 10, 10, 10, 'no_red', true],
  ['red holds while green may be failing', 10, 7, 10, 'no_red', false],
  ['two reps', 0, 2, 2, 'undecided', false],
])('%s', (_, red, green, n, status, decided) => {
  expect(proveScenario(scenario(red, green, n), 1)).toMatchObject({ status, decided });
});

test('scenarios that prove nothing alone can prove the skill together, if green holds', () => {
  const proof = proveScenarios(Array(8).fill(scenario(2, 5, 5)));
  expect(proof.scenarios.map(({ status }) => status)).toEqual(Array(8).fill('undecided'));
  expect(proof.pooled.proven).toBe(true);
  expect(proveScenarios(Array(8).fill(scenario(0, 3, 5))).pooled).toMatchObject({
    proven: false,
    comparison: { verdict: 'better' },
  });
});

test('a sure effect stops early, even among ten scenarios', () => {
  const run = simulateProve(Array(10).fill([0, 1]), seeded('sure'));
  expect(run.scenarios.every(({ status }) => status === 'proven')).toBe(true);
  expect(run.reps).toBeLessThanOrEqual(7);
});

describe('identical arms are called better or worse at most 5% of the time', () => {
  test('exactly, when stopped at the first claim', () => {
    for (let rate = 0.02; rate < 0.51; rate += 0.02) {
      const { better, worse } = exactVerdicts(rate, rate, design);
      expect(better + worse).toBeLessThanOrEqual(0.05);
    }
  });

  test.each([
    [1, 1000, {}],
    [1, 600, { ahead: 4, lost: 0.2 }],
    [10, 200, {}],
  ])('in prove, with %i scenarios (%i runs, %o)', { timeout: 60_000 }, (count, runs, options) => {
    const random = seeded('identical', count);
    const rates = Array(count).fill([0.7, 0.7]);
    expect(share(runs, () => simulateProve(rates, random, options).claimed)).toBeLessThan(0.05);
  });

  test('on skewed counts in arms of unequal size', () => {
    const random = seeded('counts');
    const arm = (n) => Array.from({ length: n }, () => Math.floor(random() ** -0.7));
    const claims = () =>
      compareArms([{ base: arm(20), candidate: arm(4) }], { alpha: 0.05, first: 1, last: 1 }).verdict !== 'undecided';
    expect(share(2000, claims)).toBeLessThan(0.05);
  });
});

test('power is at least 0.9 for 20% against 80%, and 10% against 90% takes at most 11 reps', () => {
  const random = seeded('power');
  const better = () => simulateProve([[0.2, 0.8]], random).pooled.comparison.verdict === 'better';
  expect(share(500, better)).toBeGreaterThanOrEqual(0.9);
  const reps = Array.from({ length: 500 }, () => simulateProve([[0.1, 0.9]], random).reps);
  expect(reps.reduce((a, b) => a + b) / reps.length).toBeLessThanOrEqual(11);
});

test('a green arm of 60% is proven in at most a tenth of runs, and one of 90% in nine tenths', () => {
  const random = seeded('green');
  const proven = (green) => share(1500, () => simulateProve([[0, green]], random).scenarios[0].status === 'proven');
  expect(proven(0.6)).toBeLessThan(0.11);
  expect(proven(0.9)).toBeGreaterThan(0.89);
});
