import { existsSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { hashOf } from '../../core/hash.ts';
import { commandsOf, type Scenario } from '../../core/scenario.ts';
import { expand, isFolder, shown } from '../files.ts';
import { isGenerated, readTree } from './tree.ts';

/** A script stands for what it may import too: its folder, or in the project's root the files of its kind. */
export function withNeighbours(path: string): string[] {
  const { dir, ext } = posix.parse(posix.normalize(path));
  if (!ext) return [path];
  return [dir || `*${ext}`];
}

/** What follows each `$DURESS_PROJECT/` in the commands. Undefined for a use that names no fixed path. */
export function projectPathsIn(commands: string): (string | undefined)[] {
  return [
    ...commands.matchAll(/DURESS_PROJECT\}?"?(?:\/([^\s"';|&()<>`]+))?/g),
    // In quotes a path may hold spaces. Whichever reading is wrong matches no file.
    ...commands.matchAll(/"\$\{?DURESS_PROJECT\}?\/([^"$\n]+)"/g),
  ].map(([, path]) => (path?.includes('$') || /^\.\/?$/.test(path ?? '') ? undefined : path));
}

/**
 * The parts of the project that a scenario's commands use, as paths and globs.
 * Null when one reaches into the project in a way that cannot be followed, such as `cd $DURESS_PROJECT`.
 */
export function scorerPaths(scenario: Scenario): string[] | null {
  const paths = projectPathsIn(commandsOf(scenario).join('\n'));
  const known = paths.filter((path) => path !== undefined);
  return known.length === paths.length ? [...new Set(known.flatMap(withNeighbours))] : null;
}

/** Names the content of these files, folders and globs. */
export function fingerprint(dir: string, patterns: string[]): string {
  const contentOf = (path: string): unknown =>
    isFolder(path) ? readTree(path, isGenerated) : readFileSync(path, 'base64');
  const paths = patterns.flatMap((pattern) => expand(pattern, dir)).filter(existsSync);
  return hashOf(paths.map((path) => [shown(path, dir), contentOf(path)]));
}
