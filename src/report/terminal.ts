import type { DryRun, Remark, Report, Result, Section } from '../core/report.ts';
import { clip, dollars, plural, shellWord } from '../core/words.ts';
import { type Colour, PLAIN, page, paint, type Screen, section, table, titled, wrap } from './layout.ts';
import { costLine, deliveryLines, triggerLine } from './phrases.ts';
import { adviceLines, byInterest, differencesOf, more, OWN_TABLE, ratesOf } from './tables.ts';

const COLOURS: Record<Result, Colour> = { pass: 'green', fail: 'red', inconclusive: 'yellow' };
const MOST_REMARKS = 8;

function tabulated({ table: own, lines = [] }: Section, screen: Screen): string[] {
  return [...table(own?.columns ?? [], own?.rows ?? [], screen), ...lines];
}

function remarks(all: Remark[], screen: Screen, quoted = false): string[] {
  const shown = quoted ? all : all.slice(0, MOST_REMARKS);
  const width = shown.reduce((most, { trial }) => Math.max(most, trial.length), 0);
  const lines = shown.flatMap(({ trial, text, count }) =>
    wrap(
      `${quoted ? `"${text}"` : clip(text, 240)}${count > 1 ? ` (×${count})` : ''}`,
      screen,
      `  ${trial.padEnd(width)}  `,
    ),
  );
  return [...lines, ...more(all.length - shown.length, 'reason').map((line) => `  ${line}`)];
}

/** `place` is the flags that led to the project, which the commands in the report need too. */
export function terminalReport(report: Report, screen: Screen = PLAIN, place = ''): string {
  const untrusted = report.untrusted.map((line) => (line.includes('duress resume') ? line + place : line));
  const bullets = (lines: string[]): string[] => lines.flatMap((line) => wrap(line, screen, '  - '));
  const failures = byInterest(report.failures);
  const [example] = [...failures, ...report.inconclusive];
  const ownTable = OWN_TABLE.includes(report.kind);
  const what = failures.length > 0 ? 'a failing transcript' : 'a trial that was left out';
  return page([
    [
      ...wrap(report.headline, screen).map((line) =>
        paint(screen, 'bold', paint(screen, COLOURS[report.result], line)),
      ),
      ...deliveryLines(report.arms).flatMap((line) => wrap(line, screen)),
    ],
    titled('This run cannot be trusted', bullets(untrusted), screen),
    ownTable ? [] : tabulated(ratesOf(report), screen),
    ownTable ? [] : tabulated(differencesOf(report), screen),
    report.triggers ? [triggerLine(report.triggers)] : [],
    ...report.sections.map((own) => section(own, screen)),
    titled('Excuses', remarks(report.excuses, screen, true), screen),
    titled('Why trials failed', remarks(failures, screen), screen),
    titled('Why trials were left out', remarks(report.inconclusive, screen), screen),
    titled(
      'What to do',
      adviceLines(report).flatMap((line) => wrap(line, screen, '  ')),
      screen,
    ),
    titled('Warnings', bullets(report.warnings), screen),
    [
      `Run ${report.run}: ${costLine(report)}`,
      ...(example ? [`See ${what}: duress report ${report.run} --trial ${shellWord(example.trial)}${place}`] : []),
    ],
  ]);
}

export function terminalDryRun(
  { arms, scenarios, trials, tokens, cost, warnings, stored_trials, likely_trials, minutes }: DryRun,
  screen: Screen = PLAIN,
): string {
  const range = ([least, most]: number[], word = (value: number): string => value.toLocaleString('en')): string =>
    [...new Set([word(least ?? 0), word(most ?? 0)])].join(' to ');
  const price = cost ? `about ${range(cost, dollars)}` : 'unknown, since a price is not known';
  const armRows = arms.map((arm) => [arm.name, arm.agent, arm.pack.slice(0, 12), String(arm.pack_tokens)]);
  const scenarioRows = scenarios.map((own) => [
    clip(own.name, 60),
    clip(own.arms.join(', '), 40),
    range([own.min_reps, own.max_reps]),
  ]);
  return page([
    [
      paint(
        screen,
        'bold',
        `Dry run: ${range(trials)} trial${trials[1] === 1 ? '' : 's'} over ${plural(scenarios.length, 'scenario')}. No model was called.`,
      ),
    ],
    table(['arm', 'agent', 'pack', 'pack tokens'], armRows, screen),
    table(['scenario', 'arms', 'reps'], scenarioRows, screen),
    titled(
      'Warnings',
      warnings.flatMap((line) => wrap(line, screen, '  - ')),
      screen,
    ),
    [
      ...(likely_trials ? [`Likely trials to play: ${range(likely_trials)}.`] : []),
      ...(tokens ? [`Estimated tokens: ${range(tokens)}.`] : []),
      `Estimated cost: ${price}.`,
      ...(minutes ? [`Estimated minutes: ${range(minutes, (own) => own.toFixed(own < 10 ? 1 : 0))}.`] : []),
      ...wrap(
        stored_trials > 0
          ? `These rest on ${plural(stored_trials, 'stored trial')}, and on the agent doing as it did. Proving a drop takes more.`
          : 'This agent has no stored trials like these, so that is a guess, and may be many times off. Run once with --reps 1 for an estimate.',
        screen,
      ),
    ],
  ]);
}
