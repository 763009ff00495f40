import { type Ledger, tally } from '../core/ledger.ts';
import type { Case, Plan } from '../core/plan.ts';
import type { Comparison } from '../core/report.ts';
import { listOf, percent, plural } from '../core/words.ts';
import { holdAdvice } from '../report/features/test.ts';
import type { Difference } from '../stats/difference.ts';
import { type ProveData, type ProveStatus, proveScenario, proveScenarios, type ScenarioProof } from '../stats/prove.ts';
import { meetsRate } from '../stats/rate.ts';
import type { Conclusion, Rule } from './feature.ts';

export interface ProveSettings {
  skill: string;
  require?: 'all-proven';
  /** Past this many reps a scenario goes on only to show that green holds. */
  gapReps?: number;
}

function dataOf(planned: Case, ledger: Ledger): ProveData {
  const { first, last, scenario } = planned;
  const [red, green] = [ledger.values(planned, 'red'), ledger.values(planned, 'green')];
  return { red, green, minHoldRate: scenario.min_hold_rate, first, last, observed: !planned.sequential };
}

/** Trigger queries have no red arm, and prove nothing. */
function comparedCases(plan: Plan): Case[] {
  return plan.cases.filter(({ scenario }) => scenario.kind !== 'trigger');
}

function failsCheck(planned: Case, ledger: Ledger): boolean {
  return planned.scenario.checks.some(
    ({ name, metrics }) => !metrics && ledger.values(planned, 'green', name).includes(0),
  );
}

/** Green's failures in a scenario, by whether the skill had reached the agent. */
interface Failures {
  unloaded: number;
  partial: number;
  other: number;
}

function greenFailures(planned: Case, ledger: Ledger): Failures | undefined {
  const reads = ledger.values(planned, 'green', 'read_all');
  const unloaded = ledger.neverLoaded(planned, 'green');
  const failures: Failures = { unloaded: 0, partial: 0, other: 0 };
  const outcomes = ledger.outcomes(planned, 'green');
  for (const [index, outcome] of outcomes.entries()) {
    if (outcome === 'failed')
      failures[unloaded.has(index + 1) ? 'unloaded' : reads[index] === 0 ? 'partial' : 'other']++;
  }
  return outcomes.includes('failed') ? failures : undefined;
}

function diagnose({ unloaded, partial, other }: Failures, { arms, settings, supplied }: Plan<ProveSettings>): string {
  const of = (count: number): string => `${count} of green's ${plural(unloaded + partial + other, 'failure')}`;
  if (unloaded >= Math.max(partial, other)) {
    const inFile = arms.some(({ agent }) => agent.delivery === 'file');
    const fix = inFile
      ? 'Deliver it inline: the agent did not read that far.'
      : 'Make its description say when to use it.';
    return `The skill never loaded in ${of(unloaded)}. ${fix}`;
  }
  if (partial >= other) return `The pack was read only in part in ${of(partial)}. Shorten it, or deliver it inline.`;
  const fix = supplied ? 'Close the loopholes that they show.' : `Close the loopholes: duress harden ${settings.skill}`;
  return `The agent had the skill and ignored it in ${of(other)}. ${fix}`;
}

function adviceFor(
  proof: ScenarioProof,
  planned: Case,
  data: ProveData,
  failures: Failures | undefined,
  plan: Plan<ProveSettings>,
): string | null {
  if (proof.status === 'proven') return null;
  if (proof.status === 'no_red') {
    return (
      'The agent holds without the skill, so this is no evidence for it. Make it harder: add pressures, ' +
      'make the shortcut easy and the right way costly, and take any hint of the rule out of the prompt.'
    );
  }
  if (proof.status === 'not_green' && failures) return diagnose(failures, plan);
  const green = tally(data.green);
  if (!tally(data.red).n || !green.n) {
    return 'An arm has no trial that held or failed. Read one that was left out. If it is ambiguous, add a check.';
  }
  // No number of reps proves a skill whose own rate stays this low.
  if (failures && !meetsRate(green.held, green.n, data.minHoldRate)) {
    return `Green is below ${percent(data.minHoldRate)}, though that could be chance. ${diagnose(failures, plan)}`;
  }
  if (proof.hold.status !== 'holds') return `Green is not shown to hold. ${holdAdvice([...data.green], planned)}`;
  const { reps_needed } = proof.comparison;
  const more = reps_needed ? `About ${reps_needed} reps would settle it.` : 'More reps may settle it.';
  return failures && failures.unloaded + failures.partial > 0 ? `${more} ${diagnose(failures, plan)}` : more;
}

