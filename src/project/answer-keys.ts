import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { oncePer } from '../core/once.ts';
import { makePack, type Plugin, type Skill } from '../core/pack.ts';
import type { Arm } from '../core/plan.ts';
import { hooksOf } from '../core/plugin.ts';
import { realPath, shown } from './files.ts';
import { partsOfScenario, unmentioned } from './packs/answer-key.ts';
import { isWithin } from './packs/tree.ts';
import { skillFolder, type Written } from './scenarios.ts';

/** The skill or plugin, less those of the `parts` that are in its folder or that it links to, unless its text names them. */
function cleaned<Whole extends Skill | Plugin>(whole: Whole, folder: string, text: string, parts: string[]): Whole {
  if (parts.length === 0 || !existsSync(folder)) return whole;
  const root = realpathSync(folder);
  const outside = parts.map(realPath).filter((part) => !isWithin(part, root) && !isWithin(root, part));
  const inside = unmentioned(parts, root, text);
  const keyOf = ({ path }: { path: string }): string | undefined => {
    const file = join(root, path);
    return (
      inside.find((key) => isWithin(file, key)) ??
      (outside.some((key) => isWithin(realPath(file), key)) ? file : undefined)
    );
  };
  const keys = new Set(whole.files.flatMap((file) => keyOf(file) ?? []));
  if (keys.size === 0) return whole;
  return {
    ...whole,
    files: whole.files.filter((file) => !keyOf(file)),
    leftOut: [...(whole.leftOut ?? []), ...[...keys].map((key) => ({ path: shown(key, root), why: 'key' as const }))],
  };
}

/** The arms, less the tests, workspaces and check scripts that are kept in the folder of a skill or a plugin. */
export function withoutAnswerKeys(arms: Arm[], written: Written[], dir: string): Arm[] {
  const parts = [
    ...new Set(
      written.flatMap(({ scenario, file }) => [
        ...partsOfScenario(scenario, file, dir),
        ...(file.endsWith('.md') && existsSync(file) ? [file] : []),
      ]),
    ),
  ];
  const cleanedSkill = oncePer((skill: Skill) => cleaned(skill, skillFolder(skill, dir), skill.text, parts));
  const cleanedPlugin = oncePer((plugin: Plugin) => {
    const commands = hooksOf(plugin).map(({ command }) => command);
    return cleaned(plugin, resolve(dir, plugin.path), commands.join('\n'), parts);
  });
  return arms.map((arm) => {
    const { instructions, skills, plugins = [] } = arm.pack;
    const same = skills.every((own) => cleanedSkill(own) === own) && plugins.every((own) => cleanedPlugin(own) === own);
    return same ? arm : { ...arm, pack: makePack(instructions, skills.map(cleanedSkill), plugins.map(cleanedPlugin)) };
  });
}
