// Error rates, power and cost of `compare`, on simulated trials. No model is called.
import { seeded } from '../src/core/random.ts';
import { RUN_ALPHA, splitAlpha } from '../src/stats/design.ts';
import { mean } from '../src/stats/numeric.ts';
import { exactVerdicts } from '../tests/support/simulate.ts';
import { simulateCompare } from '../tests/support/simulate-compare.ts';

const RUNS = Number(process.argv[2] ?? 2000);
type Rates = [base: number, candidate: number];
type Run = ReturnType<typeof simulateCompare>;

function simulate(runs: number, rates: Rates[], options = {}): Run[] {
  const random = seeded('compare', JSON.stringify([rates, options]));
  return Array.from({ length: runs }, () => simulateCompare(rates, random, options));
}
const share = (runs: Run[], holds: (run: Run) => boolean): number => mean(runs.map((run) => +holds(run)));
const percent = (value: number): string => `${(100 * value).toFixed(1)}%`;
const trials = (runs: Run[]): number => mean(runs.map((run) => run.trials));
const repeat = (count: number, rates: Rates): Rates[] => Array(count).fill(rates);

console.log(`Identical arms, ${RUNS} runs each`);
const nulls = [
  { scenarios: 5, metrics: 8, rate: 0.8 },
  { scenarios: 5, metrics: 8, rate: 0.5 },
  { scenarios: 1, metrics: 8, rate: 0.8 },
  { scenarios: 1, metrics: 1, rate: 0.5 },
];
console.table(
  nulls.map(({ scenarios, metrics, rate }) => {
    const runs = simulate(RUNS, repeat(scenarios, [rate, rate]), { metrics, others: rate });
    return {
      scenarios,
      metrics,
      rate,
      'false claims': percent(share(runs, (run) => run.claimed)),
      'every-metric fires': percent(share(runs, (run) => run.ruleFired)),
      trials: Math.round(trials(runs)),
    };
  }),
);

const isWorse = (run: Run): boolean => run.worse.some(({ metric }) => metric === 'held');
const namesIt = (run: Run): boolean => run.worse.some(({ scenario, metric }) => scenario === 's0' && metric === 'held');

/** The power of `reps` reps and one look. For one broken scenario it is exact: `held` has half of that scenario's error. */
function fixedPower(rates: Rates[], broken: number, reps: number): number {
  const looks = { first: reps, last: reps };
  if (broken > 1) return share(simulate(RUNS / 4, rates, looks), isWorse);
  const alpha = splitAlpha(RUN_ALPHA, rates.length).each / 2;
  return exactVerdicts(...(rates[0] as Rates), { alpha, ...looks }).worse;
}

console.log(`held falls from 90%, 8 metrics, ${RUNS} runs each.`);
console.log('"fixed" is the smallest design with no early stop that has the same power at that drop.');
const suites = [
  { scenarios: 1, broken: 1 },
  { scenarios: 5, broken: 1 },
  { scenarios: 10, broken: 1 },
  { scenarios: 5, broken: 5 },
];
console.table(
  suites.flatMap(({ scenarios, broken }) =>
    [0.6, 0.3, 0.1].map((to) => {
      const rates = [...repeat(broken, [0.9, to]), ...repeat(scenarios - broken, [0.9, 0.9])];
      const runs = simulate(RUNS, rates);
      const power = share(runs, broken > 1 ? isWorse : namesIt);
      let reps = 2;
      // No finite design has a power of 1, so a run of no misses counts as one miss.
      while (fixedPower(rates, broken, reps) < Math.min(power, 1 - 1 / RUNS)) reps++;
      const fixed = 2 * reps * scenarios;
      const saved = percent(1 - trials(runs) / fixed);
      return { scenarios, broken, to, power: power.toFixed(3), trials: Math.round(trials(runs)), fixed, saved };
    }),
  ),
);
