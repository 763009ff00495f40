import { setMaxListeners } from 'node:events';

export const TIMED_OUT = Symbol('timed out');

export const LONGEST_TIMER = 2 ** 31 - 1;

/** Settles as `work` does, or rejects as soon as the signal aborts, however long the work takes to notice. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    // Every trial of a run may listen to one signal.
    setMaxListeners(0, signal);
    signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Waits for the work until the time is up or the run is interrupted, whether or not the work heeds its signal. */
export async function withinSeconds<T>(
  seconds: number,
  interrupt: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | typeof TIMED_OUT> {
  interrupt?.throwIfAborted();
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const timed = new Promise<T | typeof TIMED_OUT>((resolve, reject) => {
    timer = setTimeout(resolve, Math.min(seconds * 1000, LONGEST_TIMER), TIMED_OUT);
    work(controller.signal).then(resolve, reject);
  });
  let result: T | typeof TIMED_OUT | undefined;
  try {
    result = await untilAborted(timed, interrupt);
    return result;
  } finally {
    clearTimeout(timer);
    if (result === TIMED_OUT || interrupt?.aborted) controller.abort();
  }
}
