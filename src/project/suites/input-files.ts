import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { itemsOf, type Located } from '../../core/document.ts';
import { refuse } from '../../core/schema.ts';
import { isFolder, shown } from '../files.ts';
import { readShared } from '../packs/left-out.ts';
import { isWithin } from '../packs/tree.ts';
import { isText } from './suite.ts';

/** Tools differ on where a listed path starts: at the skill's folder, or at the suite's. */
export function findInput(written: string, suite: string): string | undefined {
  const folder = dirname(suite);
  return [dirname(folder), folder, resolve(folder, 'files')]
    .map((base) => resolve(base, written.replaceAll('\\', '/')))
    .find((path) => existsSync(path));
}

/** The files in a folder, less what is private, or the one file. */
export function filesAt(path: string): string[] {
  return isFolder(path) ? readShared(path).tree.map((entry) => resolve(path, entry.path)) : [path];
}

/**
 * An eval's `files` as a scenario's: where each goes in the workspace, and its path from the suite's folder.
 * The folders that they all share are left off, except as far as the prompt names them.
 */
export function inputFiles(list: Located, suite: string, prompt: string): Record<string, string> {
  const skill = dirname(dirname(suite));
  const sources = itemsOf(list).map((item) => {
    const written = item.value;
    if (!isText(written)) refuse(item, 'files: each entry is a path. Save the content as a file.');
    const path = findInput(written, suite);
    if (path && isWithin(path, skill) && !isWithin(suite, path)) return path;
    const cause = path ? 'holds the suite itself, or lies outside the skill' : 'does not exist';
    return refuse(item, `files: ${written} ${cause}. Put it under evals/files/, and give that path.`);
  });
  const parts = sources.map((path) => shown(path, skill).split('/'));
  const shared = (own: string[], depth: number): boolean =>
    depth < own.length - 1 && parts.every((other) => other[depth] === own[depth] && depth < other.length - 1);
  let depth = 0;
  while (parts.length > 0 && parts.every((own) => shared(own, depth) && !prompt.includes(own.slice(depth).join('/')))) {
    depth++;
  }
  const placed = sources.flatMap(filesAt).map((path) => {
    return [shown(path, skill).split('/').slice(depth).join('/'), shown(path, dirname(suite))];
  });
  return Object.fromEntries(placed);
}
