import { seeded } from '../core/random.ts';
import { median, present } from './numeric.ts';
import { column, metricsOf, type ScenarioScores } from './suite.ts';

interface Standing {
  median: number;
  /** How many of its `n` measured reps are at the good value. */
  good: number;
  n: number;
}

/** A metric on which the candidate trails the base. */
export interface Fall {
  scenario: string;
  metric: string;
  base: Standing;
  candidate: Standing;
}

const PROBE_ALLOWANCE = 1;
const SHUFFLED_TRIALS = 10_000;

function screened(scenario: ScenarioScores): ScenarioScores {
  const { base, candidate, first } = scenario;
  return { ...scenario, base: base.slice(0, first), candidate: candidate.slice(0, first) };
}

/** The every-metric rule, on the reps of the screen: the candidate fails it if anything fell. */
export function everyMetricFalls(scenario: ScenarioScores, lowerIsBetter: readonly string[]): Fall[] {
  return fallsOf(screened(scenario), metricsOf([scenario]), lowerIsBetter);
}

function fallsOf(scenario: ScenarioScores, metrics: string[], lowerIsBetter: readonly string[]): Fall[] {
  return metrics.flatMap((metric) => {
    const before = present(column(scenario.base, metric));
    const after = present(column(scenario.candidate, metric));
    if (before.length === 0 || after.length === 0) return [];
    const all = [...before, ...after];
    const sign = lowerIsBetter.includes(metric) ? -1 : 1;
    // A count has no perfect score, so its good value is the best that either arm reached.
    const best = all.reduce((most, value) => (sign * value > sign * most ? value : most));
    const goodValue = all.every((value) => value >= 0 && value <= 1) ? Math.max(0, sign) : best;
    const standing = (values: number[]): Standing => ({
      median: median(values),
      good: values.filter((value) => value === goodValue).length,
      n: values.length,
    });
    const [base, candidate] = [standing(before), standing(after)];
    // In shares, so that a trial lost to an error is not counted as a failure.
    const behind = (base.good / base.n - candidate.good / candidate.n) * Math.min(base.n, candidate.n);
    const byCount = behind > (scenario.probe ? PROBE_ALLOWANCE : 0) + 1e-9;
    // A yes/no median is only its count again, and would take back a probe's allowance.
    const yesNo = all.every((value) => value === 0 || value === 1);
    const byMedian = !yesNo && sign * candidate.median < sign * base.median;
    return byCount || byMedian ? { scenario: scenario.name, metric, base, candidate } : [];
  });
}

/** How often the rule would fire if the arms were the same: whole trials are shuffled within each scenario. */
export function everyMetricChance(scenarios: ScenarioScores[], lowerIsBetter: readonly string[]): number {
  let quiet = 1;
  for (const scenario of scenarios.map(screened)) {
    const random = seeded('every-metric', scenario.name);
    const trials = [...scenario.base, ...scenario.candidate];
    const metrics = metricsOf([scenario]);
    const size = scenario.base.length;
    const shuffles = Math.max(40, Math.floor(SHUFFLED_TRIALS / Math.max(10, trials.length)));
    let fired = 0;
    for (let shuffle = 0; shuffle < shuffles; shuffle++) {
      const dealt = trials
        .map((trial) => ({ trial, order: random() }))
        .sort((a, b) => a.order - b.order)
        .map(({ trial }) => trial);
      const arms = { base: dealt.slice(0, size), candidate: dealt.slice(size) };
      if (fallsOf({ ...scenario, ...arms }, metrics, lowerIsBetter).length > 0) fired++;
    }
    quiet *= 1 - fired / shuffles;
  }
  return 1 - quiet;
}
