import { type Ask, needsRep } from '../../src/stats/confirm.ts';
import { lagOf } from '../../src/stats/difference.ts';
import { everyMetricFalls } from '../../src/stats/every-metric.ts';
import { type ScenarioScores, suiteClaims } from '../../src/stats/suite.ts';

export const simulateTrial = (rate: number, random: () => number, { metrics = 8, others = 0.8 } = {}) =>
  Object.fromEntries(
    Array.from({ length: metrics }, (_, i) =>
      i === 0 ? ['held', +(random() < rate)] : [`m${i}`, +(random() < others)],
    ),
  );

/**
 * One run of `compare`, screened and then confirmed. Each scenario is its true base and candidate rates of `held`.
 * Its other metrics are independent of `held`, and pass at `others` in both arms. `cases` gives each scenario reps and a
 * focus of its own, and `stored` the base's trials that need not be played.
 */
export function simulateCompare(
  rates: [base: number, candidate: number][],
  random: () => number,
  { metrics = 8, others = 0.8, first = 5, last = 20, cases = [], stored = [] } = {},
) {
  const options = { alpha: 0.05, margin: 0.1, lowerIsBetter: [], touched: cases.filter(({ focus }) => focus).length };
  const trial = (rate: number) => simulateTrial(rate, random, { metrics, others });
  const scenarios = rates.map(
    (_, index): ScenarioScores => ({
      name: `s${index}`,
      probe: false,
      base: [],
      candidate: [],
      first,
      last,
      ...cases[index],
    }),
  );
  for (let rep = 1, open = scenarios; open.length > 0; rep++) {
    for (const scenario of open) {
      const index = scenarios.indexOf(scenario);
      const [base, candidate] = rates[index];
      scenario.base.push(stored[index]?.[rep - 1] ?? trial(base));
      scenario.candidate.push(trial(candidate));
    }
    const answers = new Map<string, boolean>();
    const ask: Ask = (question, holds) =>
      answers.get(question) ?? answers.set(question, holds(scenarios)).get(question);
    open = scenarios
      .filter((own) => rep < own.last)
      .filter((own) => rep < own.first || needsRep(own, rates.length, options, ask));
  }
  // The tests of `compareSuite`, without the intervals that take most of its time.
  const lags = suiteClaims(scenarios, options.alpha).map((claim) => ({
    ...claim,
    ...lagOf(claim.strata, claim.design),
  }));
  return {
    worse: lags.filter(({ behind, proof }) => behind > proof).map(({ scenario, metric }) => ({ scenario, metric })),
    claimed: lags.some(({ behind, proof }) => Math.abs(behind) > proof),
    ruleFired: scenarios.some((scenario) => everyMetricFalls(scenario, []).length > 0),
    trials: scenarios.reduce(
      (total, { base }, at) => total + 2 * base.length - Math.min(base.length, stored[at]?.length ?? 0),
      0,
    ),
    scenarios,
  };
}
