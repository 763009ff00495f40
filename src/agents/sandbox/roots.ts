import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { realPath } from '../../project/files.ts';
import { remove } from './protect.ts';

/** A process's number means nothing on another machine or in another container, which may share the folder. */
const PLACE = hashOf([hostname(), existsSync('/proc/self/ns/pid') && readlinkSync('/proc/self/ns/pid')]).slice(0, 6);
const ABANDONED_MS = 7 * 86_400_000;

const open = new Set<string>();
const swept = new Set<string>();

process.on('exit', () => {
  for (const root of open) {
    try {
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    } catch {
      // The next run sweeps it up.
    }
  }
});

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Removes what a process that was killed has left. */
async function sweep(parent: string): Promise<void> {
  for (const name of readdirSync(parent)) {
    const [kind, place, pid] = name.split('-');
    const path = join(parent, name);
    const age = Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    const isLeft = place === PLACE ? !isRunning(Number(pid)) : age > ABANDONED_MS;
    if (kind === 'trial' && isLeft) await remove(path).catch(() => {});
  }
}

/** A trial's own folder. All share one parent, which is hidden, so that none sees another that starts later. */
export async function newRoot(): Promise<string> {
  const uid = process.getuid?.();
  const parent = join(realPath(tmpdir()), `duress-${uid ?? 'trials'}`);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  if (uid !== undefined && lstatSync(parent).uid !== uid) {
    throw new UsageError(`${parent} belongs to another user. Set TMPDIR to a folder of your own.`);
  }
  if (!swept.has(parent)) {
    swept.add(parent);
    await sweep(parent);
  }
  const root = mkdtempSync(join(parent, `trial-${PLACE}-${process.pid}-`));
  open.add(root);
  return root;
}

export async function removeRoot(root: string): Promise<void> {
  await remove(root);
  open.delete(root);
}
