import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { execa, execaSync } from 'execa';
import { LONGEST_TIMER } from '../../core/time-limit.ts';
import type { CommandResult, RunOptions } from '../agent.ts';

const KEPT_CHARACTERS = 500_000;
/** How long to wait for pipes that a stray process still holds open. */
const DRAIN_MS = 2000;

function descendantsOf(root: number): number[] {
  const listing = execaSync('ps', ['-A', '-o', 'pid=,ppid='], { reject: false }).stdout ?? '';
  const pairs = listing.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  const found = new Set([root]);
  for (const parent of found) for (const [pid, ppid] of pairs) if (pid && ppid === parent) found.add(pid);
  return [...found];
}

function killGroup(pid: number): void {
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
function killTree(root: number): void {
  if (process.platform === 'win32') execaSync('taskkill', ['/pid', String(root), '/t', '/f'], { reject: false });
  else descendantsOf(root).forEach(killGroup);
}

const running = new Set<number>();
process.on('exit', () => running.forEach(killTree));

/** Starts a program with exactly `env`. When it ends, is killed or outlives Duress, all that it started ends too. */
export function startTree([file = '', ...args]: string[], cwd: string, env: Record<string, string>) {
  const detached = process.platform !== 'win32';
  const child = execa(file, args, { cwd, env, extendEnv: false, detached, buffer: false, reject: false });
  const { pid = 0, stdin, stdout, stderr } = child;
  if (pid) running.add(pid);
  stdin.on('error', () => {});
  let drain: NodeJS.Timeout | undefined;
  child.on('exit', () => {
    if (running.delete(pid) && detached) killGroup(pid);
    drain = setTimeout(() => setImmediate(() => [stdout, stderr].map((pipe) => pipe.destroy())), DRAIN_MS);
  });
  /** The code is null when it was killed. `failure` is why it could not start. */
  const ended = child.then((result) => {
    clearTimeout(drain);
    return { code: result.exitCode ?? null, failure: pid ? undefined : (result.cause ?? result) };
  });
  return { stdin, stdout, stderr, ended, kill: (): void => void (running.has(pid) && killTree(pid)) };
}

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

/** Runs a program to its end. A time-out or an abort kills it. */
export async function runTree(argv: string[], cwd: string, options: RunOptions): Promise<CommandResult> {
  const { signal, timeout, env = {}, input = '', onLine, attach } = options;
  signal.throwIfAborted();
  const child = startTree(argv, cwd, env);
  const limit = setTimeout(child.kill, Math.min(timeout * 1000, LONGEST_TIMER));
  signal.addEventListener('abort', child.kill);
  if (attach) attach(child.stdin, child.stdout);
  else child.stdin.end(input);
  if (onLine) createInterface({ input: child.stdout }).on('line', onLine);
  const stdout = onLine || attach ? () => '' : collect(child.stdout);
  const stderr = collect(child.stderr);
  const { code, failure } = await child.ended;
  clearTimeout(limit);
  signal.removeEventListener('abort', child.kill);
  signal.throwIfAborted();
  if (failure) throw failure;
  return { code, stdout: stdout(), stderr: stderr() };
}
