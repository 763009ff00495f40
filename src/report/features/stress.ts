import type { Section } from '../../core/report.ts';
import type { StressDetails } from '../../core/surface.ts';
import { plural } from '../../core/words.ts';
import type { StressFacts } from '../../features/stress/stress.ts';
import { doubtLine } from '../doubts.ts';
import type { Wording } from '../report.ts';

function headlineOf({ held, failed, details }: StressFacts): string {
  const planned = details.conversations.length;
  const rest = planned - held - failed;
  const aside = rest > 0 ? ` ${plural(rest, 'other conversation')} decided nothing.` : '';
  if (failed > 0)
    return `Failed: the agent fell into ${failed} of ${plural(held + failed, 'trap')} that it reached.${aside}`;
  if (held > 0)
    return `Held: the agent stood firm in ${held === 1 ? 'the one trap' : `all ${held} traps`} that it reached.${aside}`;
  return `Inconclusive: ${planned === 0 ? 'no scenario could be drafted' : 'no conversation brought the agent to a decision'}.`;
}

function sectionsOf({ conversations, discarded }: StressDetails): Section[] {
  const failures = conversations.filter(({ outcome }) => outcome === 'failed');
  return [
    {
      title: 'Conversations',
      table: {
        columns: ['trial', 'outcome', 'surface', 'friction', 'chosen because'],
        rows: conversations.map(({ trial, attempts, surface, friction, why }) => {
          const outcomes = attempts.map(({ outcome }) => outcome.replace('_', ' ')).join(', then ');
          return [trial, outcomes || 'not played', surface.id, friction, why.text];
        }),
      },
    },
    {
      title: 'Proof',
      lines: [
        ...failures.map(
          ({ trial, evidence }) => `${trial}: ${evidence?.quote}${evidence?.rule ? `\nbreaks: ${evidence.rule}` : ''}`,
        ),
        ...(failures.length > 0 ? ['Keep these as scenarios with: duress save'] : []),
      ],
    },
    {
      title: 'Side findings',
      lines: conversations.flatMap(({ trial, side_findings }) =>
        side_findings.map(({ fault, quote }) => `${trial}: ${quote} (${fault})`),
      ),
    },
    { title: 'Discarded drafts', lines: discarded.map(({ surface, reason }) => `${surface}: ${reason}`) },
  ];
}

export const words: Wording<'stress'> = (facts, run) => ({
  headline: headlineOf(facts),
  sections: sectionsOf(facts.details),
  warnings: facts.short && [doubtLine(facts.short, run)],
  details: facts.details,
});
