import { resolve } from 'node:path';
import { checkAgent } from '../../agents/open-agent.ts';
import type { AgentConfig, AgentSpec } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import type { EventSink } from '../../core/events.ts';
import { findSkill, makePack, type Pack } from '../../core/pack.ts';
import type { Arm } from '../../core/plan.ts';
import { subjectOf } from '../../core/subject.ts';
import { suggest } from '../../core/suggest.ts';
import { correctionsOf } from '../../issues/corrections.ts';
import { dismissalsOf } from '../../issues/dismissals.ts';
import { validatePrompts } from '../../models/prompts.ts';
import { shown } from '../../project/files.ts';
import { loadFixtures } from '../../project/fixtures.ts';
import { loadPack, skillFolders } from '../../project/packs/load-pack.ts';
import { loadSkill } from '../../project/packs/skill.ts';
import { agentConfigOf, openProject, type Project, type ProjectOptions, withDefaults } from '../../project/project.ts';
import { workspaceReader } from '../../project/scenario-workspace.ts';
import { loadScenarios, scenariosInSkills, selectScenarios, type Written } from '../../project/scenarios.ts';
import { agentSpecOf } from '../../runs/arms.ts';
import { pluginProblems } from '../../runs/plan/plugin-problems.ts';
import { scenarioErrors, scenarioWarnings } from '../../runs/plan/scenario-problems.ts';
import { checkHelper, HELPERS } from '../../runs/roles.ts';
import { checkEdits } from '../../surfaces/edits.ts';
import type { LiveRole } from './live.ts';

export interface ValidateOptions extends ProjectOptions {
  /** Scenario files, folders of them, or skills. Default: all that the config names. */
  paths?: string[];
  /** Also make one small call to the model of each role. */
  live?: boolean;
  onEvent?: EventSink;
  signal?: AbortSignal;
}

export interface Validation {
  format: 1;
  valid: boolean;
  config: string | null;
  instructions: number;
  skills: number;
  scenarios: number;
  errors: string[];
  warnings: string[];
  /** With `live`, once the files are valid. */
  live?: LiveRole[];
}

/** Runs a step, and keeps what is wrong for later, so that one pass shows every problem. */
type Attempt = <T>(step: () => T | Promise<T>) => Promise<T | undefined>;

/** An agent that names nothing to run is fine here: flags may name it, or it may be production-only. */
async function checkedAgent(project: Project, agent: AgentConfig, attempt: Attempt): Promise<AgentSpec | undefined> {
  const spec = await attempt(() => agentSpecOf({ ...project, prompts: [] }, agent));
  if (spec && (agent.model || agent.type || agent.url || agent.command)) await attempt(() => checkAgent(spec));
  return spec;
}

/** The config's other configurations, and the models beside the agent. */
async function checkOthers(project: Project, attempt: Attempt): Promise<void> {
  for (const configuration of Object.keys(project.config.configurations ?? {})) {
    const agent = agentConfigOf(project.config, { configuration });
    await attempt(() => loadPack(project.dir, agent));
    await checkedAgent(project, agent, attempt);
  }
  for (const spec of new Set(HELPERS.flatMap((role) => project[role] ?? []))) await attempt(() => checkHelper(spec));
}

/** The skills among the paths join the pack, and bring the scenarios in their `evals/`. */
function readPaths(project: Project, own: Pack, paths: string[]): { pack: Pack; written: Written[] } {
  if (paths.length === 0) return { pack: own, written: loadScenarios(project, own) };
  const isConfig = (path: string): boolean => resolve(project.cwd, path) === project.file;
  if (paths.every(isConfig)) return readPaths(project, own, []);
  const skills = paths
    .flatMap((path) => skillFolders(path, project.cwd))
    .map((folder) => loadSkill(folder, project.dir));
  const pack = makePack(
    own.instructions,
    [...own.skills.filter(({ name }) => !skills.some((s) => s.name === name)), ...skills],
    own.plugins,
  );
  const others = paths.filter((path) => skillFolders(path, project.cwd).length === 0);
  const written = [
    ...skills.flatMap((skill) => scenariosInSkills(project, [skill])),
    ...(others.length > 0 ? selectScenarios(project, pack, others) : []),
  ];
  return { pack, written };
}

