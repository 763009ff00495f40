import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import type { Tree } from '../../core/pack.ts';
import { shown } from '../files.ts';

const MAX_TREE_BYTES = 100_000_000;
const NEVER_COPIED = new Set(['.git', '.duress', '.DS_Store']);

/** Installed packages and caches, which are no part of what someone wrote. */
export const isGenerated = (path: string): boolean => ['node_modules', '__pycache__', '.venv'].includes(basename(path));

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function refuseLarge(bytes: number, place: string): void {
  if (bytes <= MAX_TREE_BYTES) return;
  throw new UsageError(
    `${place}: larger than the limit of ${MAX_TREE_BYTES / 1e6} MB. Install what is large with \`setup\`.`,
  );
}

/** A snapshot of a folder. `skip` gets each real path, so a link cannot bring back what it leaves out. */
export function readTree(
  folder: string,
  skip: (realPath: string, path: string) => boolean = () => false,
  emptyFolders = false,
): Tree {
  const root = realpathSync(folder);
  const tree: Tree = [];
  let bytes = 0;
  const walk = (dir: string, parents: string[]): void => {
    const names = readdirSync(dir).sort();
    if (emptyFolders && names.length === 0 && dir !== root) tree.push({ path: shown(dir, root), folder: true });
    for (const name of names) {
      const file = join(dir, name);
      if (NEVER_COPIED.has(name) || !existsSync(file)) continue;
      const real = realpathSync.native(file);
      if (skip(real, file) || parents.includes(real)) continue;
      const path = shown(file, root);
      const stats = statSync(real);
      if (lstatSync(file).isSymbolicLink() && isWithin(real, root)) tree.push({ path, link: shown(real, dir) });
      else if (stats.isDirectory()) walk(file, [...parents, real]);
      else if (stats.isFile()) {
        bytes += stats.size;
        refuseLarge(bytes, folder);
        tree.push({ path, base64: readFileSync(real, 'base64'), ...(stats.mode & 0o100 && { executable: true }) });
      }
    }
  };
  walk(root, [root]);
  return tree;
}

export async function writeTree(tree: Tree, folder: string): Promise<void> {
  const made = new Set<string>();
  for (const entry of tree) {
    const file = resolve(folder, entry.path);
    if (!isWithin(file, resolve(folder))) throw new UsageError(`${entry.path}: this path leaves the workspace.`);
    const parent = 'folder' in entry ? file : dirname(file);
    if (!made.has(parent)) await mkdir(parent, { recursive: true });
    made.add(parent);
    if ('folder' in entry) continue;
    if (lstatSync(file, { throwIfNoEntry: false })) unlinkSync(file);
    if ('link' in entry) symlinkSync(entry.link, file);
    else writeFileSync(file, entry.base64, { encoding: 'base64', mode: entry.executable ? 0o755 : 0o644 });
  }
}