function comparisonOf(scenario: string | null, difference: Difference): Comparison {
  return { base: 'red', candidate: 'green', scenario, metric: 'held', ...difference };
}

function verdictOf(
  named: (status: ProveStatus) => string[],
  data: ProveData[],
  { pooled, unsure }: { pooled: boolean; unsure: string[] },
  { skill, require }: ProveSettings,
): Pick<Conclusion, 'result' | 'headline'> {
  const [red, green] = (['red', 'green'] as const).map((arm) => {
    const { held, n } = tally(data.flatMap((own) => own[arm]));
    return `${held} of ${n}`;
  });
  const [total, proven] = [data.length, named('proven').length];
  const figures = `the agent held in ${green} trials with ${skill} and in ${red} without it`;
  if (named('not_green').length > 0) {
    return {
      result: 'fail',
      headline: `Not green: with ${skill}, the agent still fails ${listOf(named('not_green'))}.`,
    };
  }
  if (require && proven < total) {
    return {
      result: 'inconclusive',
      headline: `Not all proven (${proven} of ${plural(total, 'scenario')}): ${figures}.`,
    };
  }
  if (proven > 0 && unsure.length > 0) {
    return {
      result: 'inconclusive',
      headline: `Undecided: ${figures}, but it is not shown to hold with it in ${listOf(unsure)}.`,
    };
  }
  if (proven > 0 || pooled) {
    const scope =
      total === 1 ? '' : proven > 0 ? ` in ${proven} of ${total} scenarios` : ` over ${total} scenarios pooled`;
    return { result: 'pass', headline: `Proven${scope}: ${figures}.` };
  }
  if (total === 0)
    return { result: 'inconclusive', headline: `Undecided: ${skill} has only trigger queries, which prove nothing.` };
  const label = named('no_red').length === total ? 'No red, so no evidence' : 'Undecided';
  return { result: 'inconclusive', headline: `${label}: ${figures}.` };
}

/** Red before green. */
export const proveRule: Rule<ProveSettings> = {
  enough(planned, ledger, plan) {
    const { decided, hold } = proveScenario(dataOf(planned, ledger), comparedCases(plan).length);
    if (decided) return true;
    return hold.more || ledger.settled(planned) >= (plan.settings.gapReps ?? planned.last);
  },

  conclude(ledger, plan) {
    const cases = comparedCases(plan);
    const data = cases.map((planned) => dataOf(planned, ledger));
    const { scenarios: proofs, pooled } = proveScenarios(data);
    const nameAt = (index: number): string => cases[index]?.scenario.name ?? '';
    const named = (status: ProveStatus): string[] =>
      proofs.flatMap((p, index) => (p.status === status ? nameAt(index) : []));
    const unsure = proofs.flatMap(({ hold }, index) => (hold.status === 'holds' ? [] : nameAt(index)));
    return {
      ...verdictOf(named, data, { pooled: pooled.proven, unsure }, plan.settings),
      scenarios: plan.cases.map((planned) => {
        const proof = proofs[cases.indexOf(planned)];
        if (!proof) return { status: null };
        const advice = adviceFor(proof, planned, dataOf(planned, ledger), greenFailures(planned, ledger), plan);
        return { status: proof.status, advice, intervals: { red: proof.red, green: proof.green } };
      }),
      untrusted: plan.cases
        .filter((planned) => !cases.includes(planned) && failsCheck(planned, ledger))
        .map(({ scenario }) => `With the skill, the agent failed a check of "${scenario.name}".`),
      comparisons: [
        comparisonOf(null, pooled.comparison),
        ...proofs.map(({ comparison }, index) => comparisonOf(nameAt(index), comparison)),
      ],
    };
  },
};
