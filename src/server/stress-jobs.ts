import { randomBytes } from 'node:crypto';
import { HTTPException } from 'hono/http-exception';
import { messageOf } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import type { Report } from '../core/report.ts';
import type { Project } from '../project/project.ts';
import type { StressJob } from '../report/views/shapes.ts';
import type { RunOptions } from '../runs/context.ts';
import { notFound } from './endpoint.ts';

/** Starts the run, with what the request chose. The rest comes from the project's files. */
type Work = (options: Pick<RunOptions, 'dir' | 'config' | 'signal' | 'onEvent'>) => Promise<Pick<Report, 'status'>>;

const KEPT = 100;

/** The stress tests and replays that this server has started. One runs at a time, so a repeated request cannot spend twice. */
export class StressJobs {
  readonly #project: Project;
  #jobs: StressJob[] = [];
  #active?: { job: StressJob; controller: AbortController; ended: Promise<void> };

  constructor(project: Project) {
    this.#project = project;
  }

  /** Newest first. */
  list(agent: string): StressJob[] {
    return this.#jobs.filter((job) => job.agent === agent);
  }

  find(agent: string, id: string): StressJob {
    return this.list(agent).find((job) => job.id === id) ?? notFound(`This server has started no stress test "${id}".`);
  }

  start(agent: string, work: Work): StressJob {
    if (this.#active) {
      throw new HTTPException(409, {
        message: `Stress test ${this.#active.job.id} is still going. Wait for it, or cancel it.`,
      });
    }
    const job: StressJob = {
      id: randomBytes(4).toString('hex'),
      agent,
      status: 'planning',
      stage: null,
      run: null,
      error: null,
    };
    const controller = new AbortController();
    this.#jobs = [job, ...this.#jobs].slice(0, KEPT);
    this.#active = { job, controller, ended: this.#play(job, work, controller.signal) };
    return job;
  }

  async #play(job: StressJob, work: Work, signal: AbortSignal): Promise<void> {
    const onEvent: EventSink = (event) => {
      if (event.type === 'run.progress') job.stage = event.label;
      if (event.type === 'run.started') Object.assign(job, { status: 'running', stage: null, run: event.run });
    };
    try {
      const { dir, file } = this.#project;
      const report = await work({ dir, config: file ?? undefined, signal, onEvent });
      job.status = report.status === 'interrupted' ? 'cancelled' : 'finished';
    } catch (error) {
      Object.assign(job, signal.aborted ? { status: 'cancelled' } : { status: 'failed', error: messageOf(error) });
    } finally {
      job.stage = null;
      this.#active = undefined;
    }
  }

  /** Stops the one that is going, if it is `job` or none is named, and waits until its run is stored as interrupted. */
  async cancel(job?: StressJob): Promise<void> {
    if (job && job !== this.#active?.job) return;
    const active = this.#active;
    active?.controller.abort();
    await active?.ended;
  }
}
