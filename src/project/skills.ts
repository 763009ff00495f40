import { basename, dirname, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { findSkill, isNamed, makePack, type Pack, pluginOf, type Skill, withoutSkill } from '../core/pack.ts';
import { suggest } from '../core/suggest.ts';
import { listOf } from '../core/words.ts';
import { isFolder } from './files.ts';
import { loadPack } from './packs/load-pack.ts';
import { loadSkill, skillFileIn } from './packs/skill.ts';
import type { Project } from './project.ts';
import { loadScenarios, type Written } from './scenarios.ts';

const USUAL_FOLDERS = ['skills', '.claude/skills', '.agents/skills'];

/** The skill that the user means, by its path or its name, and the pack with and without it. */
export function resolveSkill(project: Project, wanted: string): { skill: Skill; green: Pack; red: Pack } {
  const pack = loadPack(project.dir, project.agent);
  const path = resolve(project.cwd, wanted);
  const load = (folders: string[]): Skill | undefined => {
    const folder = folders.find(skillFileIn);
    return folder === undefined ? undefined : loadSkill(folder, project.dir);
  };
  const skill =
    load([basename(path).toLowerCase() === 'skill.md' ? dirname(path) : path]) ??
    findSkill(pack, wanted) ??
    load(USUAL_FOLDERS.map((folder) => resolve(project.dir, folder, wanted)));
  if (!skill) {
    const names = pack.skills.map(({ name }) => name);
    const cause = isFolder(path) ? 'this folder has no SKILL.md' : 'no such skill or folder';
    const fix = names.length > 0 ? suggest(basename(path), names) : 'Name a folder that holds a SKILL.md.';
    throw new UsageError(`${wanted}: ${cause}. ${fix}`);
  }
  const isIt = ({ name }: Skill): boolean => name.toLowerCase() === skill.name.toLowerCase();
  // Under another path, such as a link's, it would leave its plugin.
  const inPlaceOf = (own: Skill): Skill => (pluginOf(pack, own) ? { ...skill, path: own.path } : skill);
  const skills = pack.skills.some(isIt)
    ? pack.skills.map((own) => (isIt(own) ? inPlaceOf(own) : own))
    : [...pack.skills, skill];
  const green = makePack(pack.instructions, skills, pack.plugins);
  return { skill, green, red: withoutSkill(green, skill) };
}

/** The scenarios whose `skill_under_test` is the skill, and those kept in its `evals/` folder. */
export function scenariosOfSkill(project: Project, skill: Skill, pack: Pack): Written[] {
  const all = loadScenarios(project, { ...pack, skills: [skill] });
  const own = all.filter((written) => written.skill || isNamed(skill, written.scenario.skill_under_test ?? ''));
  const loose = all.filter(({ suite, scenario }) => suite && !scenario.skill_under_test);
  const skipped =
    `These cases name no skill, so they are not run: ${listOf(loose.map(({ scenario }) => scenario.name))}. ` +
    `Add the tag "${skill.name}" to those that test it, or run them all with \`duress test\`.`;
  if (loose.length > 0 && own.length === 0) throw new UsageError(`${skill.path}: ${skipped}`);
  if (loose.length > 0) project.warnings.push(skipped);
  if (own.length > 0) return own;
  throw new UsageError(
    `${skill.path}: no scenario tests this skill. Write one with "skill_under_test: ${skill.name}" in scenarios/ ` +
      "or in the skill's evals/ folder. `duress init` writes a first one.",
  );
}
