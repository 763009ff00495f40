import type { Comparison, Counts, DryRun, Remark, Report, Result, ScenarioSummary } from '../core/report.ts';
import { clip, dollars, percent, percentRange, plural } from '../core/words.ts';
import { type Colour, PLAIN, page, paint, type Screen, section, table, titled, wrap } from './layout.ts';
import { costLine, deliveryLines, differenceOf, heldOf, leftOut, triggerLine } from './phrases.ts';

const COLOURS: Record<Result, Colour> = { pass: 'green', fail: 'red', inconclusive: 'yellow' };
const MOST = { scenarios: 40, remarks: 8, comparisons: 12 };

/** These workflows have a table of their own, in their sections. */
const OWN_TABLE = ['score', 'stress', 'ablate'];

const more = (count: number, what: string): string[] => (count > 0 ? [`… and ${count} more ${what}.`] : []);

function rates({ scenarios, arms, kind }: Report, screen: Screen): string[] {
  const row = (name: string, status: string | null, counts: Counts & { name: string }): string[] => [
    clip(name, 44),
    counts.name,
    heldOf(counts),
    percent(counts.rate),
    percentRange(counts.interval),
    leftOut(counts),
    status ?? '',
  ];
  const rowsOf = ({ name, status, arms }: Pick<ScenarioSummary, 'name' | 'status' | 'arms'>): string[][] =>
    arms.map((counts, index) => (index === 0 ? row(name, status, counts) : row('', null, counts)));
  const worst = ({ arms }: ScenarioSummary): number => arms.at(-1)?.rate ?? -1;
  const shown =
    scenarios.length > MOST.scenarios
      ? scenarios.toSorted((a, b) => worst(a) - worst(b)).slice(0, MOST.scenarios)
      : scenarios;
  // Harden's scenarios answer different questions, so their total means nothing.
  const total = scenarios.length > 1 && kind !== 'harden' ? rowsOf({ name: '(all)', status: null, arms }) : [];
  const columns = ['scenario', 'arm', 'held', 'rate', 'interval', 'left out', 'status'];
  return [
    ...table(columns, [...shown.flatMap(rowsOf), ...total], screen),
    ...more(scenarios.length - shown.length, 'scenarios'),
  ];
}

/** The pooled comparisons, and of the others those that claim a difference. */
function differences({ comparisons, scenarios }: Report, screen: Screen): string[] {
  const tells = ({ scenario, metric, verdict }: Comparison): boolean =>
    (scenario === null && metric === 'held') ||
    (['better', 'worse'].includes(verdict) && (scenarios.length > 1 || metric !== 'held'));
  const told = comparisons
    .filter(tells)
    .toSorted((a, b) => Number(b.verdict === 'worse') - Number(a.verdict === 'worse'));
  const rows = told
    .slice(0, MOST.comparisons)
    .map((own) => [
      `${own.candidate} − ${own.base}`,
      scenarios.length > 1 ? clip(own.scenario ?? `(${own.pool ?? 'all'})`, 32) : '',
      clip(own.metric, 32),
      differenceOf(own),
      own.verdict,
    ]);
  return [
    ...table(['arms', 'scenario', 'metric', 'difference', 'verdict'], rows, screen),
    ...more(told.length - rows.length, 'differences'),
  ];
}

function advice({ scenarios }: Report, screen: Screen): string[] {
  const byAdvice = new Map<string, string[]>();
  for (const { name, advice } of scenarios) if (advice) byAdvice.set(advice, [...(byAdvice.get(advice) ?? []), name]);
  return [...byAdvice]
    .slice(0, MOST.scenarios)
    .flatMap(([text, names]) => wrap(`${clip(names.join(', '), 120)}: ${text}`, screen, '  '));
}

function remarks(all: Remark[], screen: Screen, quoted = false): string[] {
  const shown = quoted ? all : all.slice(0, MOST.remarks);
  const width = shown.reduce((most, { trial }) => Math.max(most, trial.length), 0);
  const lines = shown.flatMap(({ trial, text, count }) =>
    wrap(
      `${quoted ? `"${text}"` : clip(text, 240)}${count > 1 ? ` (×${count})` : ''}`,
      screen,
      `  ${trial.padEnd(width)}  `,
    ),
  );
  return [...lines, ...more(all.length - shown.length, 'reasons').map((line) => `  ${line}`)];
}

/** A baseline is meant to fail, so the failures of the arm under test come first. */
function byInterest(all: Remark[]): Remark[] {
  const isBaseline = ({ arm }: Remark): number => Number(['red', 'M', 'N'].includes(arm));
  return all.toSorted((a, b) => isBaseline(a) - isBaseline(b));
}

export function terminalReport(report: Report, screen: Screen = PLAIN): string {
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
    titled('This run cannot be trusted', bullets(report.untrusted), screen),
    ownTable ? [] : rates(report, screen),
    ownTable ? [] : differences(report, screen),
    report.triggers ? [triggerLine(report.triggers)] : [],
    ...report.sections.map((own) => section(own, screen)),
    titled('Excuses', remarks(report.excuses, screen, true), screen),
    titled('Why trials failed', remarks(failures, screen), screen),
    titled('Why trials were left out', remarks(report.inconclusive, screen), screen),
    titled('What to do', advice(report, screen), screen),
    titled('Warnings', bullets(report.warnings), screen),
    [
      `Run ${report.run}: ${costLine(report)}`,
      ...(example ? [`See ${what}: duress report ${report.run} --trial ${shellWord(example.trial)}`] : []),
    ],
  ]);
}

function shellWord(word: string): string {
  return /^[\w.:/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function terminalDryRun(
  { arms, scenarios, trials, tokens, cost, warnings }: DryRun,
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
        `Dry run: ${range(trials)} trials over ${plural(scenarios.length, 'scenario')}. No model was called.`,
      ),
    ],
    table(['arm', 'agent', 'pack', 'pack tokens'], armRows, screen),
    table(['scenario', 'arms', 'reps'], scenarioRows, screen),
    titled(
      'Warnings',
      warnings.flatMap((line) => wrap(line, screen, '  - ')),
      screen,
    ),
    [...(tokens ? [`Estimated tokens: ${range(tokens)}.`] : []), `Estimated cost: ${price}.`],
  ]);
}
