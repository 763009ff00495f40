import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { plural } from '../../src/core/words.ts';
import type { ConversationPage as List } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import { Await, Card, Empty, Pager, Title, When } from '../parts/basics.tsx';
import { Judged } from '../parts/findings.tsx';
import { Choice, valuesOf } from '../parts/form.tsx';
import { type AgentListProps, here, href, pathOf, type Query, type Route } from '../route.ts';

const SIZE = 50;

/** Each choice of "Show", and the filter that it stands for. */
const SHOWN: Record<string, [label: string, filter: Query]> = {
  '': ['All', {}],
  open: ['With an open finding', { finding: 'open' }],
  any: ['With any finding', { finding: 'any' }],
  judged: ['Judged', { judged: 'true' }],
  waiting: ['Not judged yet', { judged: 'false' }],
};

function Search({ query, versions }: { query: Route['query']; versions: string[] }): VNode {
  const search = (event: SubmitEvent): void => location.assign(here({ ...valuesOf(event), offset: null }));
  const atOnce = {
    onChange: ({ currentTarget }: { currentTarget: HTMLSelectElement }) => currentTarget.form?.requestSubmit(),
  };
  const named = versions.map((version): [string, string] => [version, version]);
  const form = useRef<HTMLFormElement>(null);
  // The fields follow the address, as after Back, and stay the same elements, so that the focus stays too.
  useLayoutEffect(() => {
    for (const input of form.current?.querySelectorAll('input') ?? []) input.value = query[input.name] ?? '';
  }, [query]);
  return (
    <search class="card">
      <form class="form" ref={form} onSubmit={search}>
        <label class="wide">
          Words or id
          <input name="q" type="search" maxLength={200} />
        </label>
        <Choice
          label="Show"
          name="show"
          value={query.show}
          options={Object.entries(SHOWN).map(([name, [label]]) => [name, label])}
          {...atOnce}
        />
        <Choice label="Version" name="version" value={query.version} options={[['', 'Any'], ...named]} {...atOnce} />
        <label>
          From (UTC)
          <input name="since" type="date" max="9999-12-31" />
        </label>
        <label>
          Before
          <input name="until" type="date" max="9999-12-31" />
        </label>
        <button type="submit" class="primary">
          Search
        </button>
      </form>
    </search>
  );
}

function Row({ agent, head }: { agent: string; head: List['items'][number] }): VNode {
  const { id, name, opening, began_at, turns, tool_calls, version, incomplete, findings } = head;
  return (
    <li>
      <div>
        <Judged {...head} />
      </div>
      <div>
        <h3>
          <a href={href(['agents', agent, 'conversations', id])}>{opening || 'The customer says nothing'}</a>
        </h3>
        {findings[0] && (
          <p>
            {findings[0].title}
            {findings.length > 1 && <span class="muted"> And {findings.length - 1} more.</span>}
          </p>
        )}
        <p class="meta">
          <When at={began_at} />
          <code>{name ?? id.slice(0, 12)}</code>
          <span>
            {plural(turns, 'turn')}, {plural(tool_calls, 'call')}
          </span>
          <span>
            version <code>{version}</code>
          </span>
          {incomplete && <span>incomplete</span>}
        </p>
      </div>
    </li>
  );
}

export function ConversationsPage({ agent, query, offset }: AgentListProps): VNode {
  const { q, show = '', version, since, until, issue, surface, configuration, sort = 'newest' } = query;
  const filter = { q, version, since, until, issue, surface, configuration, ...SHOWN[show]?.[1] };
  const loaded = useApi<List>(pathOf(['agents', agent, 'conversations'], { ...filter, sort, offset, limit: SIZE }));
  const narrowed = Object.values(filter).some(Boolean);
  const note = (
    <span class="meta">
      {issue && <a href={href(['agents', agent, 'issues', issue])}>Of issue {issue}</a>}
      {surface && (
        <a href={href(['agents', agent, 'tests', 'coverage'], { surface, configuration })}>At surface {surface}</a>
      )}
      {narrowed && <a href={href(['agents', agent, 'conversations'])}>Show all</a>}
      <a href={here({ sort: sort === 'newest' ? 'oldest' : null, offset: null })}>
        Put the {sort === 'newest' ? 'oldest' : 'newest'} first
      </a>
    </span>
  );
  if (loaded.data?.total === 0 && !narrowed) {
    return (
      <>
        <Title name="Conversations" />
        <Empty title="No production conversations yet" commands={['duress import FILE && duress evidence']}>
          Import the agent's logs or traces, or send its spans to this server at /v1/traces.
        </Empty>
      </>
    );
  }
  return (
    <>
      <Title name="Conversations" />
      <Search query={query} versions={loaded.data?.versions ?? []} />
      <Await of={loaded}>
        {(page) => (
          <Card title={page.total === 0 ? 'No conversation matches' : plural(page.total, 'conversation')} note={note}>
            <ul class="rows conversations">
              {page.items.map((head) => (
                <Row key={head.id} agent={agent} head={head} />
              ))}
            </ul>
            <Pager page={page} offset={offset} size={SIZE} />
          </Card>
        )}
      </Await>
    </>
  );
}
