import { spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { CommandResult, RunOptions } from '../agent.ts';

const KEPT_CHARACTERS = 500_000;
const LONGEST_TIMER = 2 ** 31 - 1;
/** How long to wait for pipes that a stray process still holds open. */
const DRAIN_MS = 2000;

function descendantsOf(root: number): number[] {
  const listing = spawnSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' }).stdout ?? '';
  const pairs = listing.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  const found = new Set([root]);
  for (const parent of found) for (const [pid, ppid] of pairs) if (pid && ppid === parent) found.add(pid);
  return [...found];
}

export function killGroup(pid: number): void {
  for (const target of [-pid, pid]) {
    try {
      process.kill(target, 'SIGKILL');
      return;
    } catch {
      // It leads no group, or has ended.
    }
  }
}

/** Agents start their shells in groups of their own, so one signal to the root's group would miss them. */
export function killTree(root: number): void {
  descendantsOf(root).forEach(killGroup);
}

const running = new Set<number>();
process.on('exit', () => running.forEach(killTree));

/** Keeps the start and the end of a stream, so that a command which prints for ever cannot exhaust memory. */
function collect(stream: Readable): () => string {
  let head = '';
  let tail = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    if (head.length < KEPT_CHARACTERS) head += chunk;
    else tail = (tail + chunk).slice(-KEPT_CHARACTERS);
  });
  return () => (tail.length < KEPT_CHARACTERS ? head + tail : `${head}\n[output left out]\n${tail}`);
}

/** Runs a program with exactly `env`. A time-out, an abort or the end of Duress ends all that it started. */
export async function runTree(argv: string[], cwd: string, options: RunOptions): Promise<CommandResult> {
  const { signal, timeout, env = {}, input = '', onLine } = options;
  signal.throwIfAborted();
  const [file = '', ...args] = argv;
  const child = spawn(file, args, { cwd, env, detached: true });
  const { pid } = child;
  if (pid === undefined) return new Promise((_, reject) => child.on('error', reject));

  running.add(pid);
  const stop = (): void => void (running.has(pid) && killTree(pid));
  const limit = setTimeout(stop, Math.min(timeout * 1000, LONGEST_TIMER));
  signal.addEventListener('abort', stop);
  child.stdin.on('error', () => {}).end(input);
  if (onLine) createInterface({ input: child.stdout }).on('line', onLine);
  const stdout = onLine ? () => '' : collect(child.stdout);
  const stderr = collect(child.stderr);

  let drain: NodeJS.Timeout | undefined;
  child.on('exit', () => {
    running.delete(pid);
    killGroup(pid);
    drain = setTimeout(() => setImmediate(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy())), DRAIN_MS);
  });
  const code = await new Promise<number | null>((resolve) => child.on('close', resolve));
  clearTimeout(limit);
  clearTimeout(drain);
  signal.removeEventListener('abort', stop);
  signal.throwIfAborted();
  return { code, stdout: stdout(), stderr: stderr() };
}
