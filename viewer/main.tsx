import { render, type VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect } from 'preact/hooks';
import { messageOf } from '../src/core/errors.ts';
import { FILE_RUN } from './api.ts';
import { filterOf } from './filter.ts';
import { ConversationPage } from './pages/conversation.tsx';
import { ConversationsPage } from './pages/conversations.tsx';
import { CoveragePage } from './pages/coverage.tsx';
import { HeatPage, RunHeatPage } from './pages/heat.tsx';
import { InboxPage } from './pages/inbox.tsx';
import { IssuePage } from './pages/issue.tsx';
import { PairPage } from './pages/pair.tsx';
import { RunPage } from './pages/run.tsx';
import { RunsPage } from './pages/runs.tsx';
import { StressPage } from './pages/stress.tsx';
import { TrialPage } from './pages/trial.tsx';
import { Notice, Title } from './parts/basics.tsx';
import { TopBar } from './parts/top-bar.tsx';
import { href, type Route, useRoute } from './route.ts';
import './styles/base.css';
import './styles/layout.css';
import './styles/cards.css';
import './styles/status.css';
import './styles/transcript.css';
import './styles/pages.css';
import './styles/agents.css';

function pageOf({ path, query }: Route): VNode | undefined {
  const [area = 'runs', owner = FILE_RUN, page, id, other] = path;
  const [filter, offset] = [filterOf(query), Number(query.offset) || 0];
  if (owner === undefined) return area === 'runs' ? <RunsPage offset={offset} /> : undefined;
  if (area === 'runs') {
    if (!page) return <RunPage run={owner} filter={filter} />;
    if (page === 'trials' && id) return <TrialPage run={owner} trial={id} query={query} />;
    if (page === 'pair' && id && other) return <PairPage run={owner} ids={[id, other]} filter={filter} />;
    if (page === 'instructions') return <RunHeatPage run={owner} />;
  } else if (area === 'agents') {
    if (page === 'tests' && id === 'coverage') return <CoveragePage agent={owner} query={query} offset={offset} />;
    if (page === 'tests') return <StressPage agent={owner} query={query} offset={offset} />;
    if (page === 'issues' && id) return <IssuePage key={id} agent={owner} id={id} />;
    if (page === 'issues' || !page) return <InboxPage agent={owner} query={query} offset={offset} />;
    if (page === 'instructions') return <HeatPage owner={['agents', owner]} configuration={query.configuration} />;
    if (page === 'conversations' && id) return <ConversationPage agent={owner} id={id} query={query} />;
    if (page === 'conversations') return <ConversationsPage agent={owner} query={query} offset={offset} />;
  }
  return undefined;
}

function Page({ route }: { route: Route }): VNode {
  const [error] = useErrorBoundary();
  if (error) return <Notice tone="bad" text={`This page could not be shown: ${messageOf(error)}`} />;
  return (
    pageOf(route) ?? (
      <>
        <Title name="There is no such page" />
        <a href={href([])}>Go to the start</a>
      </>
    )
  );
}

/** It comes before the page, so that a page that opens at one of its steps has the last word. */
function ToTop({ place }: { place: string }): null {
  useLayoutEffect(() => {
    scrollTo(0, 0);
  }, [place]);
  return null;
}

function App(): VNode {
  const route = useRoute();
  return (
    <>
      <ToTop place={href(route.path, { offset: route.query.offset })} />
      <TopBar route={route} />
      <main>
        <Page key={href(route.path.slice(0, 3))} route={route} />
      </main>
    </>
  );
}

render(<App />, document.getElementById('app') as HTMLElement);
