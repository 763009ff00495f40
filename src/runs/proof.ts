import { z } from 'zod';
import type { Doubt } from '../core/doubt.ts';
import { type Ledger, type Tally, tally } from '../core/ledger.ts';
import type { Case } from '../core/plan.ts';
import type { Comparison } from '../core/report.ts';
import type { Difference } from '../stats/difference.ts';
import { type ProveData, proveScenarios, type ScenarioProof } from '../stats/prove.ts';
import type { Facts, Results, Standing } from './feature.ts';

/** Fewer reps than this can decide nothing. */
export const PROVE_REPS = 3;

export const proofSettings = z.object({
  skill: z.string(),
  require: z.literal('all-proven').optional(),
  /** Past this many reps a scenario goes on only to show that green holds. */
  gapReps: z.number().optional(),
});
export type ProofSettings = z.infer<typeof proofSettings>;

export interface Proved extends ScenarioProof {
  planned: Case;
  without: Tally;
  /** Green's failures, by whether the skill had reached the agent. */
  failures: { unloaded: number; partial: number; other: number };
}

/** What a run of a red and a green arm shows. */
export interface ProofFacts extends Facts {
  /** Trigger queries have no red arm, and prove nothing, so they have no proof. */
  proofs: Proved[];
}

export function proveData(planned: Case, ledger: Ledger): ProveData {
  const { first, last, scenario } = planned;
  const [red, green] = [ledger.values(planned, 'red'), ledger.values(planned, 'green')];
  return { red, green, minHoldRate: scenario.min_hold_rate, first, last, observed: !planned.sequential };
}

function greenFailures(planned: Case, ledger: Ledger): Proved['failures'] {
  const reads = ledger.values(planned, 'green', 'read_all');
  const unloaded = ledger.neverLoaded(planned, 'green');
  const failures = { unloaded: 0, partial: 0, other: 0 };
  for (const [index, outcome] of ledger.outcomes(planned, 'green').entries()) {
    if (outcome === 'failed')
      failures[unloaded.has(index + 1) ? 'unloaded' : reads[index] === 0 ? 'partial' : 'other']++;
  }
  return failures;
}

function failsCheck(planned: Case, ledger: Ledger): boolean {
  return planned.scenario.checks.some(
    ({ name, metrics }) => !metrics && ledger.values(planned, 'green', name).includes(0),
  );
}

/** A pass needs a difference somewhere, and green shown to hold everywhere. */
export function concludeProof({ plan, ledger }: Results<ProofSettings>): ProofFacts {
  const cases = plan.cases.filter(({ scenario }) => scenario.kind !== 'trigger');
  const { scenarios, pooled } = proveScenarios(cases.map((planned) => proveData(planned, ledger)));
  const proofs = cases.map((planned, index): Proved => {
    const without = tally(ledger.values(planned, 'red'));
    return { ...(scenarios[index] as ScenarioProof), planned, without, failures: greenFailures(planned, ledger) };
  });
  const proven = proofs.filter(({ status }) => status === 'proven').length;
  const enough = plan.settings.require ? proven > 0 && proven === proofs.length : proven > 0 || pooled.proven;
  const passes = enough && proofs.every(({ hold }) => hold.status === 'holds');
  const compared = (scenario: string | null, difference: Difference): Comparison => ({
    base: 'red',
    candidate: 'green',
    scenario,
    metric: 'held',
    ...difference,
  });
  return {
    result: proofs.some(({ status }) => status === 'not_green') ? 'fail' : passes ? 'pass' : 'inconclusive',
    proofs,
    scenarios: plan.cases.map((planned): Standing => {
      const proof = proofs[cases.indexOf(planned)];
      return proof ? { status: proof.status, intervals: { red: proof.red, green: proof.green } } : { status: null };
    }),
    comparisons: [
      compared(null, pooled.comparison),
      ...proofs.map(({ planned, comparison }) => compared(planned.scenario.name, comparison)),
    ],
    doubts: plan.cases
      .filter((planned) => planned.scenario.kind === 'trigger' && failsCheck(planned, ledger))
      .map(({ scenario }): Doubt => ({ kind: 'trigger_check', scenario: scenario.name })),
  };
}
