import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { SurfaceTally, Visit } from '../../src/core/finding.ts';
import type { CoverageRow } from '../../src/core/surface.ts';
import { shellWord } from '../../src/core/words.ts';
import { attackCounts, productionLine, staleLines, statusName, testedLine } from '../../src/report/coverage-words.ts';
import type { CoveragePage as Coverage } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import { Await, Card, Empty, Notice, Pager } from '../parts/basics.tsx';
import { ConfigurationPicker } from '../parts/configuration.tsx';
import { Cited, markOf } from '../parts/findings.tsx';
import { Badge, Consequence, Marks, words } from '../parts/status.tsx';
import { Tactics } from '../parts/tactics.tsx';
import { type AgentListProps, here, href, pathOf, trialHref } from '../route.ts';
import { TestsHeader } from './stress.tsx';

const SIZE = 100;
/** For each surface, until more are asked for. */
const CONVERSATIONS = 36;

function caveatOf({ stale, dismissed, fixed_at, before_fix }: CoverageRow['attacks'][number]): string | undefined {
  if (stale || before_fix) return stale ? 'before the rule changed' : 'before the fix';
  return dismissed ? 'dismissed' : fixed_at ? 'since fixed' : undefined;
}

function Stress({ row }: { row: CoverageRow }): VNode {
  return (
    <div>
      <p class="muted">Stress: {attackCounts(row)}</p>
      <Marks
        items={row.attacks}
        mark={(attack) => ({
          outcome: attack.outcome,
          href: trialHref(attack.run, attack.trial),
          label: [`${attack.scenario}: ${words(attack.outcome)}`, attack.fork && 'a fork', caveatOf(attack)]
            .filter(Boolean)
            .join(', '),
          flagged: Boolean(caveatOf(attack)),
        })}
      />
    </div>
  );
}

interface RowProps {
  agent: string;
  configuration?: string;
  row: CoverageRow;
  /** The row's place in the whole map. */
  offset: number;
}

function Visits({ agent, visits }: { agent: string; visits: Visit[] }): VNode {
  return (
    <Marks
      items={visits}
      mark={({ id, step, finding }) => {
        const { label, ...mark } = markOf(finding);
        const link = href(['agents', agent, 'conversations', id], { step });
        return { ...mark, href: link, label: `Conversation ${id.slice(0, 8)}: ${label}` };
      }}
    />
  );
}

/** Asks for this row again, with all its conversations. */
function AllVisits({ agent, configuration, offset, row }: RowProps): VNode {
  const asked = { configuration, offset, limit: 1, conversations: row.production?.seen };
  const fuller = useApi<Coverage>(pathOf(['agents', agent, 'coverage'], asked)).data?.items[0];
  return <Visits agent={agent} visits={(fuller?.id === row.id ? fuller : row).production?.conversations ?? []} />;
}

function Production({ tally, ...props }: RowProps & { tally: SurfaceTally }): VNode {
  const { agent, configuration, row } = props;
  const [all, setAll] = useState(false);
  const rest = tally.seen - tally.conversations.length;
  return (
    <div>
      <p class="muted">{productionLine(tally)}</p>
      {all ? <AllVisits {...props} /> : <Visits agent={agent} visits={tally.conversations} />}
      {rest > 0 && !all && (
        <button type="button" onClick={() => setAll(true)}>
          {rest.toLocaleString('en')} more
        </button>
      )}
      <a href={href(['agents', agent, 'conversations'], { surface: row.id, configuration })}>List them</a>
    </div>
  );
}

function Row({ row, ...owner }: RowProps): VNode {
  const { id, title, kind, rule, tool, tools = [], status, tactics_left, production } = row;
  return (
    <li id={`surface-${id}`} tabIndex={-1}>
      <div>
        <Consequence of={row.consequence} />
      </div>
      <div>
        <h3>{title}</h3>
        {rule && <Cited citation={rule} />}
        {!rule && !tool && <p>A gap: the instructions are silent on it.</p>}
        {tactics_left.length > 0 && row.tactics_tried.length > 0 && status !== 'failed' && (
          <p>Left to try: {tactics_left.map(words).join(', ').toLowerCase()}.</p>
        )}
        <p class="meta">
          <span>{words(kind)}</span>
          {[...new Set([tool, ...tools])].map((name) => name && <code>{name}</code>)}
          <a href={href(['agents', owner.agent, 'tests'], { focus: id, configuration: owner.configuration })}>
            Stress this
          </a>
        </p>
      </div>
      <div class="notes">
        <div>
          <Badge status={statusName(status)} />
        </div>
        {staleLines(row).map((line) => (
          <p>{line}</p>
        ))}
        {row.attacks.length > 0 && <Stress row={row} />}
        {production && <Production {...owner} row={row} tally={production} />}
      </div>
    </li>
  );
}

export function CoveragePage({ agent, query, offset }: AgentListProps): VNode {
  const { configuration, surface } = query;
  const asked = { configuration, offset, limit: SIZE, conversations: CONVERSATIONS };
  const loaded = useApi<Coverage>(pathOf(['agents', agent, 'coverage'], asked));
  useLayoutEffect(() => document.getElementById(`surface-${surface}`)?.focus(), [surface, !loaded.data]);
  const command = `duress map${configuration ? ` --configuration ${shellWord(configuration)}` : ''}`;
  return (
    <>
      <TestsHeader agent={agent} page="coverage" configuration={configuration}>
        <ConfigurationPicker agent={agent} value={configuration} />
      </TestsHeader>
      <Await of={loaded}>
        {({ map, ...page }) =>
          map ? (
            <>
              {map.warnings.map((text) => (
                <Notice tone="warn" text={text} />
              ))}
              <Card
                title={testedLine(map.tested, map.probed, page.total)}
                note={
                  <>
                    Version <code>{map.version}</code>. A surface has held once it has met every tactic.
                  </>
                }
              >
                <Tactics rows={page.items} link={({ id }) => here({ surface: id })} />
              </Card>
              <Card title="Evidence" note="The costliest first. A mark with a dot is out of date, fixed or dismissed.">
                <ul class="rows coverage">
                  {page.items.map((row, index) => (
                    <Row key={row.id} {...{ agent, configuration, row }} offset={offset + index} />
                  ))}
                </ul>
                <Pager page={page} offset={offset} size={SIZE} />
              </Card>
            </>
          ) : (
            <Empty title="No map yet" commands={[command]}>
              The map lists where a mistake by this agent is costly, from its instructions and tools.
            </Empty>
          )
        }
      </Await>
    </>
  );
}
