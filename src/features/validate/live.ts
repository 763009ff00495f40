import { z } from 'zod';
import { type AgentSpec, isCliType } from '../../core/config.ts';
import { ProviderError, UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { type Model, type ModelReply, type ModelRequest, type ModelSpec, settingsOf } from '../../core/model.ts';
import { redact } from '../../core/redact.ts';
import type { Role } from '../../core/usage.ts';
import { jsonSchemaOf, readJson } from '../../models/ask.ts';
import { Refusal } from '../../models/http/failure.ts';
import { priceOf, reportsCost } from '../../models/prices.ts';
import { createPrompts } from '../../models/prompts.ts';
import { currentArm } from '../../runs/arms.ts';
import type { Context } from '../../runs/context.ts';
import { tryAgent } from '../../runs/live-agent.ts';
import { cliOf, HELPERS } from '../../runs/roles.ts';

export interface LiveCheck {
  name: 'key' | 'model' | 'tools' | 'schema' | 'price' | 'agent';
  /** A run can go ahead with a `warning`, and not with a `failed`. */
  result: 'ok' | 'warning' | 'failed' | 'untried';
  /** What was found, and the fix. */
  detail?: string;
}

/** What one call showed of a role's model. */
export interface LiveRole {
  role: Role;
  model: string;
  checks: LiveCheck[];
  cost: number | null;
}

const TOOL = 'report_ready';
const wordSchema = z.object({ word: z.string().meta({ maxLength: 20 }) });
const ok = (name: LiveCheck['name'], detail?: string): LiveCheck => ({ name, result: 'ok', detail });
const warning = (name: LiveCheck['name'], detail: string): LiveCheck => ({ name, result: 'warning', detail });

function toolCheck({ message }: ModelReply): LiveCheck {
  if (message.calls?.some(({ unreadable }) => unreadable === undefined)) return ok('tools');
  return warning(
    'tools',
    'It was asked to call a tool, and did not. Use a model and a server that support tool calls.',
  );
}

function schemaCheck({ message, unbound }: ModelReply): LiveCheck {
  if ('problem' in readJson(message.text, wordSchema)) {
    const detail = 'It was asked for JSON, and gave none. Use a stronger model, or raise max_output_tokens.';
    return { name: 'schema', result: 'failed', detail };
  }
  if (!unbound) return ok('schema');
  return warning(
    'schema',
    'The endpoint refuses schemas, so a reply may need a second try. Prefer one that binds them.',
  );
}

function priceCheck(spec: ModelSpec, cost: number | null, isCli: boolean): LiveCheck {
  const price = priceOf(spec);
  if (cost !== null && price) return ok('price', `$${price.input} in and $${price.output} out, for a million tokens.`);
  if (cost !== null && (isCli || reportsCost(spec))) return ok('price');
  if (price)
    return warning('price', 'The endpoint reports no tokens, so no budget can count them. Limit a run with --reps.');
  return warning(
    'price',
    'It is not in the price list, and --budget needs it. Give the model "price: { input, output }".',
  );
}

/** Which check a failure belongs to. A CLI, and a model that does not open, have only words to tell by. */
function failedAt(error: UsageError | ProviderError, ability: 'tools' | 'schema'): LiveCheck['name'] {
  if (error instanceof Refusal)
    return ({ quota: 'key', key: 'key', model: 'model', address: 'model', tools: 'tools' } as const)[error.about];
  if (error instanceof UsageError) return /\bkey\b|login|quota|header/i.test(error.message) ? 'key' : 'model';
  return error.kind === 'rejected' && /tool|function|schema/i.test(error.message) ? ability : 'model';
}

/** One call: with the agent's tools and one more to call, or else bound to a schema. No tool is run. */
async function tryModel(context: Context, role: Role, spec: ModelSpec, agent?: AgentSpec): Promise<LiveRole> {
  const { project, meter, signal } = context;
  const prompts = createPrompts(project.prompts);
  const cli = agent && isCliType(agent.type) ? agent.type : undefined;
  const ability = agent && !cli ? 'tools' : 'schema';
  const parameters = jsonSchemaOf(wordSchema);
  const request: ModelRequest = {
    messages: [{ role: 'user', text: prompts.render('live-check', { tool: ability === 'tools' && TOOL }) }],
    ...(ability === 'tools'
      ? { tools: [...(agent?.tool_definitions ?? []), { name: TOOL, description: '', parameters }] }
      : { schema: parameters }),
  };
  const open = async (): Promise<Model> => {
    if (!cli || !agent) return context.open(spec, prompts);
    const { openCliModel } = await import('../../agents/coding/open-cli.ts');
    return openCliModel(cli, spec, prompts, { agent, dir: project.dir });
  };
  const model = [cli, settingsOf(spec).name].filter(Boolean).join(' ');
  try {
    const reply = await meter.around(await open(), role, signal).generate(request);
    const { cost } = reply.usage;
    // A CLI is asked with its tools off.
    const able = cli
      ? ({ name: 'tools', result: 'untried' } as const)
      : ability === 'tools'
        ? toolCheck(reply)
        : schemaCheck(reply);
    const priced = priceCheck(spec, cost, Boolean(cli || cliOf(spec)));
    return {
      role,
      model,
      cost,
      checks: [ok('key'), ok('model', reply.model && `${reply.model} answered.`), able, priced],
    };
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof ProviderError)) throw error;
    const failed = failedAt(error, ability);
    const checks = (['key', 'model', agent ? 'tools' : 'schema', 'price'] as const).map(
      (name): LiveCheck =>
        name === failed ? { name, result: 'failed', detail: error.message } : { name, result: 'untried' },
    );
    if (!checks.some(({ name }) => name === failed))
      checks.push({ name: failed, result: 'failed', detail: error.message });
    return { role, model, cost: null, checks };
  }
}

async function tryAgentRole(context: Context): Promise<LiveRole[]> {
  const arm = await currentArm(context.project);
  const { type, model } = arm.agent;
  if (isCliType(type) || (type === 'model' && model)) return [await tryModel(context, 'agent', model ?? '', arm.agent)];
  if (type === 'model') return [];
  if (type !== 'http' && type !== 'command') {
    return [{ role: 'agent', model: type, cost: null, checks: [{ name: 'agent', result: 'untried' }] }];
  }
  const { ok: answered, lines } = await tryAgent(context, arm).catch((error) => {
    if (error instanceof UsageError) return { ok: false, lines: [error.message] };
    throw error;
  });
  const check: LiveCheck = { name: 'agent', result: answered ? 'ok' : 'failed', detail: lines.join('\n') };
  return [{ role: 'agent', model: type, cost: null, checks: [check] }];
}

/** Calls the agent and each helper once. Helpers that share a model share the call. */
export async function tryRoles(context: Context): Promise<LiveRole[]> {
  const roles = await tryAgentRole(context);
  const tried = new Map<string, LiveRole>();
  for (const role of HELPERS) {
    const spec = context.project[role];
    if (!spec) continue;
    const earlier = tried.get(hashOf(spec));
    const found = earlier ? { ...earlier, role, cost: 0 } : await tryModel(context, role, spec);
    tried.set(hashOf(spec), found);
    roles.push(found);
  }
  return redact(roles, { secrets: context.project.secrets });
}
