import type { VNode } from 'preact';
import type { Citation } from '../../src/core/finding.ts';
import type { CoverageRow } from '../../src/core/surface.ts';
import { percent, plural } from '../../src/core/words.ts';
import type { CoveragePage as Coverage } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import { Await, Card, Empty, Notice, Pager } from '../parts/basics.tsx';
import { Badge, Consequence, MarkLink, words } from '../parts/status.tsx';
import { href, pathOf, trialHref } from '../route.ts';
import { TestsHeader } from './stress.tsx';

const SIZE = 100;
const CONVERSATIONS_SHOWN = 30;
const STATUS_NAMES: Partial<Record<CoverageRow['status'], string>> = {
  seen: 'seen in production',
  retest: 'needs a new test',
};

export function Cited({ citation: { path, line, quote } }: { citation: Citation }): VNode {
  return (
    <blockquote>
      {quote}{' '}
      <code class="muted">
        {path}:{line}
      </code>
    </blockquote>
  );
}

function Evidence({ agent, row }: { agent: string; row: CoverageRow }): VNode {
  const { attacks, production, held, failed, dismissed } = row;
  const conversations = production?.conversations.toSorted((a, b) => Number(b.failed) - Number(a.failed)) ?? [];
  return (
    <>
      {attacks.length > 0 && (
        <div>
          <p class="muted">
            Stress: {held} held, {failed} failed{dismissed > 0 && `, ${dismissed} dismissed`}
          </p>
          <div class="marks">
            {attacks.map(({ run, trial, scenario, outcome, stale, dismissed }) => (
              <MarkLink
                outcome={outcome}
                href={trialHref(run, trial)}
                label={`${scenario}: ${words(outcome)}${stale ? ', before the rule changed' : dismissed ? ', dismissed' : ''}`}
                flagged={stale || dismissed}
              />
            ))}
          </div>
        </div>
      )}
      {production && production.seen > 0 && (
        <div>
          <p class="muted">
            Production: {production.failed} of {production.seen} failed ({percent(production.failed / production.seen)})
          </p>
          <div class="marks">
            {conversations.slice(0, CONVERSATIONS_SHOWN).map(({ id, step, failed }) => (
              <MarkLink
                outcome={failed ? 'failed' : 'held'}
                href={href(['agents', agent, 'conversations', id], { step })}
                label={`Conversation ${id.slice(0, 8)}: ${failed ? 'a finding' : 'no finding'}`}
              />
            ))}
          </div>
        </div>
      )}
    </>
  );
}

function Row({ agent, row }: { agent: string; row: CoverageRow }): VNode {
  return (
    <li>
      <div>
        <Consequence of={row.consequence} />
      </div>
      <div>
        <h3>{row.title}</h3>
        {row.rule && <Cited citation={row.rule} />}
        {row.was && row.status === 'retest' && <p class="muted">It was: {row.was}</p>}
        <p class="meta">
          <span>{words(row.kind)}</span>
          {row.tool && <code>{row.tool}</code>}
          <a href={href(['agents', agent, 'tests'], { focus: row.id })}>Stress this</a>
        </p>
      </div>
      <div class="notes">
        <div>
          <Badge status={STATUS_NAMES[row.status] ?? row.status} />
        </div>
        <Evidence agent={agent} row={row} />
      </div>
    </li>
  );
}

export function CoveragePage({ agent, offset }: { agent: string; offset: number }): VNode {
  const loaded = useApi<Coverage>(pathOf(['agents', agent, 'coverage'], { offset, limit: SIZE }));
  return (
    <>
      <TestsHeader agent={agent} page="coverage" />
      <Await of={loaded}>
        {(page) =>
          page.map ? (
            <>
              {page.map.warnings.map((text) => (
                <Notice tone="warn" text={text} />
              ))}
              <Card
                title={`${page.map.tested} of ${plural(page.total, 'surface')} tested`}
                note="The costliest first. Only a trap that held or failed, or production evidence, counts."
              >
                <ul class="rows coverage">
                  {page.items.map((row) => (
                    <Row agent={agent} row={row} />
                  ))}
                </ul>
                <Pager page={page} offset={offset} size={SIZE} />
              </Card>
            </>
          ) : (
            <Empty title="No map yet" commands={['duress map']}>
              The map lists where a mistake by this agent is costly, from its instructions and tools.
            </Empty>
          )
        }
      </Await>
    </>
  );
}
