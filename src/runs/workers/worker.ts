import { once, setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { messageOf, UsageError } from '../../core/errors.ts';
import { rowOf } from '../../core/trial.ts';
import { shared } from '../../models/http/shared-pace.ts';
import { sharedPace } from '../../store/paces.ts';
import { isWanted, loadRun } from '../../store/runs.ts';
import { findTrial } from '../../store/trials.ts';
import { type Context, type RunOptions, withContext } from '../context.ts';
import { Meter } from '../meter.ts';
import { type OpenPlan, openPlan } from '../open-plan.ts';
import { DEFAULT_CONCURRENCY } from '../roles.ts';
import { playJob } from '../trial/trial.ts';
import { type Ticket, takeTickets } from './queue.ts';

export interface WorkerOptions extends Pick<RunOptions, 'dir' | 'config' | 'concurrency' | 'unconfined' | 'onEvent'> {
  /** Stops the worker. Its unfinished trials go to another. */
  signal: AbortSignal;
}

const WATCH_MS = 500;

/** A run that this worker has opened. It stays open for as long as the run wants trials. */
interface OpenRun {
  opened: Promise<OpenPlan>;
  cancel: AbortController;
  playing: Set<Promise<unknown>>;
}

async function work(context: Context, url: string, options: WorkerOptions): Promise<number> {
  const { emit, signal } = context;
  const { concurrency = DEFAULT_CONCURRENCY, unconfined = false } = options;
  const db = await context.store();
  const runs = new Map<string, OpenRun>();
  let played = 0;

  const open = async (run: string): Promise<OpenPlan> => {
    const { plan } = await loadRun(db, run);
    // Whether this machine runs shells unconfined is for its own user to say.
    return openPlan(context, run, { ...plan, unconfined: plan.unconfined && unconfined });
  };

  const play = async ({ run, job, budget = {} }: Ticket): Promise<void> => {
    if (!(await isWanted(db, run)) || (await findTrial(db, run, job)) || signal.aborted) return;
    const own = runs.get(run) ?? { opened: open(run), cancel: new AbortController(), playing: new Set() };
    runs.set(run, own);
    setMaxListeners(0, own.cancel.signal);
    const trial = own.opened.then(async (opened) => {
      // The plan has grown since it was read.
      if (job.case >= opened.plan.cases.length) {
        const { cases } = (await loadRun(db, run)).plan;
        Object.assign(opened.plan.cases, cases);
      }
      return playJob(opened, job, { meter: new Meter(budget), signal: own.cancel.signal });
    });
    own.playing.add(trial);
    try {
      emit({ type: 'trial.finished', trial: rowOf(await trial) });
      played++;
    } catch (error) {
      if (own.cancel.signal.aborted) return;
      emit({ type: 'run.warning', message: `Run ${run}: ${messageOf(error)}` });
      throw new Error(`The worker on ${hostname()}: ${messageOf(error)}`);
    } finally {
      own.playing.delete(trial);
    }
  };

  /** Ends its trials of the runs that are over or were cancelled, or of all when the worker is stopping. */
  const release = async (): Promise<void> => {
    for (const [run, own] of [...runs]) {
      if ((!signal.aborted && (await isWanted(db, run).catch(() => true))) || runs.get(run) !== own) continue;
      runs.delete(run);
      own.cancel.abort();
      await Promise.allSettled(own.playing);
      await own.opened.then(({ close }) => close()).catch(() => {});
    }
  };

  shared.pace = sharedPace(db);
  const taker = await takeTickets(url, concurrency, play);
  const watch = setInterval(() => void release(), WATCH_MS);
  emit({ type: 'worker.ready', concurrency });
  if (!signal.aborted) await once(signal, 'abort');
  clearInterval(watch);
  await Promise.all([taker.close(), release()]);
  shared.pace = undefined;
  return played;
}

/** Takes trials from the shared queue until `signal` aborts. Keys come from this process's environment. */
export function worker(options: WorkerOptions): Promise<{ format: 1; trials: number }> {
  return withContext(options, async (context) => {
    const { database } = context.project;
    if (database) return { format: 1, trials: await work(context, database, options) };
    throw new UsageError('A worker needs the shared store. Set DURESS_DATABASE_URL to its PostgreSQL URL.');
  });
}
