import { existsSync, realpathSync } from 'node:fs';
import { basename, posix, resolve } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { type Instruction, makePack, type Pack } from '../../core/pack.ts';
import { isFolder, readText, shown } from '../../project/files.ts';
import { loadPack } from '../../project/packs/load-pack.ts';
import { describeSkill } from '../../project/packs/skill.ts';
import { isWithin } from '../../project/packs/tree.ts';
import type { Project } from '../../project/project.ts';
import { loadScenarios, skillFolder, type Written } from '../../project/scenarios.ts';
import { resolveSkill, scenariosOfSkill } from '../../project/skills.ts';

/** The skill or instruction file that is being hardened. */
export interface Target extends Instruction {
  /** Null for an instruction file. */
  skill: string | null;
}

export function describeTarget({ path }: Target, text: string): ReturnType<typeof describeSkill> {
  return describeSkill(text, posix.basename(posix.dirname(path)));
}

/** The pack with another text in the target's place, or with null, without the target. */
export function withText(pack: Pack, target: Target, text: string | null): Pack {
  const swap = <T extends Instruction>(documents: T[], changed: (text: string) => Partial<T>): T[] =>
    documents.flatMap((own) => (own.path !== target.path ? own : text === null ? [] : { ...own, ...changed(text) }));
  return makePack(
    swap(pack.instructions, (text) => ({ text })),
    swap(pack.skills, (text) => ({ text, description: describeTarget(target, text).description })),
    pack.plugins,
  );
}

export interface Subject {
  target: Target;
  /** The pack with the target, and without it. */
  green: Pack;
  red: Pack;
  /** The scenarios that test it. */
  own: Written[];
}

/** A skill, by its folder or name, or else an instruction file. One that the config does not list joins the pack. `given` stand in for the scenarios that test it. */
export function resolveTarget(project: Project, wanted: string, given?: Written[]): Subject {
  const file = resolve(project.cwd, wanted);
  if (!existsSync(file) && /\.(mdc?|txt)$/i.test(wanted)) {
    throw new UsageError(`${wanted}: no such file. Name an instruction file, or a skill.`);
  }
  if (!existsSync(file) || isFolder(file) || basename(file).toLowerCase() === 'skill.md') {
    const { skill, green, red } = resolveSkill(project, wanted);
    const target = { path: skill.path, text: skill.text, skill: skill.name };
    return { target, green, red, own: given ?? scenariosOfSkill(project, skill, green) };
  }
  const pack = loadPack(project.dir, project.agent);
  const listed = pack.instructions.find(({ path }) => realpathSync(resolve(project.dir, path)) === realpathSync(file));
  const owner = pack.skills.find((skill) => isWithin(file, skillFolder(skill, project.dir)));
  if (owner && !listed) throw new UsageError(`${wanted}: this is part of a skill. Run: duress harden ${owner.name}`);
  const document = listed ?? { path: shown(file, project.dir), text: readText(file, wanted) };
  if (!document.text.trim()) throw new UsageError(`${wanted}: the file is empty. Write the instructions in it.`);
  const green = listed ? pack : makePack([...pack.instructions, document], pack.skills, pack.plugins);
  const target = { ...document, skill: null };
  const own = given ?? loadScenarios(project, green);
  if (own.length === 0) throw new UsageError(`${wanted}: no scenario tests this file. Write one in scenarios/.`);
  return { target, green, red: withText(green, target, null), own };
}
