// Error rates, power and cost of `compare`, on simulated trials. No model is called.
import { seeded } from '../src/core/random.ts';
import { mean } from '../src/stats/numeric.ts';
import { simulateCompare } from '../tests/support/simulate-compare.ts';

const RUNS = Number(process.argv[2] ?? 2000);
const FEWER = Math.ceil(RUNS / 4);
type Rates = [base: number, candidate: number];
type Run = ReturnType<typeof simulateCompare>;

function simulate(runs: number, rates: Rates[], options = {}): Run[] {
  const random = seeded('compare', JSON.stringify([rates, options]));
  return Array.from({ length: runs }, () => simulateCompare(rates, random, options));
}
const share = (runs: Run[], holds: (run: Run) => boolean): number => mean(runs.map((run) => +holds(run)));
const percent = (value: number): string => `${(100 * value).toFixed(1)}%`;
const trials = (runs: Run[]): number => Math.round(mean(runs.map((run) => run.trials)));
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
      trials: trials(runs),
    };
  }),
);

const isWorse = (run: Run): boolean => run.worse.some(({ metric }) => metric === 'held');
const namesIt = (run: Run): boolean => run.worse.some(({ scenario, metric }) => scenario === 's0' && metric === 'held');
const suites = [
  { scenarios: 1, broken: 1, found: namesIt },
  { scenarios: 5, broken: 1, found: namesIt },
  { scenarios: 10, broken: 1, found: namesIt },
  { scenarios: 5, broken: 5, found: isWorse },
];

console.log(`held falls from 90%, 8 metrics, ${FEWER} runs each.`);
console.log('"fixed" is the smallest design with no early stop that has the same power at that drop.');
console.table(
  suites.flatMap(({ scenarios, broken, found }) =>
    [0.6, 0.3, 0.1].map((to) => {
      const rates = [...repeat(broken, [0.9, to]), ...repeat(scenarios - broken, [0.9, 0.9])];
      const runs = simulate(FEWER, rates);
      const power = share(runs, found);
      const powerAt = (reps: number): number => share(simulate(FEWER, rates, { first: reps, last: reps }), found);
      let [low, high] = [1, 24];
      while (high - low > 1) {
        const middle = Math.floor((low + high) / 2);
        if (powerAt(middle) >= power) high = middle;
        else low = middle;
      }
      const fixed = 2 * high * scenarios;
      const saved = percent(1 - trials(runs) / fixed);
      return { scenarios, broken, to, power: power.toFixed(2), trials: trials(runs), fixed, saved };
    }),
  ),
);
