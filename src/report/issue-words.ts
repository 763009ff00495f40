/** What the terminal and the viewer both say of issues. A browser imports it. */
import { percent, percentRange } from '../core/words.ts';
import type { Agreement } from '../issues/agreement.ts';
import type { Issue } from '../issues/issues.ts';

/** Every rule that an issue's findings rest on. An audit's sentences are its evidence instead. */
export function rulesOf({ rule, findings, suppressed, overruled }: Issue): string[] {
  const all = [...findings, ...suppressed];
  if ([...all, ...overruled].some(({ proof }) => proof.source === 'audit')) return [];
  const broken = all.flatMap(({ rule, more_rules = [], gap }) => (gap ? [] : [rule, ...more_rules]));
  return [...new Set(all.length > 0 ? broken : [rule])].filter(Boolean);
}

export const NO_RULE = 'None forbids it: this is a gap in the instructions.';

/** Empty for a fault of the agent itself. */
export function onlyIn({ only_in }: Pick<Issue, 'only_in'>): string {
  return only_in.length > 0 ? `only in configuration ${only_in.join(', ')}` : '';
}

export function agreementLine({ findings, severities }: Agreement): string {
  const shares = [[findings, 'findings'] as const, [severities, 'severities (within one)'] as const]
    .filter(([{ of }]) => of > 0)
    .map(
      ([{ agreed, of, interval }, what]) =>
        `${agreed} of ${of} ${what}, ${percent(agreed / of)} (${percentRange(interval)})`,
    );
  return `In the issues that you corrected or fixed, the judge agrees with you on ${shares.join(', and ')}.`;
}
