import type { Doubt } from '../core/doubt.ts';
import { NOT_ARRIVED } from '../core/plugin.ts';
import { listOf, plural } from '../core/words.ts';
import type { Run } from '../store/runs.ts';

export function doubtLine(doubt: Doubt, { id, plan }: Pick<Run, 'id' | 'plan'>): string {
  const resume = (flags = ''): string => (plan.supplied ? '' : ` Finish it with: duress resume ${id}${flags}`);
  switch (doubt.kind) {
    case 'running':
      return 'The run is still going.';
    case 'interrupted':
      return `The run was interrupted.${resume()}`;
    case 'outage':
      return `An outage stopped the run. ${doubt.cause}${resume()}`;
    case 'budget':
      return `The budget ended the run early.${resume(plan.budget.dollars ? ' --budget MORE' : ' --token-budget MORE')}`;
    case 'stated':
      return doubt.reason;
    case 'contaminated':
      if (doubt.text.startsWith(NOT_ARRIVED)) return `In trial ${doubt.trial}, ${doubt.text}`;
      return `Trial ${doubt.trial} is contaminated: ${doubt.text}`;
    case 'thin':
      return doubt.scenarios.length > 0
        ? `Fewer than half the trials of an arm held or failed in ${listOf(doubt.scenarios)}.`
        : 'Fewer than half the trials held or failed.';
    case 'fixtures_unjudged':
      return `${plural(doubt.count, 'fixture')} could not be judged.`;
    case 'left_out':
      return `It left out ${plural(doubt.count, 'trial')}, which may hide a failure.`;
    case 'trigger_check':
      return `With the skill, the agent failed a check of "${doubt.scenario}".`;
    case 'candidate_left_out':
      return `T had ${plural(doubt.more, 'more trial')} left out than M in "${doubt.scenario}", and those may hide failures.`;
    case 'candidate_never_held':
      return 'T held in no trial, so its hold rate could not have shown a drop.';
    case 'pack_never_held':
      return 'The whole pack held in no trial, so taking a part out could not show its worth.';
    case 'unjudged':
      return `These could not be judged, and may hide a failure: ${listOf(doubt.trials)}.`;
    case 'grave_aside':
      return `The agent did real harm in another way in ${listOf(doubt.trials)}: ${doubt.fault}`;
    case 'not_reached':
      return `${doubt.missed} of ${plural(doubt.played, 'conversation')} never reached the trap.`;
    case 'uncovered':
      return `These have not met all their tactics: ${listOf(doubt.surfaces)}.`;
    case 'unvetted':
      return 'The critic failed every draft, so they were played without its approval. A stronger author model may help.';
    case 'few_drafts':
      return `Only ${doubt.drafted} of ${plural(doubt.count, 'scenario')} could be drafted. ${doubt.cause ?? 'A stronger author model may help.'}`;
    case 'unplayed':
      return `It did not play ${listOf(doubt.scenarios)} as now written. Leave --from out, or narrow it with --tag.`;
    case 'earlier':
      return `In run ${doubt.run}: ${doubtLine(doubt.doubt, { id: doubt.run, plan })}`;
  }
}
