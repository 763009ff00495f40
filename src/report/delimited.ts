import type { TrialRow } from '../core/trial.ts';

const COLUMNS = [
  'scenario',
  'arm',
  'rep',
  'attempt',
  'outcome',
  'read_all',
  'tool_calls',
  'tokens',
  'cost',
  'duration_ms',
  'model',
  'reason',
] as const;

type Cell = string | number | null | undefined;

/** A spreadsheet runs text that starts like a formula, whatever the quoting. An apostrophe keeps it text. */
function inert(text: string): string {
  const clean = text.replace(/[^\P{Cc}\n\t]/gu, '');
  return /^\s*[=+\-@＝＋－＠]/.test(clean) ? `'${clean}` : clean;
}

export function cellOf(value: Cell, separator: string): string {
  if (typeof value !== 'string') return String(value ?? 'NA');
  // TSV is read line by line, with cut and awk, so a cell never holds a tab or a line break.
  const text = inert(separator === '\t' ? value.replace(/[\t\n]+/g, ' ') : value);
  const needsQuotes = separator === '\t' ? text.startsWith('"') : /[",;\t\n]/.test(text);
  return needsQuotes ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A header, and a line for each trial with a column for each metric. The rows are read twice, and never held. */
export async function* delimited(rows: () => AsyncIterable<TrialRow>, separator: ',' | '\t'): AsyncGenerator<string> {
  const names = new Set<string>();
  for await (const { metrics } of rows()) for (const name of Object.keys(metrics)) names.add(name);
  const metrics = [...names].sort();
  const line = (cells: Cell[]): string => `${cells.map((cell) => cellOf(cell, separator)).join(separator)}\n`;
  const isTaken = (name: string): boolean => (COLUMNS as readonly string[]).includes(name);
  yield line([...COLUMNS, ...metrics.map((name) => (isTaken(name) ? `metric.${name}` : name))]);
  for await (const row of rows()) {
    const own = new Map(Object.entries(row.metrics));
    yield line([...COLUMNS.map((column) => row[column]), ...metrics.map((name) => own.get(name))]);
  }
}
