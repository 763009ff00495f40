import type { Mark, RunView, ScenarioRow } from '../src/report/views/shapes.ts';
import { toneOf } from './parts/status.tsx';

/** What the counts of a run narrow it to. `show` is an outcome, `partial`, `contaminated` or `retried`. */
export interface Filter {
  show?: string;
  arm?: string;
  scenario?: string;
}

export function filterOf({ show, arm, scenario }: Record<string, string>): Filter {
  return { show, arm, scenario };
}

function isShown(mark: Mark, show: string | undefined): boolean {
  return !show || mark.outcome === show || mark[show as 'partial'] === true;
}

/** Regressions first, then what else went wrong, then what is undecided, and otherwise as planned. */
function ranked({ report, subject, rows }: RunView): ScenarioRow[] {
  const worse = new Set(report.comparisons.filter(({ verdict }) => verdict === 'worse').map((c) => c.scenario));
  const ranks = new Map(
    report.scenarios.map(({ name, status, arms }) => {
      const tone = toneOf(status ?? 'pass');
      const rate = arms.find((arm) => arm.name === subject)?.rate ?? 0.999;
      return [name, (worse.has(name) ? 0 : tone === 'bad' ? 2 : tone === 'warn' ? 4 : 6) + rate];
    }),
  );
  // A case that was never asked for is in the plan, and not in the report.
  return rows
    .filter(({ name }) => ranks.has(name))
    .toSorted((a, b) => (ranks.get(a.name) ?? 0) - (ranks.get(b.name) ?? 0));
}

/** The rows and marks that pass the filter, in the order that the run page shows and the arrow keys follow. */
export function visibleRows(run: RunView, { show, arm, scenario }: Filter): ScenarioRow[] {
  const rows = ranked(run).filter(({ name }) => !scenario || name === scenario);
  if (!show && !arm) return rows;
  const keep = (cell: ScenarioRow['cells'][number]): Mark[] =>
    arm && cell.arm !== arm ? [] : cell.marks.filter((mark) => isShown(mark, show));
  return rows
    .map((row) => ({ ...row, cells: row.cells.map((cell) => ({ ...cell, marks: keep(cell) })) }))
    .filter(({ cells }) => cells.some(({ marks }) => marks.length > 0));
}

export function marksOf(rows: ScenarioRow[]): Mark[] {
  return rows.flatMap(({ cells }) => cells.flatMap(({ marks }) => marks));
}
