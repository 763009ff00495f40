import { confirmation, isWidespread } from '../../src/stats/confirm.ts';
import { everyMetricFalls } from '../../src/stats/every-metric.ts';
import { compareSuite, type ScenarioScores } from '../../src/stats/suite.ts';

const options = { alpha: 0.05, margin: 0.1, lowerIsBetter: [] };

/**
 * One run of `compare`, screened and then confirmed. Each scenario is its true base and candidate rates of `held`.
 * Its other metrics are independent of `held`, and pass at `others` in both arms.
 */
export function simulateCompare(
  rates: [base: number, candidate: number][],
  random: () => number,
  { metrics = 8, others = 0.8, first = 5, last = 20 } = {},
) {
  const trial = (rate: number) =>
    Object.fromEntries(
      Array.from({ length: metrics }, (_, i) =>
        i === 0 ? ['held', +(random() < rate)] : [`m${i}`, +(random() < others)],
      ),
    );
  const scenarios = rates.map(
    (_, index): ScenarioScores => ({ name: `s${index}`, probe: false, base: [], candidate: [], first, last }),
  );
  for (let rep = 1, open = scenarios; rep <= last && open.length > 0; rep++) {
    for (const scenario of open) {
      const [base, candidate] = rates[scenarios.indexOf(scenario)];
      scenario.base.push(trial(base));
      scenario.candidate.push(trial(candidate));
    }
    if (rep < first || rep === last) continue;
    open = open.filter((scenario) => confirmation(scenario, rates.length, options) === 'open');
    if (open.length > 0 && isWidespread(scenarios, options)) break;
  }
  const comparisons = compareSuite(scenarios, options);
  return {
    worse: comparisons.filter(({ verdict }) => verdict === 'worse'),
    claimed: comparisons.some(({ verdict }) => verdict === 'worse' || verdict === 'better'),
    ruleFired: scenarios.some((scenario) => everyMetricFalls(scenario, []).length > 0),
    trials: scenarios.reduce((total, { base }) => total + 2 * base.length, 0),
  };
}
