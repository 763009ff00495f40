import { once, setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { EventSink } from '../../core/events.ts';
import { rowOf } from '../../core/trial.ts';
import { shared } from '../../models/http/shared-pace.ts';
import { openProject } from '../../project/project.ts';
import { withStore } from '../../store/open-store.ts';
import { sharedPace } from '../../store/paces.ts';
import { isWanted, loadRun } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { attemptBefore, findTrial, recordTrial } from '../../store/trials.ts';
import { openStage, type Stage } from '../open-plan.ts';
import { checkOptions, DEFAULT_CONCURRENCY, type RunOptions } from '../plan/plan.ts';
import { runTrial, unjudged } from '../trial/trial.ts';
import { type Ticket, takeTickets } from './queue.ts';

export interface WorkerOptions extends Pick<RunOptions, 'dir' | 'config' | 'concurrency' | 'unconfined' | 'onEvent'> {
  /** Stops the worker. Its unfinished trials go to another. */
  signal: AbortSignal;
}

const WATCH_MS = 500;

/** A run that this worker has opened. */
interface Engagement {
  stage: Promise<Stage>;
  cancel: AbortController;
  playing: Set<Promise<unknown>>;
}

/** Plays tickets, and keeps each run's stage open for as long as the run wants trials. */
class Player {
  played = 0;
  readonly #runs = new Map<string, Engagement>();
  readonly #db: Database;
  readonly #options: { dir: string; unconfined: boolean; emit: EventSink; signal: AbortSignal };

  constructor(db: Database, options: { dir: string; unconfined: boolean; emit: EventSink; signal: AbortSignal }) {
    this.#db = db;
    this.#options = options;
  }

  #engage(run: string): Engagement {
    const { dir, emit, unconfined } = this.#options;
    const open = async (): Promise<Stage> => {
      const { plan } = await loadRun(this.#db, run);
      // Whether this machine runs shells unconfined is for its own user to say.
      return openStage({ ...plan, unconfined: plan.unconfined && unconfined }, { run, dir, emit });
    };
    const own = this.#runs.get(run) ?? { stage: open(), cancel: new AbortController(), playing: new Set() };
    setMaxListeners(0, own.cancel.signal);
    this.#runs.set(run, own);
    return own;
  }

  async play({ run, job }: Ticket): Promise<void> {
    const db = this.#db;
    if (!(await isWanted(db, run)) || (await findTrial(db, run, job)) || this.#options.signal.aborted) return;
    const { stage, cancel, playing } = this.#engage(run);
    const trial = stage.then(async (open) =>
      runTrial(open, job, cancel.signal, unjudged(await attemptBefore(db, run, job))),
    );
    playing.add(trial);
    try {
      await recordTrial(db, run, job, await trial);
      this.played++;
      this.#options.emit({ type: 'trial.finished', trial: rowOf(await trial) });
    } catch (error) {
      if (cancel.signal.aborted) return;
      this.#options.emit({ type: 'run.warning', message: `Run ${run}: ${messageOf(error)}` });
      throw new Error(`The worker on ${hostname()}: ${messageOf(error)}`);
    } finally {
      playing.delete(trial);
    }
  }

  /** Ends its trials of the runs that are over or were cancelled, or of all when the worker is stopping. */
  async release(): Promise<void> {
    for (const [run, { stage, cancel, playing }] of [...this.#runs]) {
      if (!this.#options.signal.aborted && (await isWanted(this.#db, run).catch(() => true))) continue;
      if (this.#runs.get(run)?.cancel !== cancel) continue;
      this.#runs.delete(run);
      cancel.abort();
      await Promise.allSettled(playing);
      await stage.then((open) => open.close()).catch(() => {});
    }
  }
}

/** Takes trials from the shared queue until `signal` aborts. Keys come from this process's environment. */
export async function worker(options: WorkerOptions): Promise<{ format: 1; trials: number }> {
  checkOptions(options);
  const { concurrency = DEFAULT_CONCURRENCY, unconfined = false, onEvent: emit = () => {}, signal } = options;
  const project = openProject(options);
  const { database, dir } = project;
  if (!database)
    throw new UsageError('A worker needs the shared store. Set DURESS_DATABASE_URL to its PostgreSQL URL.');
  return withStore(project, async (db) => {
    const player = new Player(db, { dir, unconfined, emit, signal });
    shared.pace = sharedPace(db);
    const taker = await takeTickets(database, concurrency, (ticket) => player.play(ticket));
    const watch = setInterval(() => void player.release(), WATCH_MS);
    emit({ type: 'worker.ready', concurrency });
    if (!signal.aborted) await once(signal, 'abort');
    clearInterval(watch);
    await Promise.all([taker.close(), player.release()]);
    shared.pace = undefined;
    return { format: 1, trials: player.played };
  });
}
