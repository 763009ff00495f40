import type { VNode } from 'preact';
import type { Finding } from '../../src/core/finding.ts';
import { plural } from '../../src/core/words.ts';
import type { Issue } from '../../src/issues/issues.ts';
import type { IssuePage as Inbox } from '../../src/report/views/shapes.ts';
import { post, useAction, useApi } from '../api.ts';
import {
  Await,
  Card,
  Crumbs,
  Empty,
  Facts,
  Folded,
  Notice,
  Pager,
  submitted,
  Tabs,
  Title,
  When,
} from '../parts/basics.tsx';
import { Badge, Consequence, words } from '../parts/status.tsx';
import { here, href, pathOf, type Route, trialHref } from '../route.ts';
import { Cited } from './coverage.tsx';

const SIZE = 50;
const OWNERS = { '': 'All', agent: 'What the agent did', prompt: 'In the instructions' };

function Summary({
  issue,
  repeats,
}: {
  issue: Omit<Issue, 'findings' | 'suppressed' | 'overruled'>;
  repeats: number;
}): VNode {
  return (
    <p class="meta">
      {issue.returned && issue.status === 'open' && <Badge status="came back" />}
      <span>{plural(issue.count, 'finding')}</span>
      {repeats > 0 && <span>{plural(repeats, 'suppressed repeat')}</span>}
      {issue.sources.length > 0 && <span>from {issue.sources.join(' and ')}</span>}
      <span>owner: {issue.owner}</span>
    </p>
  );
}

function List({ agent, inbox, offset }: { agent: string; inbox: Inbox; offset: number }): VNode {
  return (
    <Card title={plural(inbox.total, 'issue')} note="Ranked by consequence and by how often each was found.">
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
              <blockquote>{issue.rule}</blockquote>
              {issue.reason && <p>Dismissed: {issue.reason}</p>}
              <Summary issue={issue} repeats={issue.repeats} />
            </div>
          </li>
        ))}
      </ul>
      <Pager page={inbox} offset={offset} size={SIZE} />
    </Card>
  );
}

export function InboxPage({ agent, query, offset }: { agent: string; query: Route['query']; offset: number }): VNode {
  const { status = 'open', owner = '' } = query;
  const loaded = useApi<Inbox>(pathOf(['agents', agent, 'issues'], { status, owner, offset, limit: SIZE }));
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
    </>
  );
}

function Proof({ finding: { agent, proof, at, version, pruned } }: { finding: Finding }): VNode {
  const meta = (
    <p class="meta">
      <b>{words(proof.source)}</b>
      <When at={at} />
      <span>
        version <code>{version}</code>
      </span>
    </p>
  );
  if (proof.source === 'audit') {
    return (
      <li>
        {meta}
        {proof.sentences.map((citation) => (
          <Cited citation={citation} />
        ))}
        <Facts facts={{ 'It bites when': <q>{proof.case.message}</q>, Expected: proof.case.expected }} />
      </li>
    );
  }
  const { step, quote } = proof;
  const link =
    proof.source === 'stress'
      ? trialHref(proof.run, proof.trial, { step })
      : href(['agents', agent, 'conversations', proof.conversation], { step });
  return (
    <li>
      {meta}
      <blockquote>{quote}</blockquote>
      {pruned ? <p class="meta">Its transcript was pruned.</p> : <a href={link}>Read the conversation</a>}
    </li>
  );
}

function Triage({ issue: { agent, id, status, reason }, reload }: { issue: Issue; reload(): void }): VNode {
  const { busy, error, act } = useAction();
  const send = (action: string, body?: unknown): void =>
    act(() => post(pathOf(['agents', agent, 'issues', id, action]), body).then(reload));
  const button = (action: string, label: string): VNode => (
    <button type="button" disabled={busy} onClick={() => send(action)}>
      {label}
    </button>
  );
  return (
    <>
      {status === 'open' ? (
        <Card title="Decide" note="A dismissal goes to a file in the project. Commit it, and it holds for the team.">
          <form class="form" onSubmit={(event) => send('dismiss', submitted(event))}>
            <label class="wide">
              Why it is not worth acting on
              <input name="reason" required />
            </label>
            <button type="submit" class="primary" disabled={busy}>
              Dismiss
            </button>
            {button('fix', 'Mark fixed')}
          </form>
        </Card>
      ) : (
        <Card title={words(status)}>
          <div class="job lines">
            <p>{reason ?? 'It opens again if it comes back.'}</p>
            {button('reopen', 'Reopen')}
          </div>
        </Card>
      )}
      {error && <Notice tone="bad" text={error} />}
    </>
  );
}

export function IssuePage({ agent, id }: { agent: string; id: string }): VNode {
  const loaded = useApi<Issue>(pathOf(['agents', agent, 'issues', id]));
  const proofs = (findings: Finding[]): VNode => (
    <Folded class="rows" shown={10} items={findings.map((finding) => <Proof finding={finding} />)} />
  );
  return (
    <>
      <Crumbs links={[['Issues', href(['agents', agent, 'issues'])]]} />
      <Await of={loaded}>
        {(issue) => (
          <>
            <header class="verdict">
              <p class="meta">
                <Badge status={issue.status} /> <Consequence of={issue.consequence} /> <code>{issue.id}</code>
              </p>
              <Title name={issue.title} />
              <blockquote>{issue.rule}</blockquote>
              <Summary issue={issue} repeats={issue.suppressed.length} />
            </header>
            <Triage issue={issue} reload={loaded.reload} />
            {issue.findings.length > 0 && <Card title="Evidence">{proofs(issue.findings)}</Card>}
            {issue.suppressed.length > 0 && (
              <Card title="Suppressed repeats" note="Found after the dismissal. They count in no total.">
                {proofs(issue.suppressed)}
              </Card>
            )}
          </>
        )}
      </Await>
    </>
  );
}
