import { basename, dirname, resolve } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { findSkill, isNamed, makePack, type Pack, type Skill, withoutSkill } from '../../core/pack.ts';
import { choice, inMemory, parseWith } from '../../core/schema.ts';
import { suggest } from '../../core/suggest.ts';
import { listOf } from '../../core/words.ts';
import { isFolder } from '../../project/files.ts';
import { loadPack } from '../../project/packs/load-pack.ts';
import { loadSkill, skillFileIn } from '../../project/packs/skill.ts';
import { agentSpecOf, openProject, type Project } from '../../project/project.ts';
import { loadScenarios, type Written, withTags } from '../../project/scenarios.ts';
import { DEFAULT_MAX_REPS, makePlan, playable, type RunOptions, repsOf } from '../../runs/plan/plan.ts';
import { type Launched, launch } from '../../runs/play.ts';
import type { ProveSettings } from '../../runs/proof.ts';
import { repsToHold } from '../../stats/hold.ts';

export interface ProveOptions extends RunOptions {
  /** Pass only when every scenario is proven. */
  require?: 'all-proven';
  /** Only scenarios with one of these tags. */
  tags?: string[];
}

/** Fewer reps than this can decide nothing. */
export const PROVE_REPS = 3;
const TRIGGER_REPS = 3;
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
  const skills = pack.skills.some(isIt) ? pack.skills.map((own) => (isIt(own) ? skill : own)) : [...pack.skills, skill];
  const green = makePack(pack.instructions, skills);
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

/** Runs a skill's scenarios without it (`red`) and with it (`green`). `skill` is its folder or its name. */
export async function prove<Options extends ProveOptions = Omit<ProveOptions, 'dryRun'>>(
  skill: string,
  options: Options = {} as Options,
): Promise<Launched<Options>> {
  parseWith(choice(['all-proven']).optional(), inMemory(options.require, 'options.require'));
  const project = openProject(options);
  const { skill: found, red, green } = resolveSkill(project, skill);
  const agent = await agentSpecOf(project);
  const { written, warnings } = playable(withTags(scenariosOfSkill(project, found, green), options.tags), { agent });
  if (written.length === 0) throw new UsageError(warnings.join('\n'));
  const most = repsToHold(written.filter(({ scenario }) => scenario.kind !== 'trigger').length, DEFAULT_MAX_REPS);
  const cases = written.map((own) =>
    own.scenario.kind === 'trigger'
      ? { ...own, ...repsOf(own, { reps: options.reps ?? own.scenario.reps ?? TRIGGER_REPS }, 0), arms: ['green'] }
      : { ...own, ...repsOf(own, options, PROVE_REPS, most) },
  );
  const arms = [
    { name: 'red', agent, pack: red },
    { name: 'green', agent, pack: green },
  ];
  const settings: ProveSettings = {
    skill: found.name,
    require: options.require,
    gapReps: options.maxReps ?? DEFAULT_MAX_REPS,
  };
  return launch(project, makePlan(project, options, { kind: 'prove', arms, cases, warnings, settings }), options);
}
