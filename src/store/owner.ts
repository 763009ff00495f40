import { hostname } from 'node:os';

const HEARTBEAT_MS = 5000;
const SILENCE_MS = 30_000;

/** This process, as the owner of a run or a lease. */
export const self = (): string => `${process.pid}@${hostname()}`;

/** A process on another machine cannot be asked, and a pid is used again after a reboot, so silence counts too. */
export function isAlive({ owner, seen_at }: { owner: string | null; seen_at: string }): boolean {
  if (!owner || Date.now() - Date.parse(seen_at) > SILENCE_MS) return false;
  if (!owner.endsWith(`@${hostname()}`)) return true;
  try {
    return process.kill(Number.parseInt(owner, 10), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Shows that this process is alive, until the function that it gives is called. */
export function heartbeat(beat: (now: string) => Promise<unknown>): () => void {
  const timer = setInterval(() => beat(new Date().toISOString()).catch(() => {}), HEARTBEAT_MS).unref();
  return () => clearInterval(timer);
}
