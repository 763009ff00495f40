import type { ArmSummary, Comparison, Counts, Report, Triggers } from '../core/report.ts';
import { heldValue, OUTCOMES } from '../core/trial.ts';
import { tokensOf } from '../core/usage.ts';
import { dollars, percent, plural, signed } from '../core/words.ts';

/** Parts of a report in words, as every format for people gives them. */

export function heldOf({ outcomes: { held, failed } }: Counts): string {
  return `${held} of ${held + failed}`;
}

/** The outcomes that enter no rate, such as `2 cut, 1 error`. */
export function leftOut({ outcomes }: Counts): string {
  return OUTCOMES.filter((outcome) => heldValue(outcome) === null && outcomes[outcome] > 0)
    .map((outcome) => `${outcomes[outcome]} ${outcome}`)
    .join(', ');
}

export function differenceOf({ difference, interval }: Pick<Comparison, 'difference' | 'interval'>): string {
  return `${signed(difference)}${interval ? ` (${interval.map(signed).join(' to ')})` : ''}`;
}

/** The rates include trials that missed part of the pack, as real use would. These lines leave them out. */
export function deliveryLines(arms: ArmSummary[]): string[] {
  return arms
    .filter(({ partial_reads, never_loaded }) => partial_reads + never_loaded > 0)
    .map(({ name, partial_reads, never_loaded, full_reads: { held, failed } }) => {
      const missed = [
        never_loaded > 0 && `the skill never loaded in ${plural(never_loaded, 'trial')}`,
        partial_reads > 0 && `the pack was read only in part in ${plural(partial_reads, 'trial')}`,
      ];
      return `Full reads only, ${name}: ${held} of ${held + failed} held (${missed.filter(Boolean).join('; ')}).`;
    });
}

export function triggerLine(triggers: Triggers): string {
  const { precision, recall, true_positives: hits, false_positives, false_negatives, undecided } = triggers;
  return (
    `Triggers: precision ${percent(precision)} (${hits} of ${hits + false_positives}), ` +
    `recall ${percent(recall)} (${hits} of ${hits + false_negatives})${undecided > 0 ? `, ${undecided} undecided` : ''}.`
  );
}

export function costLine({ usage, scenarios, arms: all }: Report): string {
  const reused = all.reduce((sum, arm) => sum + arm.reused, 0);
  const count = plural(
    scenarios.flatMap(({ arms }) => arms).reduce((sum, arm) => sum + arm.trials, 0),
    'trial',
  );
  const trials = reused > 0 ? `${count} (${reused} reused)` : count;
  const tokens = tokensOf(usage);
  if (tokens === null)
    return `${trials}, ${Object.keys(usage.roles).length > 0 ? 'tokens not reported' : 'no model called'}.`;
  const cached = usage.cached ? ` (${usage.cached.toLocaleString('en')} cached)` : '';
  return `${trials}, ${plural(tokens, 'token')}${cached}, cost ${dollars(usage.cost)}.`;
}
