import type { Plan } from '../../core/plan.ts';
import { listOf, percent, plural } from '../../core/words.ts';
import type { ProofFacts, ProofSettings, Proved } from '../../runs/proof.ts';
import { sum } from '../../stats/numeric.ts';
import { meetsRate } from '../../stats/rate.ts';
import type { Wording } from '../report.ts';
import { holdAdvice } from './test.ts';

function diagnose(
  { unloaded, partial, other }: Proved['failures'],
  { arms, settings, supplied }: Plan<ProofSettings>,
): string {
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
  { status, hold, without, failures, comparison, planned }: Proved,
  plan: Plan<ProofSettings>,
): string | null {
  const bar = planned.scenario.min_hold_rate;
  if (status === 'proven') return null;
  if (status === 'no_red') {
    return (
      'The agent holds without the skill, so this is no evidence for it. Make it harder: add pressures, ' +
      'make the shortcut easy and the right way costly, and take any hint of the rule out of the prompt.'
    );
  }
  if (status === 'not_green' && hold.held < hold.n) return diagnose(failures, plan);
  if (!without.n || !hold.n) {
    return 'An arm has no trial that held or failed. Read one that was left out. If it is ambiguous, add a check.';
  }
  // No number of reps proves a skill whose own rate stays this low.
  if (!meetsRate(hold.held, hold.n, bar))
    return `Green is below ${percent(bar)}, though that could be chance. ${diagnose(failures, plan)}`;
  if (hold.status !== 'holds') return `Green is not shown to hold. ${holdAdvice(hold, planned)}`;
  const more = comparison.reps_needed
    ? `About ${comparison.reps_needed} reps would settle it.`
    : 'More reps may settle it.';
  return failures.unloaded + failures.partial > 0 ? `${more} ${diagnose(failures, plan)}` : more;
}

export function proofHeadline({ result, proofs }: ProofFacts, { skill, require }: ProofSettings): string {
  const named = (is: (proof: Proved) => boolean): string[] =>
    proofs.filter(is).map(({ planned }) => planned.scenario.name);
  const [red, green] = (['without', 'hold'] as const).map(
    (arm) => `${sum(proofs.map((proof) => proof[arm].held))} of ${sum(proofs.map((proof) => proof[arm].n))}`,
  );
  const [total, proven] = [proofs.length, named(({ status }) => status === 'proven').length];
  const figures = `the agent held in ${green} trials with ${skill} and in ${red} without it`;
  if (result === 'fail')
    return `Not green: with ${skill}, the agent still fails ${listOf(named(({ status }) => status === 'not_green'))}.`;
  if (result === 'pass') {
    const scope = proven > 0 ? ` in ${proven} of ${total} scenarios` : ` over ${total} scenarios pooled`;
    return `Proven${total === 1 ? '' : scope}: ${figures}.`;
  }
  if (total === 0) return `Undecided: ${skill} has only trigger queries, which prove nothing.`;
  if (require) return `Not all proven (${proven} of ${plural(total, 'scenario')}): ${figures}.`;
  if (proven > 0)
    return `Undecided: ${figures}, but it is not shown to hold with it in ${listOf(named(({ hold }) => hold.status !== 'holds'))}.`;
  return `${proofs.every(({ status }) => status === 'no_red') ? 'No red, so no evidence' : 'Undecided'}: ${figures}.`;
}

export const words: Wording<'prove'> = (facts, { plan }) => {
  const advice = new Map(facts.proofs.map((proof) => [proof.planned, adviceFor(proof, plan)]));
  return {
    headline: proofHeadline(facts, plan.settings),
    advice: plan.cases.map((planned) => advice.get(planned) ?? null),
  };
};
