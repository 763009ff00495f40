import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { LeftOut, Tree } from '../../core/pack.ts';
import { isFolder, shown } from '../files.ts';
import { ignoredIn, isSecretFile } from '../git/ignored.ts';
import { isWithin, readTree } from './tree.ts';

export interface Limits {
  /** Real paths to pass over with no word, since nobody expects them. */
  skip?(path: string): boolean;
  isAnswerKey?(path: string): boolean;
  /** Whether what a link leads to, outside the folder, is copied in its place. */
  follows?(path: string): boolean;
  /** A build wrote it, so that git ignores a file does not make the file private. */
  generated?: boolean;
  emptyFolders?: boolean;
}

/** A snapshot of what in a folder may be given to an agent and stored, and what may not. */
export function readShared(folder: string, limits: Limits = {}): { tree: Tree; leftOut: LeftOut[] } {
  const { skip, isAnswerKey, follows, generated, emptyFolders } = limits;
  const root = realpathSync(folder);
  const ignored = new Set(generated ? [] : ignoredIn(root));
  const leftOut: LeftOut[] = [];
  const whyNot = (real: string, path: string): LeftOut['why'] | undefined => {
    if (!isWithin(real, root) && !follows?.(real)) return 'link';
    if (isAnswerKey?.(real)) return 'key';
    if (ignored.has(real) || ignored.has(path) || (generated && isSecretFile(real))) return 'ignored';
  };
  const tree = readTree(
    root,
    (real, path) => {
      if (skip?.(real)) return true;
      const why = whyNot(real, path);
      if (why) leftOut.push({ path: shown(path, root), why });
      // A repository within the folder has rules of its own.
      else if (!generated && isFolder(real) && existsSync(join(real, '.git'))) {
        for (const own of ignoredIn(real)) ignored.add(own);
      }
      return !!why;
    },
    emptyFolders,
  );
  return { tree, leftOut };
}
