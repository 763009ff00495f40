import { randomBytes } from 'node:crypto';
import { HTTPException } from 'hono/http-exception';
import { messageOf } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import type { Report, RunStatus } from '../core/report.ts';
import type { Project } from '../project/project.ts';
import type { StressJob } from '../report/views/shapes.ts';
import type { RunOptions } from '../runs/context.ts';
import { now } from '../store/clock.ts';
import { notFound } from './endpoint.ts';
import type { RunCache } from './run-cache.ts';
import { withoutFlags } from './wording.ts';

/** Starts the run, with what the request chose. The rest comes from the project's files. */
type Work = (options: Pick<RunOptions, 'dir' | 'config' | 'signal' | 'onEvent'>) => Promise<Report>;

const KEPT = 100;
const NOTHING_TESTED =
  'Nothing was tested. Check that the agent and the models in duress.yaml answer, and start it again.';
const UNDECIDED = 'This is no pass. Read its conversations to see what kept it from a verdict, and start it again.';

/** A run that stopped early, or in which only errors came about, is no finished test. */
function endingOf(report: Report): Pick<StressJob, 'status' | 'result' | 'headline' | 'error'> {
  const { status, result, headline, untrusted, inconclusive, arms } = report;
  if (status === 'running') return { status, result: null, headline: null, error: null };
  if (status !== 'finished') return { status: 'failed', result, headline, error: untrusted.join('\n') };
  if (result !== 'inconclusive') return { status, result, headline, error: null };
  const broke = arms.every(({ trials, outcomes }) => outcomes.error === trials);
  const cause = broke && inconclusive[0]?.text.replace(/^error: /, '');
  const error = [...(cause ? [cause] : untrusted), broke ? NOTHING_TESTED : UNDECIDED].join('\n');
  return { status: broke ? 'failed' : status, result, headline, error };
}

/** The stress tests and replays that this server has started. One runs at a time, so a repeated request cannot spend twice. */
export class StressJobs {
  readonly #project: Project;
  readonly #runs: RunCache;
  #jobs: StressJob[] = [];
  /** The status of each unfinished run when its job last saw it. */
  readonly #left = new WeakMap<StressJob, RunStatus>();
  #active?: { job: StressJob; controller: AbortController; ended: Promise<void> };

  constructor(project: Project, runs: RunCache) {
    this.#project = project;
    this.#runs = runs;
  }

  /** Newest first. One whose run `duress resume` has taken up follows that run. */
  async list(agent: string): Promise<StressJob[]> {
    const jobs = this.#jobs.filter((job) => job.agent === agent);
    for (const job of jobs) {
      const read = job.run && this.#left.has(job) && (await this.#runs.find(job.run).catch(() => undefined));
      if (read && read.view.report.status !== this.#left.get(job)) this.#end(job, read.view.report);
    }
    return jobs;
  }

  async find(agent: string, id: string): Promise<StressJob> {
    const job = (await this.list(agent)).find((own) => own.id === id);
    return job ?? notFound(`This server has started no stress test "${id}".`);
  }

  start(asked: Pick<StressJob, 'agent' | 'configuration' | 'replays'>, work: Work): StressJob {
    if (this.#active) {
      const { id, replays } = this.#active.job;
      const message = `${replays ? 'Replay' : 'Stress test'} ${id} is still going. Wait for it, or cancel it.`;
      throw new HTTPException(409, { message });
    }
    const unknown = { stage: null, run: null, result: null, headline: null, error: null };
    const job: StressJob = {
      id: randomBytes(4).toString('hex'),
      ...asked,
      started_at: now(),
      status: 'planning',
      ...unknown,
    };
    const controller = new AbortController();
    this.#jobs = [job, ...this.#jobs].slice(0, KEPT);
    this.#active = { job, controller, ended: this.#play(job, work, controller.signal) };
    return job;
  }

  #end(job: StressJob, report: Report): void {
    Object.assign(job, endingOf(report));
    if (report.status === 'finished') this.#left.delete(job);
    else this.#left.set(job, report.status);
  }

  async #play(job: StressJob, work: Work, signal: AbortSignal): Promise<void> {
    const onEvent: EventSink = (event) => {
      if (event.type === 'run.progress') job.stage = event.label;
      if (event.type === 'trial.finished') job.stage = null;
      if (event.type === 'run.started') Object.assign(job, { status: 'running', stage: null, run: event.run });
    };
    try {
      const { dir, file } = this.#project;
      const report = await work({ dir, config: file ?? undefined, signal, onEvent });
      this.#end(job, report);
    } catch (error) {
      Object.assign(job, { status: 'failed', error: withoutFlags(messageOf(error)) });
      if (job.run) this.#left.set(job, 'interrupted');
    } finally {
      if (signal.aborted && job.status === 'failed') Object.assign(job, { status: 'cancelled', error: null });
      job.stage = null;
      this.#active = undefined;
    }
  }

  /** Stops the one that is going, if it is `job` or none is named, and waits until its run is stored as interrupted. */
  async cancel(job?: StressJob): Promise<void> {
    if (job && job !== this.#active?.job) {
      if (job.status !== 'running') return;
      throw new HTTPException(409, { message: 'Another process has resumed this run. Stop it there.' });
    }
    const active = this.#active;
    active?.controller.abort();
    await active?.ended;
  }
}
