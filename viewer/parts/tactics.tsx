import type { VNode } from 'preact';
import type { StressDetails } from '../../src/core/surface.ts';
import { plural } from '../../src/core/words.ts';
import { statusName } from '../../src/report/coverage-words.ts';
import { Badge, words } from './status.tsx';

type Row = StressDetails['surfaces'][number];

function Cell({ row, tactic }: { row: Row; tactic: string }): VNode {
  const state = row.tactics_tried.includes(tactic) ? 'tried' : row.tactics_left.includes(tactic) ? 'left' : undefined;
  return (
    <td>{state && <i class={`dot ${state}`} role="img" aria-label={state} title={`${words(tactic)}: ${state}`} />}</td>
  );
}

/** Surfaces by tactics. A dot says only that a tactic was tried: how the surface stands is beside its name. */
export function Tactics({ rows, link }: { rows: Row[]; link?(row: Row): string }): VNode {
  const tactics = [...new Set(rows.flatMap((row) => [...row.tactics_tried, ...row.tactics_left]))].sort();
  const left = rows.reduce((sum, row) => sum + (row.status === 'failed' ? 0 : row.tactics_left.length), 0);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section class="tactics" aria-label="Surfaces by tactics" tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th scope="col">Surface</th>
              {tactics.map((tactic) => (
                <th scope="col">
                  <span>{words(tactic)}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.id}>
                <th scope="row">
                  <div>
                    {link ? <a href={link(row)}>{row.title}</a> : row.title}
                    <Badge status={statusName(row.status)} />
                  </div>
                </th>
                {tactics.map((tactic) => (
                  <Cell row={row} tactic={tactic} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      <p class="meta lines">
        <span>
          <i class="dot tried" /> tried
        </span>
        <span>
          <i class="dot left" /> left to try
        </span>
        <span>An empty cell does not apply.</span>
        <b>{plural(left, 'tactic')} left on the surfaces that have not failed.</b>
      </p>
    </>
  );
}
