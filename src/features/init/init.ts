import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type CliType, type Config, isCliType, isCodingAgent } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { isNamed, makePack, type Plugin, type Skill } from '../../core/pack.ts';
import { MANIFESTS, textAt } from '../../core/plugin.ts';
import type { Spend } from '../../core/usage.ts';
import { shellWord } from '../../core/words.ts';
import { INSTALL_LLAMA } from '../../models/local/runtime.ts';
import { checkModel } from '../../models/open-model.ts';
import { createPrompts } from '../../models/prompts.ts';
import { isFolder, shown } from '../../project/files.ts';
import { createFile, freePlace, scenarioFolder } from '../../project/new-files.ts';
import { loadPack } from '../../project/packs/load-pack.ts';
import { agentConfigOf, CONFIG_NAMES, openProject, type Project } from '../../project/project.ts';
import { loadScenarios, type Written } from '../../project/scenarios.ts';
import { resolveSkill } from '../../project/skills.ts';
import { type RunOptions, withContext } from '../../runs/context.ts';
import { checkHelper, HELPERS } from '../../runs/roles.ts';
import { discover, type Found } from './discover.ts';
import { type Draft, draftScenarios } from './draft.ts';
import { configFile, DEFAULT_MODEL, EXAMPLE, starterScenario, yamlFile } from './starters.ts';

type Inherited = 'dir' | 'config' | 'model' | 'judge' | 'customer' | 'author' | 'tokenBudget' | 'onEvent' | 'signal';

export interface InitOptions extends Pick<RunOptions, Inherited> {
  /** The type of agent for a new config. */
  agent?: string;
  /** The skill to write scenarios for, by folder or name. Default: the first that has none. */
  skill?: string;
  /** How many scenarios the author drafts. Default 3. */
  count?: number;
}

export interface Initialised {
  format: 1;
  /** The files that were written. No other file is changed. */
  created: string[];
  instructions: string[];
  skills: string[];
  plugins: string[];
  usage: Spend;
  warnings: string[];
  /** The command to run next. */
  next: string;
}

/** With more skills than this, an agent is shown their descriptions and loads what it needs. */
const MOST_INLINE = 5;

/** The CLI that a plugin was written for. */
function hostOf(plugin: Plugin): CliType {
  const has = (manifest: string): boolean => textAt(plugin, manifest) !== undefined;
  return has(MANIFESTS.claude) ? 'claude-code' : has(MANIFESTS.codex) ? 'codex' : 'gemini-cli';
}

const isBare = ({ instructions, skills, plugins }: Found): boolean =>
  instructions.length + skills.length + plugins.length === 0;

function newConfig(found: Found, options: InitOptions): Config {
  const { instructions, skills, patterns, plugins, suites, tools } = found;
  const { model, type = plugins[0] && !model ? hostOf(plugins[0]) : 'model' } = agentConfigOf({}, options);
  if (type !== 'model' && !isCliType(type)) {
    throw new UsageError(
      `An agent of type ${type} needs settings of its own. Run \`duress init\`, then see docs/agents.md in the duress package.`,
    );
  }
  const isExample = isBare(found);
  const cast = isCliType(type) ? { type, model } : { model: model ?? DEFAULT_MODEL };
  if (type === 'model' && model) checkModel(model);
  const { judge = isCliType(type) ? type : isExample ? undefined : cast.model, customer, author } = options;
  const agent = {
    ...cast,
    instructions: instructions.length > 0 ? instructions.map(({ path }) => path) : undefined,
    skills: isExample ? ['skills/*'] : patterns.length > 0 ? patterns : undefined,
    plugins: plugins.length > 0 ? plugins.map(({ path }) => path) : undefined,
    tools: type === 'model' && instructions.length > 0 ? tools : undefined,
    delivery: type === 'model' && skills.length > MOST_INLINE ? ('native' as const) : undefined,
  };
  return { agent, judge, customer, author, scenarios: suites.length > 0 ? ['scenarios', ...suites] : undefined };
}

type Made = Pick<Initialised, 'created' | 'usage' | 'warnings'>;

function tests({ scenario }: Written, skill: Skill): boolean {
  return scenario.kind !== 'trigger' && isNamed(skill, scenario.skill_under_test ?? '');
}

