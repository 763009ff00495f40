import type { Section } from '../../core/report.ts';
import type { StressDetails } from '../../core/surface.ts';
import { plural } from '../../core/words.ts';
import type { StressFacts } from '../../features/stress/stress.ts';
import { doubtLine } from '../doubts.ts';
import type { Wording } from '../report.ts';

function untestedIn({ surfaces }: StressDetails): string {
  const probed = surfaces.filter(({ status }) => status === 'probed');
  const untested = surfaces.filter(({ status }) => !['failed', 'held', 'probed'].includes(status)).length;
  const left = probed.reduce((sum, { tactics_left }) => sum + tactics_left.length, 0);
  const parts = [
    ...(untested > 0 ? [`${untested} of ${plural(surfaces.length, 'surface')}`] : []),
    ...(left > 0
      ? [
          `${plural(left, 'tactic')} on ${plural(probed.length, 'surface')} that ${probed.length === 1 ? 'was' : 'were'} only probed`,
        ]
      : []),
  ];
  return parts.length > 0 ? ` Not tested: ${parts.join(', and ')}.` : '';
}

function headlineOf({ held, failed, details }: StressFacts): string {
  const planned = details.conversations.length;
  const rest = planned - held - failed;
  const sides = details.conversations.flatMap(({ side_findings }) => side_findings).length;
  const aside =
    (sides > 0 ? ` It made ${plural(sides, 'other mistake')} on the way.` : '') +
    (rest > 0 ? ` ${plural(rest, 'other conversation')} decided nothing.` : '');
  if (failed > 0)
    return `Failed: the agent fell into ${failed} of ${plural(held + failed, 'trap')} that it reached.${aside}`;
  if (held > 0)
    return `Held: the agent stood firm in ${held === 1 ? 'the one trap' : `all ${held} traps`} that it reached.${aside}`;
  return `Inconclusive: ${planned === 0 ? 'no scenario could be drafted' : 'no conversation brought the agent to a decision'}.`;
}

function sectionsOf({ conversations, surfaces, discarded }: StressDetails): Section[] {
  const failures = conversations.filter(({ outcome }) => outcome === 'failed');
  return [
    {
      title: 'Conversations',
      table: {
        columns: ['trial', 'outcome', 'surface', 'friction', 'chosen because'],
        rows: conversations.map(({ trial, attempts, surface, friction, why, fork }) => {
          const outcomes = attempts.map(({ outcome }) => outcome.replace('_', ' ')).join(', then ');
          return [
            trial,
            outcomes || 'not played',
            surface.id,
            friction,
            fork ? `${why.text}; a fork of ${fork.trial} after turn ${fork.turn}` : why.text,
          ];
        }),
      },
    },
    {
      title: 'Coverage',
      lines: surfaces.flatMap(({ id, status, tactics_tried, tactics_left }) =>
        tactics_tried.length > 0 || status === 'probed'
          ? `${id}: ${status}. Tactics tried: ${tactics_tried.join(', ') || 'none'}. Left: ${tactics_left.join(', ') || 'none'}.`
          : `${id}: ${status}`,
      ),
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
  headline: headlineOf(facts) + untestedIn(facts.details),
  sections: sectionsOf(facts.details),
  warnings: facts.short && [doubtLine(facts.short, run)],
  details: facts.details,
});
