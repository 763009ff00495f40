import { setMaxListeners } from 'node:events';
import type { EventSink } from '../core/events.ts';
import type { Ledger } from '../core/ledger.ts';
import { type Job, type Plan, partsOf } from '../core/plan.ts';
import type { RunStatus } from '../core/report.ts';
import { rowOf, type Trial } from '../core/trial.ts';
import { shareSpent } from '../core/usage.ts';
import { type Enough, Schedule } from './schedule.ts';

/** Where trials are played: in this process, or by workers. */
export interface Executor {
  run(job: Job, signal: AbortSignal): Promise<Trial>;
  close(): Promise<void>;
}

export interface Execution {
  plan: Plan;
  /** Holds the trials that are already recorded, which are not played again. */
  ledger: Ledger;
  enough: Enough;
  executor: Executor;
  /** A trial counts only once this has stored it. */
  record(job: Job, trial: Trial): Promise<void>;
  emit: EventSink;
  signal?: AbortSignal;
}

/** Whether the budget covers one more trial, if those under way cost as much as the average one has. */
function affords({ budget, spent }: Plan, ledger: Ledger, running: number): boolean {
  if (!budget.dollars && !budget.tokens) return true;
  const share = shareSpent(ledger.spend, budget);
  const onTrials = share - shareSpent(spent, budget);
  // Until a trial has cost something, go one at a time, then no faster than free trials have finished.
  if (onTrials === 0) return share < 1 && running <= ledger.size / 2;
  return share + (running * onTrials) / ledger.size < 1;
}

/** Plays a plan to its end. A UsageError or a failure to record stops every trial at once, and is thrown. */
export async function execute({ plan, ledger, enough, executor, record, emit, signal }: Execution): Promise<RunStatus> {
  const schedule = new Schedule(plan, ledger, enough);
  const halt = new AbortController();
  setMaxListeners(0, halt.signal);
  const interrupt = (): void => halt.abort();
  signal?.addEventListener('abort', interrupt);
  if (signal?.aborted) interrupt();
  const failures: unknown[] = [];
  let running = 0;
  let wake = (): void => {};

  const play = async (job: Job): Promise<void> => {
    running++;
    try {
      emit({ type: 'trial.started', id: partsOf(plan, job).key.id });
      const trial = await executor.run(job, halt.signal);
      await record(job, trial);
      ledger.add(trial);
      schedule.finished(job, ledger.isRetried(trial));
      emit({ type: 'trial.finished', trial: rowOf(trial) });
    } catch (error) {
      if (!halt.signal.aborted) failures.push(error);
      halt.abort();
    }
    running--;
    wake();
  };

  const next = (): Job | undefined => {
    if (running === 0 && !schedule.peek()) schedule.askAll();
    return schedule.peek();
  };

  for (;;) {
    const job = !halt.signal.aborted && running < plan.concurrency && affords(plan, ledger, running) && next();
    if (job) {
      schedule.take();
      void play(job);
    } else if (running > 0) await new Promise<void>((resolve) => (wake = resolve));
    else break;
  }
  signal?.removeEventListener('abort', interrupt);
  if (failures.length > 0) throw failures[0];
  if (halt.signal.aborted) return 'interrupted';
  return next() ? 'budget' : 'finished';
}
