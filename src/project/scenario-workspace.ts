import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, posix, resolve } from 'node:path';
import picomatch from 'picomatch';
import { UsageError } from '../core/errors.ts';
import { oncePer } from '../core/once.ts';
import { type LeftOut, type Skill, skillsOf, type Tree, unshared } from '../core/pack.ts';
import type { Arm } from '../core/plan.ts';
import { listOf } from '../core/words.ts';
import { isFolder, shown } from './files.ts';
import { fixtureFiles } from './fixtures.ts';
import { holdsScenarios } from './packs/answer-key.ts';
import { readShared } from './packs/left-out.ts';
import { isWithin, refuseLarge } from './packs/tree.ts';
import type { Project } from './project.ts';
import { pathsFor, skillFolder, type Written } from './scenarios.ts';

const REASONS: Record<LeftOut['why'], string> = {
  ignored: 'what git ignores',
  link: 'links that lead outside its folder',
  key: 'what gives away how it is tested',
};

const SKILL_FIXES: Record<LeftOut['why'], string> = {
  ignored: 'Commit any that the skill needs.',
  link: 'Copy into the folder any that the skill needs.',
  key: "Move it into the skill's evals/ folder.",
};

function leftOutOf(whole: string, leftOut: LeftOut[], fix: (why: LeftOut['why']) => string): string[] {
  return [...new Set(leftOut.map(({ why }) => why))].map((why) => {
    const paths = leftOut.filter((own) => own.why === why).map(({ path }) => path);
    return `${whole} is copied without ${REASONS[why]}: ${listOf(paths, 10)}. ${fix(why)}`;
  });
}

const bytesOf = (tree: Tree): number =>
  tree.reduce((sum, entry) => sum + ('base64' in entry ? Buffer.byteLength(entry.base64, 'base64') : 0), 0);

/** A misspelt glob would protect nothing. What `setup` makes cannot be known here. */
function unprotected({ scenario: { protect = [], setup }, source }: Written, tree: Tree): string[] {
  const isIdle = (written: string): boolean => {
    const glob = posix.normalize(written).replace(/\/$/, '');
    const matches = picomatch([glob, `${glob}/**`], { dot: true });
    return !/^\.(git(\/|$)|$)/.test(glob) && !tree.some(({ path }) => matches(path));
  };
  const idle = setup ? [] : protect.filter(isIdle);
  if (idle.length === 0) return [];
  return [`${source}: protect: no file of the workspace matches ${listOf(idle)}, so only new files there are removed.`];
}

/** A copy of a skill that only some arms have would reach them all, and so hide the difference. */
function refuseCopies({ source }: Written, tree: Tree, withheld: Skill[]): void {
  const plain = (text: string): string => text.replace(/\r/g, '').trim();
  for (const entry of withheld.length > 0 ? tree : []) {
    if (!('base64' in entry) || !/\.(md|mdc|txt)$/i.test(entry.path)) continue;
    const text = plain(Buffer.from(entry.base64, 'base64').toString());
    const skill = withheld.find((own) => plain(own.text) === text);
    if (!skill) continue;
    throw new UsageError(
      `${source}: its workspace holds ${entry.path}, so every arm would have the skill ${skill.name}. ` +
        'Remove it from the workspace: Duress installs it.',
    );
  }
}

/**
 * Snapshots workspaces without the answer key, the config or the pack, which only an arm may bring. What is left out
 * of them, or was of the arms' skills, is added to the project's warnings.
 */
export function workspaceReader(
  { dir, file: config, warnings = [] }: Pick<Project, 'dir' | 'file' | 'warnings'>,
  all: Written[],
  arms: Pick<Arm, 'pack'>[],
): (written: Written) => Tree | null {
  const packs = arms.map(({ pack }) => pack);
  const skills = skillsOf(packs);
  const plugins = [...new Set(packs.flatMap((pack) => pack.plugins ?? []))];
  const withheld = [
    ...new Set([
      config ?? [],
      ...all.map(({ file }) => file),
      ...fixtureFiles(dir),
      ...skills.map((skill) => skillFolder(skill, dir)),
      ...plugins.map(({ path }) => resolve(dir, path)),
      ...arms.flatMap(({ pack }) => pack.instructions.map(({ path }) => resolve(dir, path))),
    ]),
  ]
    .flat()
    .filter(existsSync)
    .map((path) => realpathSync(path));
  for (const { name, leftOut = [] } of skills) {
    warnings.push(...leftOutOf(`The skill ${name}`, leftOut, (why) => SKILL_FIXES[why]));
  }
  for (const { name, leftOut = [] } of plugins) {
    const missed = leftOut.filter(({ why }) => why !== 'key');
    warnings.push(...leftOutOf(`The plugin ${name}`, missed, (why) => SKILL_FIXES[why]));
  }
  const trees = new Map<string, Tree>();
  const lacked = oncePer(unshared);

  const snapshot = (folder: string): Tree => {
    const root = realpathSync(folder);
    const known = trees.get(root);
    if (known) return known;
    // A workspace that is kept inside a skill's `evals/` is still copied.
    const inside = withheld.filter((path) => !isWithin(root, path));
    const skip = (real: string): boolean => inside.some((path) => isWithin(real, path));
    const { tree, leftOut } = readShared(root, { skip, isAnswerKey: holdsScenarios, emptyFolders: true });
    const fix = (): string => 'Name under "files" any that the agent needs.';
    warnings.push(...leftOutOf(`The workspace ${shown(folder, dir)}`, leftOut, fix));
    trees.set(root, tree);
    return tree;
  };

  return (written) => {
    const { scenario, file, source } = written;
    const find = (key: string, path: string, exists: (path: string) => boolean, noun: string): string => {
      const found = pathsFor(path, file, dir).find(exists);
      if (found) return found;
      throw new UsageError(`${source}: ${key}: there is no ${noun} "${path}". It is relative to ${basename(file)}.`);
    };
    const base = scenario.workspace ? snapshot(find('workspace', scenario.workspace, isFolder, 'folder')) : null;
    let bytes = bytesOf(base ?? []);
    const added = Object.entries(scenario.files ?? {}).flatMap(([to, from]): Tree => {
      const target = posix.normalize(to);
      if (/^(\.\.(\/|$)|\/)/.test(target)) {
        throw new UsageError(`${source}: files: "${to}" is outside the workspace. Give a path within it.`);
      }
      const path = find('files', from, existsSync, 'file');
      const stats = statSync(path);
      bytes += stats.isDirectory() ? bytesOf(snapshot(path)) : stats.size;
      refuseLarge(bytes, `${source}: files: the workspace with "${from}"`);
      if (stats.isDirectory())
        return snapshot(path).map((entry) => ({ ...entry, path: posix.join(target, entry.path) }));
      if (!stats.isFile()) throw new UsageError(`${source}: files: "${from}" is a pipe or a device. Name a file.`);
      const mode = stats.mode & 0o100 ? { executable: true as const } : {};
      return [{ path: target, base64: readFileSync(path, 'base64'), ...mode }];
    });
    const tree = added.length > 0 ? [...(base ?? []), ...added] : base;
    if (tree) refuseCopies(written, tree, lacked(packs));
    warnings.push(...unprotected(written, tree ?? []));
    return tree;
  };
}
