import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { AgentFunction } from '../core/agent-function.ts';
import {
  AGENT_TYPES,
  type AgentConfig,
  type AgentSpec,
  type Config,
  configSchema,
  isCodingAgent,
} from '../core/config.ts';
import { UsageError } from '../core/errors.ts';
import type { ModelSpec } from '../core/model.ts';
import type { Instruction } from '../core/pack.ts';
import { choice, inMemory, parseWith } from '../core/schema.ts';
import { secretsOf } from '../core/secrets.ts';
import { suggest } from '../core/suggest.ts';
import { expandFiles, isFolder, readDocuments, readText, shown } from './files.ts';

/** Where the project is, and what to use in place of its config. */
export interface ProjectOptions {
  /** What paths are relative to, and where the search for `duress.yaml` starts. Default: the current folder. */
  dir?: string;
  /** The config file, in place of that search. */
  config?: string;
  /** One of the config's `configurations`. */
  configuration?: string;
  /** An agent type, such as `claude-code`, or the agent itself as a function. */
  agent?: string | AgentFunction;
  model?: ModelSpec;
  judge?: ModelSpec;
  customer?: ModelSpec;
  author?: ModelSpec;
}

export interface Project {
  /** The config's folder. Paths in the config are relative to it, and records go to `.duress/` in it. */
  dir: string;
  /** What the caller's own paths are relative to. */
  cwd: string;
  file: string | null;
  config: Config;
  /** The one of the config's `configurations` that is applied. */
  configuration?: string;
  /** With the configuration and the caller's overrides applied. */
  agent: AgentConfig;
  fn?: AgentFunction;
  judge: ModelSpec | null;
  customer: ModelSpec | null;
  author: ModelSpec | null;
  prompts: Instruction[];
  database?: string;
  /** The values that must never be stored, printed or shown to a judge. */
  secrets: string[];
  /** Gathers what reading its files turns up, for the plan to show. */
  warnings: string[];
}

export const CONFIG_NAMES = ['duress.yaml', 'duress.yml'];

function findConfig(dir: string): string | null {
  const own = CONFIG_NAMES.map((name) => join(dir, name)).find(existsSync);
  return own ?? (dirname(dir) === dir ? null : findConfig(dirname(dir)));
}

export function readConfig(file: string, name: string): Config {
  const [document, second] = readDocuments(file, name);
  if (second) throw new UsageError(`${second.place([])}: a config is one YAML document. Remove the "---" line.`);
  return document ? parseWith(configSchema, document) : {};
}

/** One kind of agent's model, delivery and program mean nothing to another. */
function override(agent: AgentConfig, changes: AgentConfig): AgentConfig {
  if (!changes.type || changes.type === (agent.type ?? 'model')) return { ...agent, ...changes };
  const { model, delivery, command, request, response, start, speaks_first, ...rest } = agent;
  return { ...rest, ...changes };
}

/** The instructions of the agents that it hands off to are part of its pack, and so of its map and its version. */
function withHandoffs(agent: AgentConfig): AgentConfig {
  const { instructions = [], handoffs } = agent;
  return handoffs ? { ...agent, instructions: [...instructions, ...Object.values(handoffs)] } : agent;
}

export function agentConfigOf(config: Config, { configuration, agent, model }: ProjectOptions): AgentConfig {
  const known = Object.keys(config.configurations ?? {});
  if (configuration !== undefined && !known.includes(configuration)) {
    const fix = known.length > 0 ? suggest(configuration, known) : 'Add it under configurations.';
    throw new UsageError(`duress.yaml: there is no configuration "${configuration}". ${fix}`);
  }
  const configured = override(config.agent ?? {}, config.configurations?.[configuration ?? ''] ?? {});
  const type = typeof agent === 'string' && parseWith(choice(AGENT_TYPES), inMemory(agent, '--agent'));
  return withHandoffs(override(configured, { ...(type && { type }), ...(model && { model }) }));
}

export function readPrompts(dir: string, patterns: string[] | undefined): Instruction[] {
  const files = (patterns ?? ['prompts/*.prompt']).flatMap((pattern) => {
    const found = expandFiles(pattern, dir, '*.prompt');
    if (found.length > 0 || !patterns) return found;
    throw new UsageError(`duress.yaml: prompts: "${pattern}" matches no .prompt file. Check the path.`);
  });
  // Other tools use the extension too, so only our own names are picked up unasked.
  return [...new Set(files)]
    .filter((file) => patterns || basename(file).startsWith('agent.'))
    .map((file) => ({ path: shown(file, dir), text: readText(file, shown(file, dir)) }));
}

export function openProject(options: ProjectOptions = {}): Project {
  const cwd = resolve(options.dir ?? '.');
  if (!isFolder(cwd)) throw new UsageError(`${options.dir}: no such folder. Check the path.`);
  const file = options.config ? resolve(cwd, options.config) : findConfig(cwd);
  const dir = file ? dirname(file) : cwd;
  const config = file ? readConfig(file, shown(file, cwd)) : {};
  const judge = options.judge ?? config.judge ?? null;
  return {
    dir,
    cwd,
    file,
    config,
    configuration: options.configuration,
    agent: agentConfigOf(config, options),
    fn: typeof options.agent === 'function' ? options.agent : undefined,
    judge,
    customer: options.customer ?? config.customer ?? judge,
    author: options.author ?? config.author ?? judge,
    prompts: readPrompts(dir, config.prompts),
    database: process.env.DURESS_DATABASE_URL || config.database,
    secrets: secretsOf([config, options.model, judge, options.customer, options.author], process.env),
    warnings: [],
  };
}

/** An agent with its defaults filled in, and its tools not yet read. */
export function withDefaults(project: Project, agent: AgentConfig = project.agent): AgentSpec {
  const { instructions: _instructions, skills: _skills, plugins: _plugins, build: _build, ...rest } = agent;
  const type = project.fn ? 'function' : (agent.type ?? 'model');
  const defaults = isCodingAgent(type)
    ? ({ delivery: 'native', max_tool_rounds: 50, timeout: 900 } as const)
    : ({ delivery: 'inline', max_tool_rounds: 8, timeout: 600 } as const);
  return { name: basename(project.dir), ...defaults, ...rest, ...(project.fn && { delivery: 'inline' }), type };
}

/** The name that tells the project's runs from others' in a shared store. A store of its own needs none. */
export function sharedAs(project: Project): string | undefined {
  return project.database ? withDefaults(project).name : undefined;
}
