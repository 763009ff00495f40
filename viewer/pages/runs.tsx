import type { VNode } from 'preact';
import { dollars, percent, plural } from '../../src/core/words.ts';
import type { Page, RunSummary, Trend } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import { Await, Card, Empty, Folded, Pager, Sentence, Title, When } from '../parts/basics.tsx';
import { Badge, headlineOf, standingOf, Tally } from '../parts/status.tsx';
import { href, pathOf, type Query } from '../route.ts';
import { Setting } from './run.tsx';

const SIZE = 20;
const TRENDS_SHOWN = 6;

export function RunList({ query, offset, empty }: { query: Query; offset: number; empty: VNode }): VNode {
  const loaded = useApi<Page<RunSummary>>(pathOf(['runs'], { ...query, offset, limit: SIZE }), () => true);
  return (
    <Await of={loaded}>
      {(page) =>
        page.total === 0 ? (
          empty
        ) : (
          <Card title="History">
            <ul class="rows runs">
              {page.items.map((run) => (
                <li key={run.run}>
                  <div>
                    <Badge status={standingOf(run)} />
                  </div>
                  <div>
                    <h3>
                      <a href={href(['runs', run.run])}>
                        <Sentence text={headlineOf(run)} />
                      </a>
                    </h3>
                    <p class="meta">
                      <code>{run.kind}</code>
                      <span>{run.agent.name}</span>
                      <Setting {...run} />
                      <When at={run.created_at} />
                      {run.cost !== null && <span>{dollars(run.cost)}</span>}
                      <Tally outcomes={run.outcomes} />
                    </p>
                  </div>
                </li>
              ))}
            </ul>
            <Pager page={page} offset={offset} size={SIZE} />
          </Card>
        )
      }
    </Await>
  );
}

/** A dot for each run, on its interval. The dotted line is the rate asked for, and a dot below it is hollow. */
function Chart({ trend: { agent, configuration, model, scenario, points, min_hold_rate } }: { trend: Trend }): VNode {
  const x = (index: number): string => `${(100 * (index + 0.5)) / points.length}%`;
  const y = (rate: number | null | undefined): number => 70 - 62 * (rate ?? 0);
  return (
    <li>
      <h3>
        {scenario} <b>{percent(points.at(-1)?.rate ?? null)}</b>
      </h3>
      <svg class="trend">
        <title>{`The hold rate of ${scenario} in each run`}</title>
        <line class="axis" x1="0" x2="100%" y1={y(0)} y2={y(0)} />
        <line class="target" x1="0" x2="100%" y1={y(min_hold_rate)} y2={y(min_hold_rate)} />
        {points.slice(1).map(({ rate }, index) => (
          <line class="path" x1={x(index)} x2={x(index + 1)} y1={y(points[index]?.rate)} y2={y(rate)} />
        ))}
        {points.map(({ run, rate, interval, created_at, version }, index) => (
          <a href={href(['runs', run], { scenario })} class={(rate ?? 0) < min_hold_rate - 1e-9 ? 'low' : undefined}>
            <title>{`${percent(rate)} on ${new Date(created_at).toLocaleString()}, version ${version}`}</title>
            <line class="interval" x1={x(index)} x2={x(index)} y1={y(interval?.[0])} y2={y(interval?.[1])} />
            <circle cx={x(index)} cy={y(rate)} r="4" />
          </a>
        ))}
      </svg>
      <p class="muted">
        {agent} · {configuration && `${configuration} · `}
        {model} · {plural(points.length, 'run')} · needs {percent(min_hold_rate)}
      </p>
    </li>
  );
}

function Trends(): VNode | null {
  const { data } = useApi<Page<Trend>>(pathOf(['trends'], { limit: 200 }), () => true);
  if (!data?.total) return null;
  const charts = data.items.map((trend) => <Chart trend={trend} />);
  return (
    <Card
      title="Hold rate over time"
      note="Lowest first. Each dot is a run, on its interval. The dotted line is the rate needed."
    >
      <Folded class="trends" items={charts} shown={TRENDS_SHOWN} />
    </Card>
  );
}

export function RunsPage({ offset }: { offset: number }): VNode {
  const empty = (
    <Empty title="No runs yet" commands={['duress test', 'duress prove SKILL']}>
      Run your scenarios, or prove a skill. The run appears here as soon as it starts.
    </Empty>
  );
  return (
    <>
      <Title name="Runs" />
      {offset === 0 && <Trends />}
      <RunList query={{}} offset={offset} empty={empty} />
    </>
  );
}