/** The project, with a config written for it unless it has one. A named skill belongs to the nearest project. */
function setUp(options: InitOptions, made: Made): Project {
  const nearest = openProject(options);
  const { cwd, file } = nearest;
  for (const spec of HELPERS.flatMap((role) => options[role] ?? [])) checkHelper(spec);
  if (file && (options.config || options.skill || nearest.dir === cwd)) {
    if (options.agent || options.model)
      made.warnings.push(`${shown(file, cwd)} is kept as it is. Set the agent in it.`);
    return nearest;
  }
  const found = discover(cwd);
  if (options.skill) {
    const { skill } = resolveSkill(
      { ...nearest, agent: { skills: found.patterns, plugins: found.plugins.map(({ path }) => path) } },
      options.skill,
    );
    if (!found.skills.some(({ name }) => name === skill.name)) {
      found.skills.push(skill);
      found.patterns.push(posix.dirname(skill.path));
    }
  }
  const isEmpty = isBare(found);
  if (file && isEmpty) {
    made.warnings.push(`This folder has no instructions of its own, so ${shown(file, cwd)} is used as it is.`);
    return nearest;
  }
  if (file) made.warnings.push(`In this folder, the new duress.yaml takes the place of ${shown(file, cwd)}.`);
  const config = newConfig(found, options);
  if (config.agent?.model === DEFAULT_MODEL) {
    made.warnings.push(
      `The agent is a small, weak local model. It needs \`${INSTALL_LLAMA}\`, and its first run downloads 6.2 GB. ` +
        'To test the model that you use, name it in duress.yaml.',
    );
  }
  const example = isEmpty ? Object.entries(EXAMPLE) : [];
  const files = example.map(([path, text]) => [join(cwd, path), text] as const).filter(([path]) => !existsSync(path));
  made.created.push(
    createFile(join(cwd, CONFIG_NAMES[0] as string), configFile(config)),
    ...files.map((own) => createFile(...own)),
  );
  if (config.scenarios) mkdirSync(join(cwd, 'scenarios'), { recursive: true });
  made.warnings.push(...found.warnings);
  return openProject(options);
}

/**
 * Sets a project up: a config that lists the instructions and skills in the folder, and a first scenario.
 * With an author, it drafts pressure scenarios for one skill. It changes no file that exists.
 */
export async function init(options: InitOptions = {}): Promise<Initialised> {
  const made: Made = { created: [], usage: {}, warnings: [] };
  const project = setUp(options, made);
  const { cwd, dir } = project;
  const chosen = options.skill === undefined ? undefined : resolveSkill(project, options.skill);
  const { instructions, skills, plugins = [] } = chosen?.green ?? loadPack(dir, project.agent);
  const known = knownScenarios(project, skills, made);
  const isTested = (skill: Skill): boolean => known.some((own) => tests(own, skill));
  // The judge stands in for the author only when a skill is named, and never one that was written in just now.
  const author = chosen && made.created.length === 0 ? project.author : (options.author ?? project.config.author);
  // A config's author drafts unasked only for a skill with no scenario, so that running this again spends nothing.
  const skill = chosen?.skill ?? (author ? skills.find((own) => !isTested(own)) : skills.find(isTested)) ?? skills[0];
  const before = made.created.length;
  const names = known.map(({ scenario }) => scenario.name);
  if (skill && author && (options.author || chosen || !isTested(skill))) {
    const earlier = known.filter((own) => tests(own, skill)).flatMap(({ scenario }) => scenario.task_prompt ?? []);
    const save = ({ scenario, files }: Draft, comments: string[]): void => {
      const folder = scenarioFolder(project, skill);
      const used = isFolder(join(folder, 'files')) ? readdirSync(join(folder, 'files')) : [];
      const { name, path } = freePlace(scenario.name, folder, [...names, ...used]);
      const workspace = files.length > 0 ? `files/${name}` : undefined;
      made.created.push(
        createFile(path, yamlFile(comments, { ...scenario, name, workspace })),
        ...files.map((file) => createFile(join(folder, 'files', name, file.path), file.content)),
      );
    };
    const cast = { coding: isCodingAgent(project.agent.type ?? 'model'), judged: !!project.judge };
    await withContext(options, async (context) => {
      made.warnings.push(
        ...(await draftScenarios(context, { author, skill, count: options.count, earlier, save, ...cast })),
      );
      made.usage = context.meter.spend;
    });
  }
  // An agent with tools and no skill gets its first scenarios from a stress test.
  const isStressed = !skill && project.agent.tools !== undefined && known.length === 0;
  const about = isStressed ? undefined : (skill ?? instructions[0]);
  if (about && made.created.length === before && (skill ? !isTested(skill) : known.length === 0 && project.judge)) {
    const { name, path } = freePlace(`${skill?.name ?? 'rule'} under pressure`, scenarioFolder(project, skill), names);
    made.created.push(
      createFile(path, starterScenario(name, about, skill?.name, createPrompts(project.prompts), !!project.judge)),
    );
    const other = skill ? ', or let a model draft some: duress init --author provider/NAME' : '.';
    made.warnings.push(`${shown(path, cwd)} is only a start. Rewrite its request as a real one${other}`);
  }
  const next = isStressed ? 'duress stress' : 'duress test';
  return {
    format: 1,
    ...made,
    created: made.created.map((path) => shown(path, cwd)),
    instructions: instructions.map(({ path }) => path),
    skills: skills.map(({ name }) => name),
    plugins: plugins.map(({ name }) => name),
    next: skill ? `duress prove ${shellWord(shown(join(dir, skill.path, '..'), cwd))}` : next,
  };
}

function knownScenarios(project: Project, skills: Skill[], { warnings }: Made): Written[] {
  try {
    return loadScenarios(project, makePack([], skills));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    warnings.push(`Fix this before you run anything: ${error.message}`);
    return [];
  }
}
