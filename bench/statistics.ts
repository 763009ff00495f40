// Error rates, power and coverage of the statistics, on simulated trials. No model is called.
import { seeded } from '../src/core/random.ts';
import { compareArms } from '../src/stats/difference.ts';
import { holdOf, passChance, repsToHold } from '../src/stats/hold.ts';
import { mean } from '../src/stats/numeric.ts';
import { exactVerdicts, ones, share, simulateProve } from '../tests/support/simulate.ts';

const RUNS = Number(process.argv[2] ?? 2000);
const random = seeded('statistics');
const percent = (value: number) => `${(100 * value).toFixed(1)}%`;
const design = { alpha: 0.05, first: 3, last: 20 };

console.log('test, one scenario at the default settings (exact, over every path)');
console.table(
  [0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99, 1].map((rate) => {
    const ended = { holds: 0, fails: 0, undecided: 0 };
    let reps = 0;
    // By the number of holds: the chance of being there, and still going.
    let open = [1];
    for (let n = 1; n <= 20; n++) {
      open = Array.from({ length: n + 1 }, (_, held) => {
        const chance = (open[held] ?? 0) * (1 - rate) + (open[held - 1] ?? 0) * rate;
        const holding = { values: ones(held, n), minHoldRate: 0.8, observed: false, first: 5, last: 20 };
        const { status, more } = holdOf(holding, 0.05);
        if (n < 5 || (more > 0 && n < 20)) return chance;
        ended[status] += chance;
        reps += chance * n;
        return 0;
      });
    }
    const [pass, fail, inconclusive] = Object.values(ended).map(percent);
    return { rate, pass, fail, inconclusive, reps: reps.toFixed(1) };
  }),
);

console.log('test, several scenarios (exact)');
console.table(
  [1, 2, 5, 10, 85].map((scenarios) => {
    const cap = repsToHold(scenarios, 20);
    const [weak, sound] = [passChance(0.6, 0.8, cap), passChance(0.9, 0.8, cap)];
    return { scenarios, cap, 'a 60% scenario passes': percent(weak), 'all at 90% pass': percent(sound ** scenarios) };
  }),
);

console.log('One scenario, stopped at its first claim (exact, over every path)');
console.table(
  [1, 5, 45].map((claims) => {
    const shared = { ...design, alpha: 0.05 / claims };
    const rates = Array.from({ length: 25 }, (_, i) => (i + 1) / 50);
    const worst = Math.max(...rates.map((rate) => 2 * exactVerdicts(rate, rate, shared).better));
    return {
      claims,
      'false claims, all together': percent(worst * claims),
      'power, 20% v 80%': exactVerdicts(0.2, 0.8, shared).better.toFixed(2),
      'reps, 10% v 90%': exactVerdicts(0.1, 0.9, shared).reps.toFixed(1),
    };
  }),
);

console.log(`prove, ${RUNS} runs each`);
const cases: [count: number, red: number, green: number, options?: object][] = [
  [1, 0.5, 0.5],
  [1, 0.75, 0.75],
  [1, 0.75, 0.75, { ahead: 4, lost: 0.2 }],
  [10, 0.5, 0.5],
  [10, 0.75, 0.75],
  [1, 0.2, 0.8],
  [1, 0.1, 0.9],
  [1, 0.1, 0.9, { ahead: 4 }],
  [10, 0.7, 0.9],
];
console.table(
  cases.map(([count, red, green, options]) => {
    const runs = Array.from({ length: RUNS }, () => simulateProve(Array(count).fill([red, green]), random, options));
    return {
      scenarios: count,
      red,
      green,
      options: JSON.stringify(options ?? {}),
      'better or worse': percent(mean(runs.map((run) => +run.claimed))),
      reps: mean(runs.map((run) => run.reps)).toFixed(1),
    };
  }),
);

console.log('How often the interval holds the true difference at every look from 3 to 20');
const yesNo = (rate: number) => () => +(random() < rate);
const ratio = (rate: number) => () => mean(Array.from({ length: 4 }, yesNo(rate)));
const count = (average: number) => () => Math.floor(Math.log(1 - random()) / Math.log(average / (1 + average)));
const shapes = [
  ['yes/no', 1, yesNo, 0.2, 0.8],
  ['yes/no', 1, yesNo, 1, 0.9],
  ['yes/no', 5, yesNo, 0.9, 0.8],
  ['ratio of 4', 1, ratio, 0.8, 0.8],
  ['ratio of 4', 1, ratio, 0.9, 0.6],
  ['geometric count', 1, count, 3, 3],
  ['geometric count', 1, count, 1, 3],
] as const;
console.table(
  shapes.map(([values, scenarios, source, base, candidate]) => {
    const covers = () => {
      const strata = Array.from({ length: scenarios }, () => ({
        base: [] as number[],
        candidate: [] as number[],
      }));
      for (let rep = 1; rep <= design.last; rep++) {
        for (const stratum of strata) {
          stratum.base.push(source(base)());
          stratum.candidate.push(source(candidate)());
        }
        const interval = rep < design.first ? null : compareArms(strata, design).interval;
        const truth = candidate - base;
        if (interval && (truth < interval[0] || truth > interval[1])) return false;
      }
      return true;
    };
    return { values, scenarios, base, candidate, coverage: percent(share(RUNS, covers)) };
  }),
);
