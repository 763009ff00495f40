import { basename, dirname, resolve } from 'node:path';
import type { AgentConfig } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { makePack, type Pack, pathOf, type Skill } from '../../core/pack.ts';
import { expand, expandFiles, isFolder, readText, realPath, refuseBrokenLinks, shown } from '../files.ts';
import { holdsScenarios } from './answer-key.ts';
import { isPlugin, loadPlugin } from './plugin.ts';
import { loadSkill, skillFileIn } from './skill.ts';
import { isWithin } from './tree.ts';

/** The skill folders that an entry of `skills` names: a skill, its SKILL.md, or a folder of skills. */
export function skillFolders(pattern: string, dir: string): string[] {
  for (const own of [pattern, pattern.replace(/\/\*\*(\/.*)?$/, '/*')]) refuseBrokenLinks(own, dir);
  return expand(pattern, dir).flatMap((path) => {
    if (basename(path).toLowerCase() === 'skill.md') return dirname(path);
    return skillFileIn(path) ? path : expandFolder(path);
  });
}

/** The plugins that an entry of `plugins` names: a plugin, or a folder of them. */
export function pluginFolders(pattern: string, dir: string): string[] {
  return expand(pattern, dir)
    .filter(isFolder)
    .flatMap((path) => (isPlugin(path) ? path : expand('*', path).filter(isPlugin)));
}

function expandFolder(path: string): string[] {
  return expandFiles(path, path, '*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]').flatMap((file) =>
    file === path ? [] : dirname(file),
  );
}

/** What the entries name, in order and once each. An entry that names nothing is a mistake. */
function resolveAll(
  patterns: string[],
  key: string,
  build: string | undefined,
  find: (pattern: string) => string[],
): string[] {
  const paths = patterns.flatMap((pattern) => {
    const found = find(pattern);
    if (found.length > 0) return found;
    const what = { skills: 'no folder with a SKILL.md', plugins: 'no folder of a plugin' }[key] ?? 'no file';
    const fix = build
      ? `Only compare and ablate run agent.build, so run it first: ${build}`
      : 'Paths are relative to duress.yaml.';
    throw new UsageError(`duress.yaml: agent.${key}: "${pattern}" matches ${what}. ${fix}`);
  });
  const real = paths.map(realPath);
  return paths.filter((path, index) => real.indexOf(realPath(path)) === index);
}

function refuseTwins(skills: Pick<Skill, 'name' | 'path'>[]): void {
  for (const skill of skills) {
    const first = skills.find(({ name }) => name.toLowerCase() === skill.name.toLowerCase());
    if (first !== skill)
      throw new UsageError(`${skill.path}: the name "${skill.name}" is taken by ${first?.path}. Rename one.`);
  }
}

/** Whether it holds scenarios, or is in the `evals/` of any skill, listed or not: `prove` takes a skill by its path too. */
function isAnswerKey(path: string, dir: string): boolean {
  const parent = dirname(path);
  if (path === dir || parent === path) return false;
  return holdsScenarios(path) || (/^evals$/i.test(basename(path)) && !!skillFileIn(parent)) || isAnswerKey(parent, dir);
}

/** Builds the pack that an agent's config lists, from the files under `dir`. `built` says that a build wrote them. */
export function loadPack(
  dir: string,
  agent: Pick<AgentConfig, 'instructions' | 'skills' | 'plugins' | 'build'>,
  built = !!agent.build,
): Pack {
  const folders = resolveAll(agent.skills ?? [], 'skills', agent.build, (pattern) => skillFolders(pattern, dir));
  const loaded = resolveAll(agent.plugins ?? [], 'plugins', agent.build, (pattern) => pluginFolders(pattern, dir)).map(
    (folder) => loadPlugin(folder, dir, built),
  );
  const plugins = loaded.map(({ plugin }) => plugin);
  refuseTwins(plugins);
  const bundled = loaded.flatMap((own) => own.skills);
  const taken = new Set(bundled.map(({ path }) => realPath(dirname(resolve(dir, path)))));
  const loose = folders.filter((folder) => !taken.has(realPath(folder)));
  const skills = [...loose.map((folder) => loadSkill(folder, dir, built)), ...bundled];
  refuseTwins(skills);
  const keys = skills.flatMap((skill) =>
    (skill.leftOut ?? []).flatMap((own) => (own.why === 'key' ? resolve(dir, pathOf(skill, own)) : [])),
  );
  const instructions = resolveAll(agent.instructions ?? [], 'instructions', agent.build, (p) =>
    expandFiles(p, dir, '**/*.{md,txt}'),
  )
    .filter((file) => !isAnswerKey(file, dir) && !keys.some((key) => isWithin(file, key)))
    .map((file) => ({ path: shown(file, dir), text: readText(file, shown(file, dir)) }));
  return makePack(instructions, skills, plugins);
}
