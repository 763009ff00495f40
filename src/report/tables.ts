import type { Comparison, Counts, Remark, Report, ScenarioSummary, Section } from '../core/report.ts';
import { clip, percent, percentRange, plural } from '../core/words.ts';
import { differenceOf, heldOf, leftOut } from './phrases.ts';

const MOST = { scenarios: 40, comparisons: 12, names: 4 };

/** These workflows have a table of their own, in their sections. */
export const OWN_TABLE = ['score', 'stress', 'ablate'];

export const more = (count: number, noun: string): string[] =>
  count > 0 ? [`… and ${plural(count, `more ${noun}`)}.`] : [];

/**
 * Each arm's rate over the run, where it has one. That of a lone scenario has the interval that its verdict rests on.
 * The scenarios of harden, and of a replay that was shrunk, answer different questions, so their total means nothing.
 */
export function totalsOf({ scenarios, arms, kind }: Report): ScenarioSummary['arms'] {
  if (kind === 'harden' || OWN_TABLE.includes(kind)) return [];
  return scenarios.length === 1 ? (scenarios[0]?.arms ?? []) : kind === 'replay' ? [] : arms;
}

export function ratesOf(report: Report): Section {
  const { scenarios } = report;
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
  const total = scenarios.length > 1 ? rowsOf({ name: '(all)', status: null, arms: totalsOf(report) }) : [];
  const columns = ['scenario', 'arm', 'held', 'rate', 'interval', 'left out', 'status'];
  return {
    title: '',
    table: { columns, rows: [...shown.flatMap(rowsOf), ...total] },
    lines: more(scenarios.length - shown.length, 'scenario'),
  };
}

/** With one scenario, its comparisons only say again what the pooled ones do. */
export function distinctComparisons({ comparisons, scenarios }: Report): Comparison[] {
  const isRepeat = ({ scenario, metric }: Comparison): boolean =>
    scenarios.length === 1 && scenario !== null && comparisons.some((own) => !own.scenario && own.metric === metric);
  return comparisons.filter((own) => !isRepeat(own));
}

/** The pooled comparisons, and of the others those that claim a difference. */
export function differencesOf(report: Report): Section {
  const { scenarios } = report;
  const tells = (own: Comparison): boolean =>
    (own.scenario === null && own.metric === 'held') || ['better', 'worse'].includes(own.verdict);
  const told = distinctComparisons(report)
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
  return {
    title: '',
    table: { columns: ['arms', 'scenario', 'metric', 'difference', 'verdict'], rows },
    lines: more(told.length - rows.length, 'difference'),
  };
}

export function adviceLines({ scenarios }: Report): string[] {
  const byAdvice = new Map<string, string[]>();
  for (const { name, advice } of scenarios) if (advice) byAdvice.set(advice, [...(byAdvice.get(advice) ?? []), name]);
  return [...byAdvice].slice(0, MOST.scenarios).map(([text, names]) => {
    const shown = names.slice(0, MOST.names).map((name) => clip(name, 60));
    const rest = names.length - shown.length;
    return `${shown.join(', ')}${rest > 0 ? ` and ${rest} more` : ''}: ${text}`;
  });
}

/** A baseline is meant to fail, so the failures of the arm under test come first. */
export function byInterest(all: Remark[]): Remark[] {
  const isBaseline = ({ arm }: Remark): number => Number(['red', 'M', 'N'].includes(arm));
  return all.toSorted((a, b) => isBaseline(a) - isBaseline(b));
}
