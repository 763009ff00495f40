import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, posix, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import type { Tree } from '../core/pack.ts';
import type { Arm } from '../core/plan.ts';
import { isFolder } from '../packs/files.ts';
import { isWithin, readTree } from '../packs/tree.ts';
import { fixtureFiles } from './fixture-files.ts';
import type { Project } from './project.ts';
import { pathsFor, skillFolder, type Written } from './scenarios.ts';

/** Snapshots workspaces without the answer key, the config or the pack, which only an arm may bring. */
export function workspaceReader(
  { dir, file: config }: Pick<Project, 'dir' | 'file'>,
  all: Written[],
  arms: Pick<Arm, 'pack'>[],
): (written: Written) => Tree | null {
  const withheld = [
    ...new Set([
      config ?? [],
      ...all.map(({ file }) => file),
      ...fixtureFiles(dir),
      ...arms.flatMap(({ pack }) => pack.skills.map((skill) => skillFolder(skill, dir))),
      ...arms.flatMap(({ pack }) => pack.instructions.map(({ path }) => resolve(dir, path))),
    ]),
  ]
    .flat()
    .filter(existsSync)
    .map((path) => realpathSync(path));
  const trees = new Map<string, Tree>();

  const snapshot = (folder: string): Tree => {
    const root = realpathSync(folder);
    // A workspace that is kept inside a skill's `evals/` is still copied.
    const inside = withheld.filter((path) => !isWithin(root, path));
    const tree = trees.get(root) ?? readTree(root, (real) => inside.some((path) => isWithin(real, path)));
    trees.set(root, tree);
    return tree;
  };

  return ({ scenario, file, source }) => {
    const find = (key: string, path: string, exists: (path: string) => boolean, noun: string): string => {
      const found = pathsFor(path, file, dir).find(exists);
      if (found) return found;
      throw new UsageError(`${source}: ${key}: there is no ${noun} "${path}". It is relative to ${basename(file)}.`);
    };
    const base = scenario.workspace ? snapshot(find('workspace', scenario.workspace, isFolder, 'folder')) : null;
    const added = Object.entries(scenario.files ?? {}).flatMap(([to, from]): Tree => {
      const target = posix.normalize(to);
      if (/^(\.\.(\/|$)|\/)/.test(target)) {
        throw new UsageError(`${source}: files: "${to}" is outside the workspace. Give a path within it.`);
      }
      const path = find('files', from, existsSync, 'file');
      if (!isFolder(path)) return [{ path: target, base64: readFileSync(path, 'base64') }];
      return snapshot(path).map((entry) => ({ ...entry, path: posix.join(target, entry.path) }));
    });
    return added.length > 0 ? [...(base ?? []), ...added] : base;
  };
}
