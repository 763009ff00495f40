import { setMaxListeners } from 'node:events';

export const TIMED_OUT = Symbol('timed out');

export const LONGEST_TIMER = 2 ** 31 - 1;

/** Waits for the work until the time is up or the run is interrupted, whether or not the work heeds its signal. */
export function withinSeconds<T>(
  seconds: number,
  interrupt: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | typeof TIMED_OUT> {
  return new Promise((resolve, reject) => {
    interrupt.throwIfAborted();
    const controller = new AbortController();
    const release = (): void => {
      clearTimeout(timer);
      interrupt.removeEventListener('abort', stop);
    };
    const stop = (): void => {
      if (interrupt.aborted) reject(interrupt.reason);
      else resolve(TIMED_OUT);
      release();
      controller.abort();
    };
    const timer = setTimeout(stop, Math.min(seconds * 1000, LONGEST_TIMER));
    // Every trial of a run may listen to one signal.
    setMaxListeners(0, interrupt);
    interrupt.addEventListener('abort', stop);
    work(controller.signal).then(resolve, reject).finally(release);
  });
}
