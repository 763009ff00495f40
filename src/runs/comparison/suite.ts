import { cpSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { hashOfTree } from '../../core/manifest.ts';
import { oncePer } from '../../core/once.ts';
import { findSkill, makePack, type Pack, skillsOf, type Tree } from '../../core/pack.ts';
import type { Arm, Case } from '../../core/plan.ts';
import { type Scenario, tagged } from '../../core/scenario.ts';
import { listOf } from '../../core/words.ts';
import { expand, shown } from '../../project/files.ts';
import { atRef, type Revision } from '../../project/git/revision.ts';
import { fingerprint, scorerPaths } from '../../project/packs/fingerprint.ts';
import { type Project, readPrompts } from '../../project/project.ts';
import { workspaceReader } from '../../project/scenario-workspace.ts';
import {
  loadScenarios,
  pathsFor,
  selectScenarios,
  skillFolder,
  type Written,
  withTags,
} from '../../project/scenarios.ts';
import { pluginParts } from '../../project/suites/plugin-case.ts';
import { playable } from '../plan/plan.ts';

export interface SuiteOptions {
  /** Names, files, folders or globs. Default: all. */
  scenarios?: string[];
  /** Only scenarios with one of these tags. */
  tags?: string[];
}

/** All that measures the arms, and is the same for each. */
export interface Suite extends Pick<Project, 'judge' | 'customer' | 'author' | 'prompts'> {
  written: (Written & Pick<Case, 'workspace'>)[];
}

const TASK_REPS = 5;
const PROBE_REPS = 3;

export const isShort = (scenario: Scenario): boolean => scenario.expect !== undefined || scenario.kind === 'trigger';
export const screenReps = (scenario: Scenario): number => (isShort(scenario) ? PROBE_REPS : TASK_REPS);

/** A skill that only one arm has still brings the scenarios in its `evals/` folder. */
function allSkills(arms: Arm[]): Pack {
  return makePack([], [...new Map(skillsOf(arms.map(({ pack }) => pack)).map((own) => [own.path, own])).values()]);
}

function suiteOf(place: Project, arms: Arm[], written: Written[]): Suite {
  const workspaceOf = workspaceReader(place, written, arms);
  const { judge, customer, author, prompts } = place;
  return { judge, customer, author, prompts, written: written.map((own) => ({ ...own, workspace: workspaceOf(own) })) };
}

export function workingSuite(project: Project, arms: Arm[]): Suite {
  return suiteOf(project, arms, loadScenarios(project, allSkills(arms)));
}

/** Writes out the commit's scenarios, workspaces and scorers, and reads them. */
async function suiteAt(project: Project, revision: Revision, arms: Arm[]): Promise<Suite> {
  const { dir, file, config } = revision;
  const skills = allSkills(arms);
  const folders = skills.skills.map((skill) => shown(skillFolder(skill, dir), dir));
  await revision.extract([
    ...(config.scenarios ?? ['scenarios']),
    ...(config.prompts ?? ['prompts/*.prompt']),
    ...folders,
    ...new Set(folders.flatMap(pluginParts)),
  ]);
  const judge = config.judge ?? null;
  const helpers = { judge, customer: config.customer ?? judge, author: config.author ?? judge };
  const place = { ...project, ...helpers, dir, cwd: dir, file, config, prompts: readPrompts(dir, config.prompts) };
  const written = loadScenarios(place, skills);
  await revision.extract(
    written.flatMap(({ scenario, file: own }) => [
      ...[scenario.workspace ?? [], Object.values(scenario.files ?? {})]
        .flat()
        .flatMap((path) => pathsFor(path, own, dir).map((found) => shown(found, dir))),
      ...(scorerPaths(scenario) ?? []),
    ]),
  );
  return suiteOf(place, arms, written);
}

function withScorersIn(folder: string, scenario: Scenario): Scenario {
  const pin = (command: string | undefined): string | undefined =>
    command?.includes('DURESS_PROJECT') ? `DURESS_PROJECT="$DURESS_PROJECT/${folder}"; ${command}` : command;
  const checks = scenario.checks.map((check) => ({ ...check, run: pin(check.run), metrics: pin(check.metrics) }));
  return tagged({ ...scenario, setup: pin(scenario.setup), checks });
}

/** The suite of a ref. Its scorers are kept with the records, so that a resumed run finds them too. */
export function pinnedSuite(project: Project, ref: string, arms: Arm[]): Promise<Suite> {
  return atRef(project, ref, async (revision) => {
    const suite = await suiteAt(project, revision, arms);
    const folder = `.duress/scorers/${revision.commit}`;
    const patterns = [...new Set(suite.written.flatMap(({ scenario }) => scorerPaths(scenario) ?? '.'))];
    await revision.extract(patterns);
    for (const path of patterns.flatMap((pattern) => expand(pattern, revision.dir))) {
      const within = shown(path, revision.dir);
      if (within.startsWith('..'))
        throw new UsageError(`the scorer ${within} is outside the project, and cannot be pinned.`);
      const target = join(project.dir, folder, within);
      mkdirSync(dirname(target), { recursive: true });
      cpSync(path, target, { recursive: true, dereference: true });
    }
    const written = suite.written.map((own) => ({
      ...own,
      scenario: withScorersIn(folder, own.scenario),
      file: resolve(project.dir, shown(own.file, revision.dir)),
    }));
    return { ...suite, written };
  });
}

const NO_FILES: Tree = [];
/** Git keeps no empty folder. */
const filesHash = oncePer((tree: Tree) => hashOfTree(tree.filter((entry) => !('folder' in entry))));

/** Warns of whatever measures the arms and is not as the base has it: a change may have moved its own goalposts. */
export function changesSince(project: Project, ref: string, arms: Arm[], now: Suite): Promise<string[]> {
  const fix = `Pin them with --scenarios-from ${ref}.`;
  return atRef(project, ref, async (revision) => {
    const then = await suiteAt(project, revision, arms).catch((error: unknown) => {
      if (error instanceof UsageError) return error;
      throw error;
    });
    if (then instanceof UsageError)
      return [
        `The scenarios of ${ref} cannot be read, so changes to them are not flagged. ${then.message.split('\n')[0]}`,
      ];
    const index = ({ written }: Suite, dir: string): Map<string, [string, string]> =>
      new Map(
        written.map(({ scenario, workspace }) => [
          scenario.name,
          [hashOf([scenario, filesHash(workspace ?? NO_FILES)]), fingerprint(dir, scorerPaths(scenario) ?? [])],
        ]),
      );
    const [before, after] = [index(then, revision.dir), index(now, project.dir)];
    const kept = [...after.keys()].filter((name) => before.has(name));
    const differing = (part: 0 | 1): string[] =>
      kept.filter((name) => before.get(name)?.[part] !== after.get(name)?.[part]);
    const groups: [string, string[]][] = [
      ['changed', differing(0)],
      ['scorer changed', differing(1)],
      ['added', [...after.keys()].filter((name) => !before.has(name))],
      ['removed', [...before.keys()].filter((name) => !after.has(name))],
    ];
    const changes = groups.flatMap(([how, names]) => (names.length > 0 ? `${how}: ${listOf(names, 10)}` : []));
    if (hashOf([revision.config.judge]) !== hashOf([project.config.judge])) changes.push('the judge changed');
    if (hashOf(then.prompts) !== hashOf(now.prompts)) changes.push('the prompts changed');
    return changes.length > 0 ? [`The scenarios differ from those of ${ref} (${changes.join('; ')}). ${fix}`] : [];
  });
}

/** The scenarios that were asked for and that these arms can be compared on. */
export function chosen(
  project: Project,
  { written: all }: Suite,
  arms: Arm[],
  { scenarios = [], tags }: SuiteOptions,
): { written: Suite['written']; warnings: string[] } {
  const byName = new Map(all.map((own) => [own.scenario.name, own]));
  const named = scenarios.flatMap((entry) => {
    const found = byName.get(entry) ?? selectScenarios(project, allSkills(arms), [entry]);
    return [found].flat().map((own) => byName.get(own.scenario.name) ?? own);
  });
  const asked = withTags(scenarios.length > 0 ? [...new Set(named)] : all, tags);
  const { written, warnings } = playable(
    asked,
    arms.find(({ agent }) => agent.delivery !== 'native') ?? (arms[0] as Arm),
  );
  const unfair = written.filter(
    ({ scenario }) =>
      scenario.kind === 'trigger' && arms.some(({ pack }) => !findSkill(pack, scenario.skill_under_test)),
  );
  if (unfair.length > 0) {
    warnings.push(
      `An arm lacks the skill of these trigger queries, so they were not run: ${listOf(unfair.map(({ scenario }) => scenario.name))}.`,
    );
  }
  const left = written.filter((own) => !unfair.includes(own));
  if (left.length > 0) return { written: left as Suite['written'], warnings };
  throw new UsageError(
    warnings.join('\n') || 'There are no scenarios. Write one in scenarios/; `duress init` writes a first one.',
  );
}
