import type { VNode } from 'preact';
import type { Remark, Report, Section } from '../../src/core/report.ts';
import { dollars, plural } from '../../src/core/words.ts';
import type { CompareDetails } from '../../src/features/compare/compare.ts';
import type { Hardening } from '../../src/report/features/harden.ts';
import { costLine } from '../../src/report/phrases.ts';
import type { RunView } from '../../src/report/views/shapes.ts';
import { marksOf } from '../filter.ts';
import { trialHref } from '../route.ts';
import { Card, Folded, Sentence, Table } from './basics.tsx';
import { Lines } from './patch.tsx';
import { words } from './status.tsx';

const SHOWN = 6;
/** Enough of an excuse to find it by. */
const EXCUSE_START = 80;

interface RemarksProps {
  title: string;
  run: string;
  remarks: (Omit<Remark, 'arm' | 'count'> & Partial<Remark>)[];
  /** They are excuses, and each link opens at its words. */
  quoted?: boolean;
}

export function Remarks({ title, run, remarks, quoted }: RemarksProps): VNode | null {
  if (remarks.length === 0) return null;
  const rows = remarks.map(({ scenario, arm, trial, text, count }) => (
    <li>
      <a href={trialHref(run, trial, { excuse: quoted ? [...text].slice(0, EXCUSE_START).join('') : null })}>
        {text || 'An empty reply'}
      </a>
      <p class="muted">{[scenario, arm, count && plural(count, 'trial')].filter(Boolean).join(' · ')}</p>
    </li>
  ));
  return (
    <Card title={title}>
      <Folded class="rows remarks" items={rows} shown={SHOWN} />
    </Card>
  );
}

/** A cell that names one of the run's trials opens it. */
export function OwnSection({ section, run }: { section: Section; run?: RunView }): VNode {
  const { title, lines = [], table: { columns, rows } = { columns: [], rows: [] }, verbatim } = section;
  const trials = new Set(run && rows.length > 0 ? marksOf(run.rows).map(({ id }) => id) : []);
  const filled = (cells: string[]): string[] => cells.filter((_, index) => rows.some((row) => row[index]));
  const labels = filled(columns);
  return (
    <Card title={title}>
      {rows.length > 0 && (
        <Table label={title} columns={labels}>
          {rows.map((row) => (
            <tr class={labels.length > 3 ? 'stacks' : undefined}>
              {filled(row).map((cell, index) => (
                <td data-label={labels[index]}>
                  {run && trials.has(cell) ? <a href={trialHref(run.report.run, cell)}>{cell}</a> : cell}
                </td>
              ))}
            </tr>
          ))}
        </Table>
      )}
      {verbatim && <Lines lines={lines} />}
      {!verbatim && lines.length > 0 && (
        <p class="lines">
          <Sentence text={lines.join('\n')} />
        </p>
      )}
    </Card>
  );
}

/** Every scenario that the run chose to leave out, where the report's sentences name only the first few. */
export function NotPlayed({ report: { kind, details } }: { report: Report }): VNode | null {
  const apart = kind === 'compare' ? (details as CompareDetails).affected?.left_out : undefined;
  const names = kind === 'harden' ? (details as Hardening).unplayed : (apart ?? []).map(({ scenario }) => scenario);
  if (names.length === 0) return null;
  return (
    <Card title={`${plural(names.length, 'scenario')} not played`} note="The verdict says nothing of these.">
      <Folded class="chips lines" shown={4 * SHOWN} items={names.map((name) => <li class="chip">{name}</li>)} />
    </Card>
  );
}

export function Cost({ report }: { report: Report }): VNode {
  const rows = Object.entries(report.usage.roles).map(([role, { input, cached, output, cost }]) => [
    words(role),
    ...[input, cached, output].map((count) => count?.toLocaleString('en') ?? ''),
    dollars(cost),
  ]);
  const columns = ['role', 'input tokens', 'of them cached', 'output tokens', 'cost'];
  return <OwnSection section={{ title: 'Cost', table: { columns, rows }, lines: [costLine(report)] }} />;
}
