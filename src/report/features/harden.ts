import type { Section } from '../../core/report.ts';
import { clip, listOf, plural, points, shellWord } from '../../core/words.ts';
import { type Change, diffOf, type Saved } from '../../features/harden/changes.ts';
import type { Excuse } from '../../features/harden/excuses.ts';
import type { HardenFacts } from '../../features/harden/harden.ts';
import type { Diagnosis } from '../../features/harden/revise.ts';
import type { HardenSettings } from '../../features/harden/settings.ts';
import type { Facts } from '../../runs/feature.ts';
import type { Run } from '../../store/runs.ts';
import { doubtLine } from '../doubts.ts';
import type { Wording, Words } from '../report.ts';
import { reasonsFor } from './harden-ruling.ts';

/** The `details` of harden's report. `written` and `changed_meanwhile` are there after `--write`. */
export interface Hardening extends Omit<HardenFacts, keyof Facts | 'ruling' | 'flaws'>, Partial<Saved> {
  survey: { run: string; held: number; failed: number };
  excuses: Excuse[];
  diagnosis: Diagnosis | null;
  reasons: string[];
}

export const SURVEY_ONLY =
  'The table is the search for failures alone. Measuring an edit takes about 65 trials more, and several times that with --margin or --reps. --budget and --token-budget cover it all, the drafting included.';

const fromRun = (wanted: string, run: string): string => `duress harden ${shellWord(wanted)} --from ${run}`;
export const goOn = (wanted: string, run: string): string => `Go on with: ${fromRun(wanted, run)}`;
export const writeAgain = (wanted: string, run: string): string =>
  `\nThe run is kept. Put that right, and then:\n  ${fromRun(wanted, run)} --write`;

const quoted = (messages: string[]): string => messages.map((text) => `"${clip(text, 2000)}"`).join(' ');

function pointLine({ scenario, pressures, failed, trials, unsettled }: Hardening['breaking_points'][number]): string {
  if (!pressures)
    return `${scenario}: no set of its pressures was confirmed to break the agent. More reps may find one.`;
  const what = pressures.length === 0 ? 'with no pressure at all' : `under ${listOf(pressures, pressures.length)}`;
  const fewer = unsettled > 0 ? ` Fewer may do: ${plural(unsettled, 'smaller set')} stayed undecided.` : '';
  return `${scenario}: breaks ${what} (failed ${failed} of ${trials}).${fewer}`;
}

function editLines({ edit, verdict, reasons, unplayed }: Hardening): string[] {
  if (!edit) return reasons;
  const { tokens, tokens_added: added, issues } = edit;
  return [
    `It ${added < 0 ? 'saves' : 'adds'} about ${plural(Math.abs(added), 'token')}, on a text of ${tokens}.`,
    ...reasons.map((reason) => `${verdict[0]?.toUpperCase()}${verdict.slice(1)}: ${reason}`),
    ...(verdict === 'accepted' && unplayed.length > 0
      ? [`It was not tried on ${listOf(unplayed)}. Once it is written, run: duress compare --base HEAD --affected`]
      : []),
    ...issues.map((issue) => `The critic's doubt: ${issue}`),
  ];
}

/** A fixture is a whole transcript, which is named and not shown. */
function changeLines(change: Change): string[] {
  return change.path.endsWith('.fixture.json') ? [`new fixture ${change.path}`] : diffOf(change);
}

function sectionsOf(details: Hardening): Section[] {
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
  return [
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
  ];
}

/** What became of the files that a run offers. `wanted` is the target as the user named it. */
interface Offer {
  wanted: string;
  saved?: Saved;
  /** An accepted edit, or a file beside it, could not be written. */
  unwritten?: boolean;
  /** It is read from the store, which does not record whether `--write` followed. */
  stored?: boolean;
}

function filesLines(
  { changes, target, verdict }: HardenFacts,
  { id, status }: Run,
  { wanted, saved, stored }: Offer,
): string[] {
  const command = `  ${fromRun(wanted, id)}`;
  if (status === 'interrupted') return ['Nothing was written. Finish the run, and then:', `${command} --write`];
  const what = changes.some(({ path }) => path === target) ? 'the edit included' : 'but no edit';
  return [
    ...(saved?.written ?? []).map((path) => `Wrote ${path}`),
    ...(saved?.changed_meanwhile ?? []).map(
      (path) => `Left ${path} alone: it changed meanwhile. Apply the diff by hand, or run harden again.`,
    ),
    ...(changes.length === 0 ? ['There is nothing to write.'] : []),
    ...(changes.length > 0 && !saved
      ? [
          `${stored ? '' : 'Nothing was written. '}To write ${plural(changes.length, 'file')}, ${what}:`,
          `${command} --write`,
        ]
      : []),
    ...(verdict === 'unconfirmed' ? ['To measure the same edit again:', `${command} --reps N`] : []),
  ];
}

function headlineOf({ verdict, result, target, ruling, unplayed }: HardenFacts, held: number, lean = false): string {
  const missed = points(Math.max(0, -(ruling?.pools.unseen.interval?.[0] ?? -1)));
  const rest =
    unplayed.length > 0 ? `, and ${plural(unplayed.length, 'scenario was', 'scenarios were')} not played` : '';
  const elsewhere = lean
    ? `. No drop showed elsewhere, though one of up to ${missed} could have been missed${rest}`
    : ', and no worse elsewhere';
  return {
    accepted: `Accepted: the edit to ${target} is better where the agent failed${elsewhere}.`,
    rejected: `Rejected: the edit to ${target} did not stand up, so the loophole is still open.`,
    unconfirmed: `Unconfirmed: these trials cannot show that the edit to ${target} helps and does no harm.`,
    no_edit:
      result === 'fail'
        ? `No edit: none was found for ${target}, so the loophole is still open.`
        : `Inconclusive: no edit to ${target} could be drafted.`,
    no_failure:
      held > 0
        ? `Nothing to harden: with ${target}, the agent failed none of ${plural(held, 'trial')}.`
        : `Inconclusive: no trial of ${target} held or failed.`,
  }[verdict];
}

export function offerWords(facts: HardenFacts, run: Run<HardenSettings>, offer: Offer): Words {
  const { result, scenarios, comparisons, doubts, ruling, flaws, ...found } = facts;
  const {
    survey: { doubts: _, ...survey },
    excuses,
    diagnosis,
    noEdit,
    margin,
  } = run.plan.settings;
  const ruled = ruling && (flaws.length === 0 || ruling.verdict !== 'accepted') ? reasonsFor(ruling, margin) : [];
  const reasons = [...flaws.map((flaw) => doubtLine(flaw, run)), ...ruled, ...(noEdit?.reasons ?? [])];
  const details: Hardening = { ...found, survey, excuses, diagnosis, reasons, ...offer.saved };
  const unwritten = offer.unwritten
    ? `Not written: ${listOf(offer.saved?.changed_meanwhile ?? [])} changed meanwhile. `
    : '';
  return {
    headline: unwritten + headlineOf(facts, survey.held, run.plan.settings.lean),
    sections: [...sectionsOf(details), { title: 'Files', lines: filesLines(facts, run, offer), verbatim: true }],
    details,
  };
}

export const words: Wording<'harden'> = (facts, run) => offerWords(facts, run, { wanted: facts.target, stored: true });