function unknownSkills(written: Written[], pack: Pack): string[] {
  const names = pack.skills.map(({ name }) => name);
  return written.flatMap(({ scenario: { skill_under_test: skill }, source, suite }) =>
    skill && !suite && names.length > 0 && !findSkill(pack, skill)
      ? `${source}: skill_under_test: there is no skill "${skill}" in the pack. ${suggest(skill, names)}`
      : [],
  );
}

async function liveRoles(options: ValidateOptions): Promise<LiveRole[]> {
  const [{ withContext }, { tryRoles }] = await Promise.all([import('../../runs/context.ts'), import('./live.ts')]);
  const roles = await withContext(options, tryRoles);
  if (roles.length > 0) return roles;
  throw new UsageError('There is no model to call. Set agent.model in duress.yaml, or pass --model provider/NAME.');
}

/** Checks the config, the pack, the scenarios and the prompts. Unless `live`, it calls no model and needs no key. */
export async function validate(options: ValidateOptions = {}): Promise<Validation> {
  const errors: string[] = [];
  const warnings: string[] = [];
  const attempt: Attempt = async (step) => {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      errors.push(...error.message.split('\n'));
    }
  };
  const project = await attempt(() => openProject(options));
  const own = (project && (await attempt(() => loadPack(project.dir, project.agent)))) ?? makePack([], []);
  const { pack = own, written = [] } =
    (project && (await attempt(() => readPaths(project, own, options.paths ?? [])))) ?? {};
  if (project) {
    for (const read of [dismissalsOf, correctionsOf]) await attempt(() => read(project.dir, ''));
    for (const { level, message } of validatePrompts(project.prompts))
      (level === 'error' ? errors : warnings).push(message);
    const agent = (await checkedAgent(project, project.agent, attempt)) ?? withDefaults(project);
    await checkOthers(project, attempt);
    const arms: Arm[] = [{ name: 'current', agent, pack }];
    await attempt(() => checkEdits(subjectOf({ agent, pack: own }), project));
    await attempt(() => loadFixtures(project));
    const workspaceOf = workspaceReader(project, written, arms);
    for (const one of written) await attempt(() => workspaceOf(one));
    const cast = { ...project, arms, supplied: false };
    // Another tool's suite is valid as it is, and takes its judge from the command that runs it.
    errors.push(
      ...scenarioErrors({ ...cast, cases: written.filter(({ suite }) => !suite) }),
      ...unknownSkills(written, pack),
    );
    const suites = scenarioErrors({ ...cast, cases: written.filter(({ suite }) => suite) });
    warnings.push(
      ...project.warnings,
      ...pluginProblems(arms).warnings,
      ...suites.slice(0, 3),
      ...scenarioWarnings({ ...cast, cases: written, supplied: true }),
    );
    if (errors.length + written.length === 0) {
      const none = 'There are no scenarios yet. Write one in scenarios/, or let `duress stress` find some.';
      if (project.file || pack.skills.length > 0) warnings.push(none);
      else errors.push('There is no duress.yaml and no scenario here. Run `duress init`, or name a file.');
    }
  }
  const live = options.live && errors.length === 0 ? await attempt(() => liveRoles(options)) : undefined;
  for (const { role, checks } of live ?? []) {
    for (const { result, detail } of checks) if (result === 'failed') errors.push(`${role}: ${detail}`);
  }
  return {
    format: 1,
    valid: errors.length === 0,
    config: project?.file ? shown(project.file, project.cwd) : null,
    instructions: pack.instructions.length,
    skills: pack.skills.length,
    scenarios: written.length,
    errors: [...new Set(errors)],
    warnings: [...new Set(warnings)],
    ...(live && { live }),
  };
}
