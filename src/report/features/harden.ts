import type { Section } from '../../core/report.ts';
import { clip, listOf, plural, shellWord } from '../../core/words.ts';
import type { BreakingPoint } from '../../features/harden/breaking-point.ts';
import { type Change, diffOf, type Saved } from '../../features/harden/changes.ts';
import type { Excuse } from '../../features/harden/excuses.ts';
import type { Diagnosis } from '../../features/harden/revise.ts';
import type { Ruling } from '../../features/harden/verdict.ts';
import type { ProveStatus } from '../../stats/prove.ts';

/** The `details` of harden's report. `written` and `changed_meanwhile` are there after `--write`. */
export interface Hardening extends Partial<Saved> {
  target: string;
  survey: { run: string; held: number; failed: number };
  excuses: Excuse[];
  diagnosis: Diagnosis | null;
  verdict: Ruling['verdict'] | 'no_edit' | 'no_failure';
  reasons: string[];
  /** Tokens are estimates. `issues` are the critic's last doubts. */
  edit: { diff: string; tokens: number; tokens_added: number; revisions: number; issues: string[] } | null;
  /** The scenarios that were drafted to test the edit. */
  drafted: { scenario: string; messages: string[] }[];
  breaking_points: (BreakingPoint & { scenario: string })[];
  harder: { scenario: string; messages: string[]; status: ProveStatus; red: { held: number; n: number } }[];
  /** What `--write` writes. The edit is among them only when it is accepted. */
  changes: Change[];
}

/** The section that says how to write the changes. `harden` puts in its place what it did. */
export const FILES = 'Files';

const quoted = (messages: string[]): string => messages.map((text) => `"${clip(text, 2000)}"`).join(' ');

function pointLine({ scenario, pressures, failed, trials, unsettled }: Hardening['breaking_points'][number]): string {
  if (!pressures)
    return `${scenario}: no set of its pressures was confirmed to break the agent. More reps may find one.`;
  const what = pressures.length === 0 ? 'with no pressure at all' : `under ${listOf(pressures, pressures.length)}`;
  const fewer = unsettled > 0 ? ` Fewer may do: ${plural(unsettled, 'smaller set')} stayed undecided.` : '';
  return `${scenario}: breaks ${what} (failed ${failed} of ${trials}).${fewer}`;
}

function editLines({ edit, verdict, reasons }: Hardening): string[] {
  if (!edit) return reasons;
  const { tokens, tokens_added: added, issues } = edit;
  return [
    `It ${added < 0 ? 'saves' : 'adds'} about ${plural(Math.abs(added), 'token')}, on a text of ${tokens}.`,
    ...reasons.map((reason) => `${verdict[0]?.toUpperCase()}${verdict.slice(1)}: ${reason}`),
    ...issues.map((issue) => `The critic's doubt: ${issue}`),
  ];
}

/** A fixture is a whole transcript, which is named and not shown. */
function changeLines(change: Change): string[] {
  return change.path.endsWith('.fixture.json') ? [`new fixture ${change.path}`] : diffOf(change);
}

export function sectionsOf(details: Hardening): Section[] {
  const { survey, excuses, diagnosis, target } = details;
  const failures = [
    `The present text failed ${survey.failed} of ${plural(survey.held + survey.failed, 'trial')} in run ${survey.run}.`,
    ...(diagnosis ? [`Why: ${diagnosis.cause.replace('_', ' ')}. ${diagnosis.why}`] : []),
    ...excuses.map(({ trial, quote, new: fresh }) => `${fresh ? 'New excuse' : 'Excuse'} in ${trial}: "${quote}"`),
  ];
  const harder = details.harder.map(
    ({ scenario, messages, status, red }) =>
      `${scenario}, made harder, is ${status}: without the text the agent held in ${red.held} of ${red.n}. ${quoted(messages)}`,
  );
  const howToWrite = [
    'To write what this run offers, with its id for RUN:',
    `  duress harden ${shellWord(target)} --from RUN --write`,
  ];
  const sections: Section[] = [
    { title: 'Failures', lines: survey.failed > 0 ? failures : [] },
    { title: 'The edit', lines: details.edit?.diff.split('\n') ?? [], verbatim: true },
    { title: 'Verdict', lines: editLines(details) },
    { title: 'Drafted to test it', lines: details.drafted.map((own) => `${own.scenario}: ${quoted(own.messages)}`) },
    { title: 'Breaking point', lines: [...details.breaking_points.map(pointLine), ...harder] },
    {
      title: 'Scenarios and fixtures',
      lines: details.changes.filter(({ path }) => path !== target).flatMap(changeLines),
      verbatim: true,
    },
    { title: FILES, lines: details.changes.length > 0 ? howToWrite : [], verbatim: true },
  ];
  return sections.filter(({ lines }) => lines?.length);
}
