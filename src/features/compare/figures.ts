import { type Ledger, tally } from '../../core/ledger.ts';
import type { Case, Plan } from '../../core/plan.ts';
import { type ContextSize, packSize } from '../../project/packs/ablation.ts';
import { isShort } from '../../runs/comparison/suite.ts';
import { mean, present } from '../../stats/numeric.ts';
import { passK } from '../../stats/pass-k.ts';

const MEASURES = ['tool_calls', 'tokens', 'cost', 'duration_ms'] as const;

/** What a comparison reports and does not judge. */
export interface Figures {
  /** By arm. */
  context: Record<string, ContextSize>;
  /** A trial's mean, with each scenario counted once. */
  measures: { name: (typeof MEASURES)[number]; base: number; candidate: number; difference: number }[];
  /** By arm, over the screen of the tasks, or of the probes if there are no tasks. */
  pass_k: { k: number; arms: Record<string, number | null> }[];
  /** Checks that passed in every trial of M, T and N. */
  uninformative: { scenario: string; check: string }[];
}

function measuresOf(ledger: Ledger, cases: Case[]): Figures['measures'] {
  return MEASURES.flatMap((name) => {
    const pairs = cases
      .map((planned) => ['M', 'T'].map((arm) => mean(present(ledger.values(planned, arm, name)))))
      .filter((pair) => pair.every(Number.isFinite));
    const [base = 0, candidate = 0] = [0, 1].map((side) => mean(pairs.map((pair) => pair[side] ?? 0)));
    return pairs.length > 0 ? { name, base, candidate, difference: candidate - base } : [];
  });
}

function passKOf(ledger: Ledger, { arms, cases }: Plan): Figures['pass_k'] {
  const tasks = cases.every(({ scenario }) => isShort(scenario))
    ? cases
    : cases.filter(({ scenario }) => !isShort(scenario));
  const most = tasks.reduce((least, { first }) => Math.min(least, first), tasks[0]?.first ?? 0);
  const tallies = (arm: string): { held: number; n: number }[] =>
    tasks.map((planned) => tally(ledger.values(planned, arm).slice(0, planned.first)));
  return [...new Set([1, 3, most])]
    .filter((k) => k >= 1 && k <= most)
    .map((k) => ({ k, arms: Object.fromEntries(arms.map(({ name }) => [name, passK(tallies(name), k)])) }));
}

function uninformativeOf(ledger: Ledger, planned: Case): Figures['uninformative'] {
  const alwaysPasses = (check: string, arm: string): boolean => {
    const { held, n } = tally(ledger.values(planned, arm, check));
    return n > 0 && held === n;
  };
  return planned.scenario.checks
    .filter(({ name, metrics }) => !metrics && ['M', 'T', 'N'].every((arm) => alwaysPasses(name, arm)))
    .map(({ name }) => ({ scenario: planned.scenario.name, check: name }));
}

export function figuresOf(ledger: Ledger, plan: Plan): Figures {
  return {
    context: Object.fromEntries(plan.arms.map(({ name, pack }) => [name, packSize(pack)])),
    measures: measuresOf(ledger, plan.cases),
    pass_k: passKOf(ledger, plan),
    uninformative: plan.cases.flatMap((planned) => uninformativeOf(ledger, planned)),
  };
}
