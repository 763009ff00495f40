import type { ComponentChildren, VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Page, StressJob } from '../../src/report/views/shapes.ts';
import { post, useApi } from '../api.ts';
import { href, pathOf } from '../route.ts';
import { Card, Notice, Sentence, When } from './basics.tsx';
import { ConfigurationField, useConfigurations } from './configuration.tsx';
import { type Submit, useForms, type Values, withLabels } from './form.tsx';
import { Badge } from './status.tsx';

const isActive = ({ status }: StressJob): boolean => status === 'planning' || status === 'running';

/** How the agent did, or else why that is not known. */
function standingOf({ status, result }: StressJob): string {
  return status === 'finished' ? (result ?? status) : status === 'failed' ? 'not completed' : status;
}

function Job({ job, form, submit }: { job: StressJob; form: HTMLFormElement | null; submit: Submit }): VNode {
  const { id, agent, status, run, configuration, stage, headline, error } = job;
  const cancel = submit(async () => void (await post(pathOf(['agents', agent, 'stress', id, 'cancel']))));
  return (
    <form class="job lines" onSubmit={cancel}>
      <Badge status={standingOf(job)} />
      <p role="status">
        <span class="muted">
          Started <When at={job.started_at} />
          {configuration && `, in configuration ${configuration}`}.
        </span>{' '}
        <Sentence text={(status === 'finished' ? headline : stage) ?? ''} />{' '}
        {run && <a href={href(['runs', run])}>{isActive(job) ? 'Watch it' : 'See its conversations'}</a>}
      </p>
      {isActive(job) && <button type="submit">Cancel</button>}
      {error && <Notice tone="bad" text={withLabels(error, form)} />}
    </form>
  );
}

interface Props {
  agent: string;
  title: string;
  note: string;
  /** The trial or issue, for a replay. */
  replays?: string;
  /** The request that the form's values make. */
  request(values: Values): object;
  children: ComponentChildren;
}

/** A form that starts a stress test or a replay, and how the last one that it started stands. */
export function JobForm({ agent, title, note, replays, request, children }: Props): VNode | null {
  const jobs = useApi<Page<StressJob>>(pathOf(['agents', agent, 'stress']), ({ total }) => total > 0);
  const { submit, answer } = useForms(jobs.reload);
  const form = useRef<HTMLFormElement>(null);
  const configurations = useConfigurations(agent);
  if (configurations === undefined) return null;
  if (!configurations) {
    return <Notice tone="warn" text="This agent cannot be run from here. Name it, with its model, in duress.yaml." />;
  }
  const job = jobs.data?.items.find((one) => isActive(one) || one.replays === (replays ?? null));
  const path = pathOf(['agents', agent, replays ? 'replay' : 'stress']);
  return (
    <>
      <Card title={title} note={note}>
        <form class="form" ref={form} onSubmit={submit(async (values) => void (await post(path, request(values))))}>
          {children}
          <button type="submit" class="primary" disabled={job && isActive(job)}>
            {replays ? 'Replay' : 'Start'}
          </button>
        </form>
        {job && <Job job={job} form={form.current} submit={submit} />}
      </Card>
      {answer}
    </>
  );
}

interface ReplayProps {
  agent: string;
  /** An issue, or a trial of `run`. */
  what: string;
  run?: string;
  configuration?: string;
}

export function ReplayForm({ agent, what, run, configuration }: ReplayProps): VNode {
  return (
    <JobForm
      agent={agent}
      replays={run ? `${run} ${what}` : what}
      title={run ? `Replay trial ${what} of run ${run}` : 'Replay'}
      note="Sends the customer's recorded turns to the agent as it is now. It spends tokens."
      request={({ reps, shrink, configuration }) => ({
        what,
        run,
        reps: Number(reps),
        shrink: !!shrink,
        configuration,
      })}
    >
      <label>
        Times
        <input name="reps" type="number" required min={1} max={20} defaultValue="5" />
      </label>
      <ConfigurationField agent={agent} value={configuration} />
      <label class="tick wide">
        <input name="shrink" type="checkbox" /> Find the fewest turns that fail
      </label>
    </JobForm>
  );
}
