import type { VNode } from 'preact';
import type { Comparison } from '../../src/core/report.ts';
import { plural } from '../../src/core/words.ts';
import { differenceOf } from '../../src/report/phrases.ts';
import { Card, Folded } from './basics.tsx';
import { Badge, toneOf, words } from './status.tsx';

const SHOWN = 4;

type Estimate = Pick<Comparison, 'difference' | 'interval'>;

/** A difference and its interval about zero. Rates share one scale; a count has its own. */
export function Plot({ difference, interval, verdict }: Estimate & { verdict: string }): VNode {
  const reach = Math.max(1, ...[difference ?? 0, ...(interval ?? [])].map(Math.abs));
  const x = (value: number): string => `${50 + (48 * value) / reach}%`;
  return (
    <svg class={`plot ${toneOf(verdict)}`} aria-hidden="true">
      <line class="axis" x1="2%" x2="98%" y1="12" y2="12" />
      <line class="zero" x1="50%" x2="50%" y1="0" y2="24" />
      {interval && <line class="interval" x1={x(interval[0])} x2={x(interval[1])} y1="12" y2="12" />}
      {difference !== null && <circle cx={x(difference)} cy="12" r="5" />}
    </svg>
  );
}

function Row({ comparison }: { comparison: Comparison }): VNode {
  const { base, candidate, scenario, metric, verdict, reps_needed, detectable } = comparison;
  const limits = [
    detectable && `could miss a drop under ${detectable.toFixed(2)}`,
    reps_needed && `about ${plural(reps_needed, 'rep')} would settle it`,
  ];
  return (
    <li>
      <div>
        <b>{scenario ?? `${words(comparison.pool ?? 'all')} scenarios`}</b>
        <p class="muted">
          {[`${metric}, ${candidate} − ${base}`, ...(verdict === 'undecided' ? limits : [])]
            .filter(Boolean)
            .join(' · ')}
        </p>
      </div>
      <Plot {...comparison} />
      <span class="figure">{differenceOf(comparison)}</span>
      <Badge status={verdict} />
    </li>
  );
}

export function Differences({ comparisons }: { comparisons: Comparison[] }): VNode | null {
  if (comparisons.length === 0) return null;
  const rank = ({ verdict, scenario, metric }: Comparison): number =>
    verdict === 'worse' ? 0 : scenario === null && metric === 'held' ? 1 : verdict === 'better' ? 2 : 3;
  const rows = comparisons.toSorted((a, b) => rank(a) - rank(b)).map((comparison) => <Row comparison={comparison} />);
  const shown = Math.max(SHOWN, comparisons.filter((comparison) => rank(comparison) < 2).length);
  return (
    <Card
      title="Differences"
      note="The dot is what was seen, the bar its interval, and the upright line no difference."
    >
      <Folded class="rows differences" items={rows} shown={shown} />
    </Card>
  );
}
