import type { VNode } from 'preact';
import { plural } from '../../src/core/words.ts';
import { agreementLine, onlyIn } from '../../src/report/issue-words.ts';
import type { IssuePage as Inbox } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import { Await, Card, Empty, Pager, Tabs, Title } from '../parts/basics.tsx';
import { Badge, Consequence, words } from '../parts/status.tsx';
import { type AgentListProps, here, href, pathOf } from '../route.ts';

const SIZE = 50;
const OWNERS = { '': 'All', agent: 'What the agent did', prompt: 'In the instructions' };

export function Summary({ issue }: { issue: Inbox['items'][number] }): VNode {
  const { returned, status, count, repeats, sources, owner, corrected, rates } = issue;
  const latest = sources.includes('production') && rates?.by_week.at(-1);
  return (
    <p class="meta">
      {returned && status === 'open' && <Badge status="came back" />}
      {onlyIn(issue) && <span class="badge plain">{onlyIn(issue)}</span>}
      <span>{plural(count, 'finding')}</span>
      {repeats > 0 && <span>{plural(repeats, 'suppressed repeat')}</span>}
      {sources.length > 0 && <span>from {sources.join(' and ')}</span>}
      {latest && (
        <span>
          {latest.failed} of {latest.judged.toLocaleString('en')} judged in the week of {latest.week}
        </span>
      )}
      <span>owner: {owner}</span>
      {corrected && <span>corrected</span>}
    </p>
  );
}

function List({ agent, inbox, offset }: { agent: string; inbox: Inbox; offset: number }): VNode {
  return (
    <Card title={plural(inbox.total, 'issue')} note="The most harmful first, and then the most frequent.">
      <ul class="rows issues">
        {inbox.items.map((issue) => (
          <li key={issue.id}>
            <div>
              <Consequence of={issue.consequence} />
            </div>
            <div>
              <h3>
                <a href={href(['agents', agent, 'issues', issue.id])}>{issue.title}</a>
              </h3>
              {issue.rule && <blockquote>{issue.rule}</blockquote>}
              {issue.harm && <p>{issue.harm}</p>}
              {issue.reason && <p>Dismissed: {issue.reason}</p>}
              <Summary issue={issue} />
            </div>
          </li>
        ))}
      </ul>
      <Pager page={inbox} offset={offset} size={SIZE} />
    </Card>
  );
}

export function InboxPage({ agent, query, offset }: AgentListProps): VNode {
  const { status = 'open', owner = '' } = query;
  const loaded = useApi<Inbox>(pathOf(['agents', agent, 'issues'], { status, owner, offset, limit: SIZE }));
  const agreement = loaded.data?.agreement;
  const tabs = (['open', 'dismissed', 'fixed'] as const).map((name): [string, string, boolean] => [
    `${name === 'open' ? 'Inbox' : words(name)} ${loaded.data?.totals[name] ?? ''}`,
    here({ status: name, offset: null }),
    name === status,
  ]);
  return (
    <>
      <div class="toolbar">
        <Title name="Issues" />
        <nav class="chips" aria-label="Owner">
          {Object.entries(OWNERS).map(([name, label]) => (
            <a class="chip" href={here({ owner: name, offset: null })} aria-current={name === owner || undefined}>
              {label}
            </a>
          ))}
        </nav>
      </div>
      <Tabs label="Status" tabs={tabs} />
      <Await of={loaded}>
        {(inbox) =>
          inbox.total > 0 ? (
            <List agent={agent} inbox={inbox} offset={offset} />
          ) : status === 'open' ? (
            <Empty
              title="The inbox is empty"
              commands={['duress stress', 'duress audit', 'duress import FILE && duress evidence']}
            >
              Issues come from stress tests, from the audit of the instructions, and from production conversations.
            </Empty>
          ) : (
            <Empty
              title={`No ${status} issues`}
              commands={[`duress inbox ${status === 'fixed' ? 'fixed ID' : 'dismiss ID --reason TEXT'}`]}
            >
              An issue comes here from its own page, or from the command line.
            </Empty>
          )
        }
      </Await>
      {agreement && (
        <Card title="The judge's agreement" note="You chose these issues, so they are no fair sample.">
          <p class="lines">{agreementLine(agreement)}</p>
        </Card>
      )}
    </>
  );
}
