import { type AgentSpec, type CliType, isCliType } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { type ModelSettings, type ModelSpec, settingsOf } from '../../core/model.ts';
import type { Adapter } from './adapter.ts';
import { claudeCode } from './claude-code.ts';
import { codex } from './codex.ts';
import { geminiCli } from './gemini-cli.ts';

export const ADAPTERS: Record<CliType, Adapter> = { 'claude-code': claudeCode, codex, 'gemini-cli': geminiCli };

/** The model as the CLI names it. */
export function modelFor({ provider, title, lacks }: Adapter, spec: ModelSpec = ''): ModelSettings {
  const settings = settingsOf(spec);
  const unusable = lacks?.find((key) => settings[key]);
  if (unusable) throw new UsageError(`duress.yaml: ${title} cannot be given a model's ${unusable}. Remove it.`);
  const [, owner, name = ''] = /^(anthropic|openai|google|ollama|local)\/(.*)/i.exec(settings.name) ?? [];
  if (!owner || settings.base_url) return settings;
  if (owner.toLowerCase() === provider) return { ...settings, name };
  throw new UsageError(
    `${title} cannot run ${settings.name}. Name a model of ${provider}/, give a base_url, or name none for its default.`,
  );
}

function checkAcpAgent({ command, model = '' }: AgentSpec): void {
  if (!command)
    throw new UsageError('duress.yaml: an agent of type acp needs agent.command, such as [opencode, acp]. Add it.');
  const setting = Object.keys(settingsOf(model)).find((key) => key !== 'name');
  if (!setting) return;
  throw new UsageError(
    `duress.yaml: an agent of type acp cannot be given a model's ${setting}. Set it through agent.command or agent.env.`,
  );
}

/** Refuses a config that a CLI could not follow. It needs neither the CLI nor a login. */
export function checkCliAgent(spec: AgentSpec): void {
  const adapter = isCliType(spec.type) ? ADAPTERS[spec.type] : undefined;
  const keys = ['tools', 'tool_results', 'mcp', 'workspace_tools', 'url', 'headers'] as const;
  const unused = [...keys, ...(adapter ? [] : (['allowed_tools'] as const))].find(
    (key) => Object.keys(spec[key] ?? {}).length > 0,
  );
  if (unused) {
    const title = adapter?.title ?? 'an agent of type acp';
    throw new UsageError(`duress.yaml: ${title} has its own tools, so agent.${unused} has no effect. Remove it.`);
  }
  if (spec.allowed_tools) adapter?.checkTools?.(spec.allowed_tools);
  if (adapter) modelFor(adapter, spec.model);
  else checkAcpAgent(spec);
}
