import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { oncePer } from '../core/once.ts';
import { makePack, type Skill } from '../core/pack.ts';
import type { Arm } from '../core/plan.ts';
import { shown } from './files.ts';
import { partsOfScenario, unmentioned } from './packs/answer-key.ts';
import { isWithin } from './packs/tree.ts';
import { skillFolder, type Written } from './scenarios.ts';

/** The arms, less the workspaces and check scripts that scenarios from elsewhere keep in a skill's folder. */
export function withoutAnswerKeys(arms: Arm[], written: Written[], dir: string): Arm[] {
  const parts = [...new Set(written.flatMap(({ scenario, file }) => partsOfScenario(scenario, file, dir)))];
  const cleaned = oncePer((skill: Skill): Skill => {
    const folder = skillFolder(skill, dir);
    if (parts.length === 0 || !existsSync(folder)) return skill;
    const root = realpathSync(folder);
    const holds = (key: string, { path }: { path: string }): boolean => isWithin(join(root, path), key);
    const keys = unmentioned(parts, root, skill.text).filter((key) => skill.files.some((file) => holds(key, file)));
    if (keys.length === 0) return skill;
    return {
      ...skill,
      files: skill.files.filter((file) => !keys.some((key) => holds(key, file))),
      leftOut: [...(skill.leftOut ?? []), ...keys.map((key) => ({ path: shown(key, root), why: 'key' as const }))],
    };
  });
  return arms.map((arm) => {
    const skills = arm.pack.skills.map(cleaned);
    const same = skills.every((skill, index) => skill === arm.pack.skills[index]);
    return same ? arm : { ...arm, pack: makePack(arm.pack.instructions, skills, arm.pack.plugins) };
  });
}
