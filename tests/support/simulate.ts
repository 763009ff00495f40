import { compareArms } from '../../src/stats/difference.ts';
import { proveScenario, proveScenarios } from '../../src/stats/prove.ts';

export const ones = (held: number, n: number) => Array.from({ length: n }, (_, i) => +(i < held));

/**
 * One run of `prove` on arms with the given true rates, stopped as the engine stops it: up to
 * `ahead` reps that were already running still finish, and the conclusion is drawn on them all.
 */
export function simulateProve(
  rates: [red: number, green: number][],
  random: () => number,
  { first = 3, last = 20, ahead = 0, lost = 0 } = {},
) {
  const draw = (rate: number) => (random() < lost ? null : +(random() < rate));
  const data = rates.map(([red, green]) => {
    const scenario = {
      red: [] as (number | null)[],
      green: [] as (number | null)[],
      minHoldRate: 0.8,
      first,
      last,
    };
    for (let planned = first; scenario.red.length < planned; ) {
      scenario.red.push(draw(red));
      scenario.green.push(draw(green));
      const reps = scenario.red.length;
      if (reps >= first && !proveScenario(scenario, rates.length).decided) {
        planned = Math.min(last, reps + 1 + ahead);
      }
    }
    return scenario;
  });
  const proof = proveScenarios(data);
  const claimed = [...proof.scenarios, proof.pooled].some(({ comparison }) =>
    ['better', 'worse'].includes(comparison.verdict),
  );
  return { ...proof, claimed, reps: data.reduce((n, { red }) => n + red.length, 0) / data.length };
}

/** The exact chance of each verdict, and the mean reps, for one scenario stopped at its first claim. */
export function exactVerdicts(base: number, candidate: number, design) {
  const result = { better: 0, worse: 0, reps: 0 };
  let alive = [[1]];
  for (let n = 1; n <= design.last; n++) {
    const before = alive;
    const at = (a: number, b: number) => before[a]?.[b] ?? 0;
    result.reps += before.flat().reduce((total, chance) => total + chance, 0);
    alive = Array.from({ length: n + 1 }, (_, a) =>
      Array.from({ length: n + 1 }, (_, b) => {
        const chance =
          (at(a, b) * (1 - candidate) + at(a, b - 1) * candidate) * (1 - base) +
          (at(a - 1, b) * (1 - candidate) + at(a - 1, b - 1) * candidate) * base;
        const verdict = n < design.first ? 'undecided' : verdictAt(a, b, n, design);
        if (verdict !== 'better' && verdict !== 'worse') return chance;
        result[verdict] += chance;
        return 0;
      }),
    );
  }
  return result;
}

const verdicts = new Map<string, string>();

function verdictAt(a: number, b: number, n: number, design) {
  const key = [a, b, n, design.alpha, design.first, design.last].join();
  if (!verdicts.has(key)) {
    verdicts.set(key, compareArms([{ base: ones(a, n), candidate: ones(b, n) }], design).verdict);
  }
  return verdicts.get(key);
}

/** The share of `runs` in which `happens` is true. */
export function share(runs: number, happens: () => boolean) {
  return Array.from({ length: runs }, happens).filter(Boolean).length / runs;
}
