import type { VNode } from 'preact';
import type { CoveragePage, Page, ProjectView, StressJob } from '../../src/report/views/shapes.ts';
import { post, useAction, useApi } from '../api.ts';
import { Card, Empty, Notice, Sentence, submitted, Tabs, Title } from '../parts/basics.tsx';
import { Badge } from '../parts/status.tsx';
import { href, pathOf } from '../route.ts';
import { RunList } from './runs.tsx';

export function TestsHeader({ agent, page }: { agent: string; page: 'stress' | 'coverage' }): VNode {
  const tabs: [string, string, boolean][] = [
    ['Stress tests', href(['agents', agent, 'tests']), page === 'stress'],
    ['Coverage', href(['agents', agent, 'tests', 'coverage']), page === 'coverage'],
  ];
  return (
    <>
      <Title name="Tests" />
      <Tabs label="Tests" tabs={tabs} />
    </>
  );
}

const isActive = (job: StressJob | undefined): boolean => job?.status === 'planning' || job?.status === 'running';

function Job({ job, cancel }: { job: StressJob; cancel(): void }): VNode {
  const run = job.run && <a href={href(['runs', job.run])}>{isActive(job) ? 'Watch it' : 'See its conversations'}</a>;
  return (
    <div class="job lines" role="status">
      <Badge status={job.status} />
      <p>
        <Sentence text={job.error ?? job.stage ?? ''} /> {run}
      </p>
      {isActive(job) && (
        <button type="button" onClick={cancel}>
          Cancel
        </button>
      )}
    </div>
  );
}

interface Starter {
  agent: string;
  focus?: string;
  configurations: string[];
  limits: ProjectView['stress'];
}

function Start({ agent, focus, configurations, limits }: Starter): VNode {
  const path = ['agents', agent, 'stress'];
  const jobs = useApi<Page<StressJob>>(pathOf(path, { limit: 1 }), ({ items }) => isActive(items[0]));
  const surfaces = useApi<CoveragePage>(pathOf(['agents', agent, 'coverage'], { limit: 200 })).data?.items ?? [];
  const { busy, error, act } = useAction();
  const job = jobs.data?.items[0];
  const start = (event: SubmitEvent): void => {
    const { count, configuration, focus } = submitted(event);
    const request = {
      count: Number(count),
      configuration: configuration || undefined,
      focus: focus?.trim() || undefined,
    };
    act(() => post(pathOf(path), request).finally(jobs.reload));
  };
  return (
    <>
      <Card
        title="Start a stress test"
        note="Customers played by a model go for the costliest mistakes. It spends tokens."
      >
        <form class="form" onSubmit={start}>
          <label>
            Count
            <input
              name="count"
              type="number"
              required
              min={1}
              max={limits.max_count}
              defaultValue={`${limits.default_count}`}
            />
          </label>
          <label>
            Configuration
            <select name="configuration">
              <option value="">Default</option>
              {configurations.map((name) => (
                <option value={name}>{name}</option>
              ))}
            </select>
          </label>
          <label class="wide">
            Focus (optional)
            <input name="focus" list="surfaces" defaultValue={focus} placeholder="A surface, or a few words" />
            <datalist id="surfaces">
              {surfaces.map(({ id, title }) => (
                <option value={id} label={title} />
              ))}
            </datalist>
          </label>
          <button type="submit" class="primary" disabled={busy || isActive(job)}>
            Start
          </button>
        </form>
        {job && (
          <Job job={job} cancel={() => act(() => post(pathOf([...path, job.id, 'cancel'])).finally(jobs.reload))} />
        )}
      </Card>
      {error && <Notice tone="bad" text={error} />}
    </>
  );
}

export function StressPage({ agent, focus, offset }: { agent: string; focus?: string; offset: number }): VNode {
  const project = useApi<ProjectView>('/project').data;
  const configurations = project?.agents.find(({ name }) => name === agent)?.configurations;
  const empty = (
    <Empty title="No stress tests yet" commands={['duress stress']}>
      A stress test maps where the agent can go wrong, and sends customers there.
    </Empty>
  );
  return (
    <>
      <TestsHeader agent={agent} page="stress" />
      {project && configurations && <Start {...{ agent, focus, configurations }} limits={project.stress} />}
      {project && !configurations && (
        <Notice
          tone="warn"
          text="This agent cannot be run from here. Name it, with its model, in duress.yaml, and start `duress view` again."
        />
      )}
      <RunList query={{ agent, kind: 'stress' }} offset={offset} empty={empty} />
    </>
  );
}
