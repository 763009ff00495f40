import type { Tally } from '../core/finding.ts';
import { textOf } from '../core/transcript.ts';
import { tokensOf, type Usage } from '../core/usage.ts';
import { clip, dollars, percent, plural } from '../core/words.ts';
import type { Evidence } from '../features/evidence/evidence.ts';
import type { ShownConversation } from '../issues/inbox.ts';
import type { Imported } from '../production/import.ts';
import { page, paint, type Screen, safe, table, titled, wrap } from './layout.ts';

const ERRORS_SHOWN = 5;

const STOPPED = {
  budget: 'The budget is spent.',
  interrupted: 'It was interrupted.',
  outage: 'The judge kept failing, so the rest were not tried.',
};

export function usageLine(usage: Usage): string {
  const tokens = tokensOf(usage);
  return tokens === null ? 'No tokens were counted.' : `${plural(tokens, 'token')}, cost ${dollars(usage.cost)}.`;
}

export function terminalImport(imported: Imported, screen: Screen): string {
  const { agent, conversations, tool_calls, duplicates, extended, skipped, undated, versions, interrupted } = imported;
  const notes = [
    duplicates > 0 && `Already there: ${plural(duplicates, 'conversation')}.`,
    extended > 0 && `Brought up to date: ${plural(extended, 'conversation')} that had gone on.`,
    skipped > 0 && `Skipped: ${plural(skipped, 'record')}, each named on stderr.`,
    undated > 0 && `Dated now: ${plural(undated, 'conversation')} with no time, or an unclear one such as 03/04/2026.`,
    imported.incomplete > 0 &&
      `Incomplete: ${plural(imported.incomplete, 'conversation')} with parts that could not be placed, each named on stderr.`,
    versions.length > 1 && `They had ${versions.length} versions of the agent's instructions and tools.`,
    interrupted
      ? 'Interrupted. Run it again to import the rest.'
      : conversations + extended > 0 && 'Judge a sample: duress evidence',
  ];
  const headline = `Imported ${plural(conversations, 'conversation')} with ${plural(tool_calls, 'tool call')} for ${agent}.`;
  return page([[paint(screen, 'bold', safe(headline)), ...notes.filter((note) => note !== false)]]);
}

function failures({ seen, failed }: Tally): string {
  return seen > 0 ? `${failed} of ${seen} (${percent(failed / seen)})` : 'not reached';
}

export function terminalEvidence(evidence: Evidence, screen: Screen): string {
  const { agent, planned, judged, findings, unproven, errors, stopped, conversations, open_issues } = evidence;
  const headline = evidence.dry_run
    ? `Dry run: ${plural(planned, 'conversation')} of ${agent} would be judged. No model was called.`
    : planned === 0
      ? conversations.judged < conversations.total
        ? `No conversation of ${agent} since then awaits the judge.`
        : `Every conversation of ${agent} has been judged. --again judges them anew.`
      : `Judged ${plural(judged, 'conversation')} of ${agent}: ${plural(findings, 'finding')}.`;
  const notes = [
    stopped && `${STOPPED[stopped]} Run it again to go on.`,
    unproven > 0 && `${plural(unproven, 'other claim')} of the judge's did not stand.`,
    `The figures cover all that have been judged: ${conversations.judged.toLocaleString('en')} of ${conversations.total.toLocaleString('en')}.`,
  ];
  const surfaces = evidence.surfaces
    .toSorted((a, b) => b.failed - a.failed || b.seen - a.seen)
    .map((surface) => [surface.id, String(surface.consequence), failures(surface), clip(surface.title, 40)]);
  const frictions = Object.entries(evidence.frictions)
    .sort(([, a], [, b]) => b.seen - a.seen)
    .map(([friction, tally]) => [friction, percent(tally.seen / conversations.judged), failures(tally)]);
  const broken = errors
    .slice(0, ERRORS_SHOWN)
    .flatMap(({ source, cause }) => wrap(`${source}: ${clip(cause, 240)}`, screen, '  - '));
  return page([
    [paint(screen, 'bold', safe(headline)), ...notes.filter((note) => typeof note === 'string')],
    table(['surface', 'consequence', 'failed', 'mistake'], surfaces, screen),
    table(['friction', 'share', 'failed'], frictions, screen),
    titled(`The judge broke on ${plural(errors.length, 'conversation')}, which no figure includes`, broken, screen),
    titled(
      'Warnings',
      evidence.warnings.flatMap((line) => wrap(line, screen, '  - ')),
      screen,
    ),
    [
      ...(planned > 0 && !evidence.dry_run ? [usageLine(evidence.usage)] : []),
      ...(open_issues > 0 ? [`See the ${plural(open_issues, 'open issue')}: duress inbox`] : []),
    ],
  ]);
}

/** One round of `evidence --watch`. */
export function terminalRound(
  { agent, judged, findings, errors, open_issues, usage, warnings }: Evidence,
  screen: Screen,
): string {
  const done = `Judged ${plural(judged, 'conversation')} of ${agent}: ${plural(findings, 'finding')}, ${plural(open_issues, 'open issue')}.`;
  const notes = [
    ...errors.slice(0, ERRORS_SHOWN).map(({ source, cause }) => `${source}: ${clip(cause, 240)}`),
    ...warnings,
  ];
  return page([
    [...wrap(`${done} ${usageLine(usage)}`, screen), ...notes.flatMap((line) => wrap(line, screen, '  - '))],
  ]);
}

export function terminalConversation(
  { source, version, review, conversation, findings }: ShownConversation,
  screen: Screen,
): string {
  const { steps } = conversation.transcript;
  const reached = review?.reached.map(({ surface, step }) => `${surface} (step ${step})`).join(', ');
  return page([
    [
      paint(screen, 'bold', safe(`${source}, version ${version}`)),
      ...wrap(
        review ? `Friction: ${review.friction}. Reached: ${reached || 'no surface'}.` : 'Not judged yet.',
        screen,
      ),
      ...(conversation.transcript.cut ? wrap(conversation.transcript.cut, screen) : []),
      ...findings.flatMap(({ issue, status, title }) => wrap(title, screen, `Finding (${issue}, ${status}): `)),
    ],
    steps.flatMap((step, index) =>
      wrap(
        (step.subagent ? `(${step.subagent}) ` : '') + (step.type === 'result' ? clip(step.text, 600) : textOf(step)),
        screen,
        `${String(index).padStart(3)} ${step.type.padEnd(8)}`,
      ),
    ),
  ]);
}
