import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProviderError, UsageError } from '../core/errors.ts';
import { clip } from '../core/words.ts';
import type { Context } from './context.ts';

/** Why a pool ended with work left. */
export type Stop = 'interrupted' | 'budget' | 'outage';

/** Work that an outage spoilt. If the outage proves to be general, `again` is called to have it handed out anew. */
export interface Spoilt {
  cause: string;
  again(): void | Promise<void>;
}

export type Task = (signal: AbortSignal) => Promise<Spoilt | undefined>;

const OUTAGES_IN_A_ROW = 3;
/** The shares of `DURESS_OUTAGE_SECONDS` that pass before each probe. */
const PAUSES = [1 / 15, 2 / 15, 4 / 15, 8 / 15];
const OUTAGE_SECONDS = 15;

/**
 * Runs all paid work. `next` gives a task, or nothing when none may start while so many are running.
 * A task that throws stops every other at once, and its error is thrown. Null when there is no work left.
 */
export async function pool(
  { meter, emit, signal }: Context,
  concurrency: number,
  next: (running: number) => Task | undefined,
): Promise<Stop | null> {
  const halt = new AbortController();
  const interrupt = (): void => halt.abort();
  setMaxListeners(0, halt.signal);
  signal.addEventListener('abort', interrupt);
  if (signal.aborted) interrupt();
  const failures: unknown[] = [];
  const spentBefore = meter.share;
  let [running, finished, probes] = [0, 0, 0];
  let streak: Spoilt[] = [];
  /** The cause of a general outage, until a task gets through. */
  let down: string | undefined;
  let wake = (): void => {};

  /** Whether the budget covers one more task, if those under way cost as much as the average one has. */
  const affords = (): boolean => {
    if (!meter.budget.dollars && !meter.budget.tokens) return true;
    const spent = meter.share - spentBefore;
    // Until a task has cost something, go one at a time, then no faster than free ones have finished.
    if (spent === 0 || finished === 0) return meter.share < 1 && running <= finished / 2;
    return meter.share + (running * spent) / finished < 1;
  };

  const run = async (task: Task): Promise<void> => {
    running++;
    try {
      const spoilt = await task(halt.signal);
      if (!spoilt) [streak, down, probes] = [[], undefined, 0];
      else if (streak.push(spoilt) >= OUTAGES_IN_A_ROW || down) {
        down = spoilt.cause;
        for (const { again } of streak.splice(0)) await again();
      }
    } catch (error) {
      if (!halt.signal.aborted) failures.push(error);
      halt.abort();
    }
    running--;
    finished++;
    wake();
  };

  let stop: Stop | null = null;
  while (running > 0 || !(stop || halt.signal.aborted)) {
    if (down && running === 0) {
      const delay = 1000 * Number(process.env.DURESS_OUTAGE_SECONDS || OUTAGE_SECONDS) * (PAUSES[probes] ?? 0);
      if (probes++ === PAUSES.length) stop = 'outage';
      else emit({ type: 'run.progress', label: `Paused for ${Math.ceil(delay / 1000)} s: ${clip(down, 160)}` });
      await sleep(delay, undefined, { signal: halt.signal }).catch(() => {});
    }
    const room = !stop && !halt.signal.aborted && running < (down ? 1 : concurrency);
    const task = room && affords() && next(running);
    if (task) void run(task);
    else if (running > 0) await new Promise<void>((resolve) => (wake = resolve));
    else if (room && !affords() && next(0)) stop = 'budget';
    else break;
  }
  signal.removeEventListener('abort', interrupt);
  if (failures.length > 0) throw failures[0];
  return halt.signal.aborted ? 'interrupted' : stop;
}

/** Runs `work` on each item in the pool. An item that a model gave no answer for is in `errors`, and stops no other. */
export async function forEach<Item>(
  context: Context,
  { items, concurrency = 1, label }: { items: Item[]; concurrency?: number; label: string },
  work: (item: Item) => Promise<unknown>,
): Promise<{ stop: Stop | null; errors: Map<Item, ProviderError> }> {
  const waiting = items.toReversed();
  const errors = new Map<Item, ProviderError>();
  let done = 0;
  const progress = (): void =>
    context.emit({
      type: 'run.progress',
      label,
      ...(items.length > 1 && { done: done + errors.size, total: items.length }),
    });
  const taskFor = (item: Item) => async (): Promise<Spoilt | undefined> => {
    const again = (): void => void waiting.push(item);
    try {
      await work(item);
      errors.delete(item);
      done++;
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (error.kind === 'budget') again();
      else errors.set(item, error);
      if (error.kind === 'outage') return { cause: error.message, again };
    } finally {
      progress();
    }
  };
  if (items.length > 0) progress();
  const stop = await pool(context, concurrency, () =>
    waiting.length > 0 ? taskFor(waiting.pop() as Item) : undefined,
  );
  return { stop, errors };
}

/** One piece of paid work. It gives the ProviderError that kept it from an answer, and rejects when interrupted. */
export async function attempt<T>(context: Context, label: string, work: () => Promise<T>): Promise<T | ProviderError> {
  let result: T | ProviderError = new ProviderError('budget', 'No call was made, since the budget is spent.');
  const { errors } = await forEach(context, { items: [label], label }, async () => {
    result = await work();
  });
  context.signal.throwIfAborted();
  return errors.get(label) ?? result;
}

/** Work that the command is nothing without, so a model that gave no answer is the user's to put right. */
export async function demand<T>(context: Context, label: string, work: () => Promise<T>): Promise<T> {
  const result = await attempt(context, label, work);
  if (!(result instanceof ProviderError)) return result;
  if (result.kind === 'budget') throw new UsageError(`${label}: the budget is spent. Raise it, and run this again.`);
  const fix = result.kind === 'outage' ? 'Run it again later.' : 'Use a stronger model, or one with more context.';
  throw new UsageError(`The model gave no usable answer: ${result.message} ${fix}`, { cause: result });
}
