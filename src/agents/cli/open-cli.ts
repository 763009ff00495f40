import type { AgentSpec, CliType } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { type Model, type ModelSettings, type ModelSpec, settingsOf } from '../../core/model.ts';
import { createPrompts } from '../../models/prompts.ts';
import type { Agent } from '../agent.ts';
import { requireConfinement } from '../confinement.ts';
import { namedVariables } from '../environment.ts';
import type { AgentDeps } from '../open-agent.ts';
import type { Adapter } from './adapter.ts';
import { claudeCode } from './claude-code.ts';
import { cliAgent } from './cli-agent.ts';
import { cliModel } from './cli-model.ts';
import { codex } from './codex.ts';
import { geminiCli } from './gemini-cli.ts';
import { findLogin, findProgram } from './installation.ts';

const ADAPTERS: Record<CliType, Adapter> = { 'claude-code': claudeCode, codex, 'gemini-cli': geminiCli };
/** Seconds that a judge, customer or author may take over one answer. */
const MODEL_TIMEOUT = 600;

/** The model as the CLI names it. */
function modelFor({ provider, title }: Adapter, spec: ModelSpec = ''): ModelSettings {
  const settings = settingsOf(spec);
  const [, owner, name = ''] = /^(anthropic|openai|google|ollama|local)\/(.*)/i.exec(settings.name) ?? [];
  if (!owner || settings.base_url) return settings;
  if (owner.toLowerCase() === provider) return { ...settings, name };
  throw new UsageError(
    `${title} cannot run ${settings.name}. Name a model of ${provider}/, give a base_url, or name none for its default.`,
  );
}

/** Refuses a config that a CLI could not follow. It needs neither the CLI nor a login. */
export function checkCliAgent(spec: AgentSpec): void {
  const adapter = ADAPTERS[spec.type as CliType];
  const unused = (['tools', 'tool_results', 'mcp', 'workspace_tools', 'url', 'headers'] as const).find(
    (key) => Object.keys(spec[key] ?? {}).length > 0,
  );
  if (unused) {
    throw new UsageError(
      `duress.yaml: ${adapter.title} has its own tools, so agent.${unused} has no effect. Remove it.`,
    );
  }
  if (spec.allowed_tools) adapter.checkTools?.(spec.allowed_tools);
  modelFor(adapter, spec.model);
}

export async function openCliAgent(spec: AgentSpec, { dir, prompts, unconfined }: AgentDeps): Promise<Agent> {
  checkCliAgent(spec);
  const adapter = ADAPTERS[spec.type as CliType];
  const [model, env] = [modelFor(adapter, spec.model), namedVariables(spec)];
  const program = findProgram(adapter, dir, spec.command);
  const login = findLogin(adapter, model, env);
  if (!unconfined) await requireConfinement();
  return cliAgent({ adapter, program, login, model, env, timeout: spec.timeout }, spec, prompts);
}

/** With its tools off a CLI runs no command, so it is confined where it can be and never refused. */
export async function openCliModel(type: CliType, spec?: ModelSpec): Promise<Model> {
  const adapter = ADAPTERS[type];
  const model = modelFor(adapter, spec);
  const program = findProgram(adapter, process.cwd());
  const login = findLogin(adapter, model, {});
  const unconfined = await requireConfinement().then(
    () => false,
    () => true,
  );
  const cli = { adapter, program, login, model, env: {}, timeout: model.timeout ?? MODEL_TIMEOUT };
  return cliModel(cli, createPrompts(), unconfined);
}
