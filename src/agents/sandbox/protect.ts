import { chmodSync, type Dirent, lstatSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { execa } from 'execa';
import picomatch from 'picomatch';
import { isFolder, realPath, shown } from '../../project/files.ts';
import { isWithin } from '../../project/packs/tree.ts';
import { UNTRACKED } from './baseline.ts';

export async function remove(path: string): Promise<void> {
  const attempt = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });
  // Some tools, such as Go's module cache, leave folders that cannot be written to.
  await attempt().catch(() => execa('chmod', ['-R', 'u+rwX', path]).then(attempt));
}

/** Copies links as links, and leaves out pipes and sockets. */
export function copy(from: string, to: string): Promise<void> {
  const filter = (path: string): boolean => !lstatSync(path).isFIFO() && !lstatSync(path).isSocket();
  return cp(from, to, { recursive: true, verbatimSymlinks: true, filter });
}

/** Makes it a real folder that can be read and written, whatever the agent left there. */
function makeFolder(path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    chmodSync(path, stats.mode | 0o700);
  } else {
    rmSync(path, { force: true });
    mkdirSync(path);
  }
}

export interface Protection {
  /** Keeps the protected paths as they are now. */
  save(): Promise<void>;
  /** Puts them back, and removes what was added among them. It follows no link. */
  restore(): Promise<void>;
}

/**
 * Protects what `globs` name in `dir`, with a copy in `store`. A check can read `secret` and the agent cannot, so a new
 * link into it would pass the answer off as the agent's: such links go too.
 */
export function createProtection(dir: string, store: string, globs: string[], secret: string[]): Protection {
  const patterns = globs.map((glob) => posix.normalize(glob).replace(/\/$/, '').replace(/^\.$/, '**'));
  const matches = picomatch(patterns, { dot: true });
  const bases = patterns.map((pattern) => picomatch.scan(pattern).base);
  const unwalked = ['.git', ...UNTRACKED].filter((name) => !patterns.some((own) => own.split('/').includes(name)));
  const targets = new Set<string>();
  let saved: string[] = [];

  const isNamed = (path: string): boolean => matches(path) || patterns.includes(path) || targets.has(path);
  const leadsToBase = (path: string): boolean => bases.some((base) => `${base}/`.startsWith(`${path}/`));

  function isProtected(path: string, entry: Dirent): boolean {
    if (isNamed(path)) return true;
    if (!entry.isSymbolicLink()) return false;
    const target = realPath(join(dir, path));
    if (!isWithin(target, dir) && secret.some((own) => isWithin(target, own))) return true;
    // Through a link to a folder, files that lie elsewhere would match a glob.
    return leadsToBase(path) || (isFolder(target) && bases.some((base) => !base || path.startsWith(`${base}/`)));
  }

  /** The outermost paths that `wanted` takes. */
  function find(wanted: typeof isProtected, folder = ''): string[] {
    makeFolder(join(dir, folder));
    return readdirSync(join(dir, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = posix.join(folder, entry.name);
      if (wanted(path, entry)) return path;
      return entry.isDirectory() && !unwalked.includes(entry.name) ? find(wanted, path) : [];
    });
  }

  /** A protected link would be no use if what it leads to could be changed. */
  function protectTargets(): void {
    const isInside = (path: string): boolean => path !== '.' && (isNamed(path) || isInside(posix.dirname(path)));
    for (const link of find((path, entry) => entry.isSymbolicLink() && (isInside(path) || leadsToBase(path)))) {
      const target = realPath(join(dir, link));
      const isPackage = link.split('/').some((part) => UNTRACKED.includes(part));
      if (isWithin(target, dir) && !isPackage) targets.add(shown(target, dir));
    }
  }

  return {
    async save() {
      if (patterns.length > 0) protectTargets();
      saved = find(isProtected);
      await remove(store);
      for (const path of saved) await copy(join(dir, path), join(store, path));
    },
    async restore() {
      for (const path of find(isProtected)) await remove(join(dir, path));
      for (const path of saved) {
        const parts = path.split('/');
        for (let depth = 1; depth < parts.length; depth++) makeFolder(join(dir, ...parts.slice(0, depth)));
        await remove(join(dir, path));
        await copy(join(store, path), join(dir, path));
      }
    },
  };
}
