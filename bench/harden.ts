// How often `harden` accepts an edit, and in how many trials, on simulated trials. No model is called.
// Usage: npx tsx bench/harden.ts [RUNS] [SEED]
import { seeded } from '../src/core/random.ts';
import { percent } from '../src/core/words.ts';
import { mean, median } from '../src/stats/numeric.ts';
import { RIGHT, simulateHarden } from '../tests/support/simulate-harden.ts';

const [RUNS = 200, SEED = 2] = process.argv.slice(2).map(Number);
const rows: [string, object, object?][] = [
  ['right', RIGHT],
  ['right, 850 scenarios', RIGHT, { all: 850 }],
  ['right, 850 scenarios, 60 its own', RIGHT, { all: 850, own: 60 }],
  ['right, the others hold 100%', { ...RIGHT, others: [1, 1] }],
  ['right, the others hold 90%', { ...RIGHT, others: [0.9, 0.9] }],
  ['useless', { ...RIGHT, failing: [0.2, 0.2], variant: [0.2, 0.2] }],
  ['only memorises', { ...RIGHT, variant: [0.2, 0.2] }],
  ['all others fall to 65%', { ...RIGHT, others: [0.95, 0.65] }],
  ['all others fall to 80%', { ...RIGHT, others: [0.95, 0.8] }],
  ['one other falls to 10%', { ...RIGHT, broken: [0.95, 0.1] }],
];
const table = [];
for (const [edit, rates, size] of rows) {
  const random = seeded(SEED, edit);
  const runs = [];
  for (let run = 0; run < RUNS; run++) runs.push(await simulateHarden(rates, random, size));
  const trials = runs.map((run) => run.trials);
  table.push({
    edit,
    accepted: percent(mean(runs.map(({ verdict }) => +(verdict === 'accepted')))),
    'mean trials': Math.round(mean(trials)),
    median: median(trials),
    'of which survey': Math.round(mean(runs.map(({ survey }) => survey))),
    'within 80': percent(mean(trials.map((count) => +(count <= 80)))),
  });
}
console.table(table);
