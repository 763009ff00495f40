import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { realPath } from './files.ts';

/** A process's number means nothing on another machine or in another container, which may share the folder. */
const PLACE = hashOf([hostname(), existsSync('/proc/self/ns/pid') && readlinkSync('/proc/self/ns/pid')]).slice(0, 6);
const ABANDONED_MS = 7 * 86_400_000;

const open = new Set<string>();
const swept = new Set<string>();

/** What cannot be removed now is left to the next command's sweep. */
export function dropScratch(folder: string): void {
  const attempt = (): boolean => {
    try {
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
      return true;
    } catch {
      return false;
    }
  };
  open.delete(folder);
  if (attempt()) return;
  spawnSync('chmod', ['-R', 'u+rwX', folder]);
  attempt();
}

process.on('exit', () => open.forEach(dropScratch));

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Removes what a process that was killed has left. */
function sweep(parent: string): void {
  for (const name of readdirSync(parent)) {
    const [, place, pid] = name.split('-');
    const path = join(parent, name);
    const age = Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    const isLeft = place === PLACE ? !isRunning(Number(pid)) : age > ABANDONED_MS;
    if (/^[a-z]+-[\da-f]{6}-\d+-/.test(name) && isLeft) dropScratch(path);
  }
}

/**
 * A temporary folder that goes when this process exits, or if it is killed, when the next one needs such a folder.
 * All share one parent, which is hidden from agents, so that no trial sees another that starts later.
 */
export function newScratch(kind: 'trial' | 'gate' | 'ref' | 'ignore'): string {
  const uid = process.getuid?.();
  const parent = join(realPath(tmpdir()), `duress-${uid ?? 'trials'}`);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  if (uid !== undefined && lstatSync(parent).uid !== uid) {
    throw new UsageError(`${parent} belongs to another user. Set TMPDIR to a folder of your own.`);
  }
  if (!swept.has(parent)) {
    swept.add(parent);
    sweep(parent);
  }
  const folder = mkdtempSync(join(parent, `${kind}-${PLACE}-${process.pid}-`));
  open.add(folder);
  return folder;
}
