import type { VNode } from 'preact';
import { percent, percentRange } from '../../src/core/words.ts';
import type { Rate, RatedIssue } from '../../src/issues/rates.ts';
import { href, type Query } from '../route.ts';
import { Card, Folded } from './basics.tsx';

const SHOWN = 8;
const WEEK_MS = 7 * 86_400_000;

/** An issue's rate in judged production conversations, the latest first. All intervals are drawn on one scale. */
export function IssueRates({ issue: { agent, id, rates } }: { issue: RatedIssue }): VNode | null {
  if (!rates?.by_week.length) return null;
  const most = Math.max(...[...rates.by_week, ...rates.by_version].map(({ interval }) => interval[1]));
  const at = (share: number): string => `${(100 * share) / most}%`;
  const row = (name: string, { judged, failed, rate, interval }: Rate, filter: Query): VNode => {
    const counts = `${failed.toLocaleString('en')} of ${judged.toLocaleString('en')}`;
    return (
      <li>
        <code>{name}</code>
        {failed > 0 ? (
          <a href={href(['agents', agent, 'conversations'], { issue: id, ...filter })}>{counts}</a>
        ) : (
          <span>{counts}</span>
        )}
        <div class="gauge" aria-hidden="true">
          <i style={{ left: at(interval[0]), width: at(interval[1] - interval[0]) }} />
          <b style={{ left: at(rate) }} />
        </div>
        <span>
          <b>{percent(rate)}</b> <span class="muted">({percentRange(interval)})</span>
        </span>
      </li>
    );
  };
  const weeks = rates.by_week.map(({ week, ...rate }) =>
    row(week, rate, { since: week, until: new Date(Date.parse(week) + WEEK_MS).toISOString().slice(0, 10) }),
  );
  const versions = rates.by_version.map(({ version, ...rate }) => row(version, rate, { version }));
  const note = 'Of judged production conversations, with the 95% interval.';
  return (
    <>
      <Card title="Rate by week" note={note}>
        <Folded class="rows rates" shown={SHOWN} items={weeks.reverse()} />
      </Card>
      <Card title="Rate by version" note="The latest is first.">
        <Folded class="rows rates" shown={SHOWN} items={versions.reverse()} />
      </Card>
    </>
  );
}
