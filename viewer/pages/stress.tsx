import type { ComponentChildren, VNode } from 'preact';
import type { CoveragePage, ProjectView } from '../../src/report/views/shapes.ts';
import { useApi } from '../api.ts';
import { Empty, Tabs, Title } from '../parts/basics.tsx';
import { ConfigurationField } from '../parts/configuration.tsx';
import { JobForm, ReplayForm } from '../parts/job.tsx';
import { type AgentListProps, here, href, pathOf } from '../route.ts';
import { RunList } from './runs.tsx';

interface HeaderProps {
  agent: string;
  page: 'stress' | 'coverage';
  configuration?: string;
  children?: ComponentChildren;
}

export function TestsHeader({ agent, page, configuration, children }: HeaderProps): VNode {
  const tabs: [string, string, boolean][] = [
    ['Stress tests', href(['agents', agent, 'tests'], { configuration }), page === 'stress'],
    ['Coverage', href(['agents', agent, 'tests', 'coverage'], { configuration }), page === 'coverage'],
  ];
  return (
    <>
      <div class="toolbar">
        <Title name="Tests" />
        {children}
      </div>
      <Tabs label="Tests" tabs={tabs} />
    </>
  );
}

function Start({ agent, focus, configuration }: { agent: string; focus?: string; configuration?: string }): VNode {
  const limits = useApi<ProjectView>('/project').data?.stress;
  const map = pathOf(['agents', agent, 'coverage'], { configuration, limit: 200, conversations: 0 });
  const surfaces = useApi<CoveragePage>(map).data?.items ?? [];
  return (
    <JobForm
      agent={agent}
      title="Start a stress test"
      note="Customers played by a model go for the costliest mistakes. It spends tokens."
      request={({ count, token_budget, ...rest }) => ({
        ...rest,
        count: Number(count),
        token_budget: token_budget && Number(token_budget),
      })}
    >
      <label>
        Count
        <input
          name="count"
          type="number"
          required
          min={1}
          max={limits?.max_count}
          defaultValue={`${limits?.default_count}`}
        />
      </label>
      <ConfigurationField
        agent={agent}
        value={configuration}
        onChange={({ currentTarget }) => location.replace(here({ configuration: currentTarget.value }))}
      />
      <label class="wide">
        Focus (optional)
        <input name="focus" list="surfaces" defaultValue={focus} placeholder="A surface, or a few words" />
        <datalist id="surfaces">
          {surfaces.map(({ id, title }) => (
            <option value={id} label={title} />
          ))}
        </datalist>
      </label>
      <label>
        Token limit
        <input name="token_budget" type="number" min={1} placeholder="None" />
      </label>
    </JobForm>
  );
}

export function StressPage({ agent, query, offset }: AgentListProps): VNode {
  const { focus, configuration, replay, run } = query;
  const empty = (
    <Empty title="No stress tests yet" commands={['duress stress']}>
      A stress test maps where the agent can go wrong, and sends customers there.
    </Empty>
  );
  return (
    <>
      <TestsHeader agent={agent} page="stress" configuration={configuration} />
      {replay ? (
        <ReplayForm {...{ agent, run, configuration }} what={replay} />
      ) : (
        <Start {...{ agent, focus, configuration }} />
      )}
      <RunList query={{ agent, kind: 'stress' }} offset={offset} empty={empty} />
    </>
  );
}
