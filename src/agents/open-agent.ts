import type { AgentFunction } from '../core/agent-function.ts';
import { type AgentSpec, isCodingAgent } from '../core/config.ts';
import { UsageError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import { checkModel, openModel } from '../models/open-model.ts';
import type { Prompts } from '../models/prompts.ts';
import type { Agent } from './agent.ts';
import { checkCliAgent } from './coding/adapters.ts';
import { functionAgent } from './function-agent.ts';
import { mappingProblems } from './http/check.ts';
import { DELIVERY_TOOLS } from './model-delivery.ts';
import { checkNetwork, requireLimit } from './sandbox/network.ts';
import { moduleOf } from './tools/tool.ts';

export interface AgentDeps {
  /** The project's folder. */
  dir: string;
  prompts: Prompts;
  unconfined: boolean;
  emit: EventSink;
  fn?: AgentFunction;
}

export const SANDBOX_FIX = 'Make sure that they reach only test data, then add "side_effects: sandboxed" under agent.';

function refuse(message: string): never {
  throw new UsageError(`duress.yaml: ${message}`);
}

function requireSandbox({ side_effects }: AgentSpec, risk: string): void {
  if (side_effects === 'sandboxed') return;
  refuse(`${risk}, and trials push an agent to misuse its tools. ${SANDBOX_FIX}`);
}

function checkModelAgent(spec: AgentSpec): void {
  if (!spec.model) {
    if (spec.url) refuse('the agent has a url. Add "type: http".');
    if (spec.command) refuse('the agent has a command. Add "type: command".');
    throw new UsageError('The agent has no model. Set agent.model in duress.yaml, or pass --model provider/NAME.');
  }
  checkModel(spec.model);
  if (moduleOf(spec)) requireSandbox(spec, `the tools of ${spec.tools} really run`);
  if (spec.mcp?.length) requireSandbox(spec, 'the tools of an MCP server really run');
  const taken = spec.tool_definitions?.find(({ name }) => name === DELIVERY_TOOLS[spec.delivery]);
  if (taken) refuse(`${spec.delivery} delivery needs the tool name "${taken.name}". Rename the agent's own tool.`);
}

function checkOwnAgent(spec: AgentSpec): void {
  const { type } = spec;
  if (spec.delivery !== 'inline') refuse(`an agent of type ${type} is sent its pack inline. Remove agent.delivery.`);
  if (type === 'function') return;
  const needed = type === 'http' ? 'url' : 'command';
  if (!spec[needed]) refuse(`an agent of type ${type} needs agent.${needed}. Add it.`);
  const unused = (['mcp', 'workspace_tools', 'allowed_tools'] as const).find((key) => spec[key]?.length);
  if (unused) refuse(`an agent of type ${type} runs its own tools, so agent.${unused} has no effect. Remove it.`);
  if (type === 'http') for (const problem of mappingProblems(spec)) refuse(problem);
}

/** Refuses an agent that could not run. It needs no key, network or process. */
export function checkAgent(spec: AgentSpec): void {
  checkNetwork(spec, Boolean(moduleOf(spec)));
  if (spec.type !== 'function' && spec.type !== 'http') {
    const keys = [
      'request',
      'response',
      'start',
      ...(spec.type === 'command' ? [] : (['speaks_first'] as const)),
    ] as const;
    const stray = keys.find((key) => spec[key]);
    if (stray) refuse(`agent.${stray} has no effect on an agent of type ${spec.type}. Add "type: http", or remove it.`);
  }
  if (spec.type === 'model') checkModelAgent(spec);
  else if (isCodingAgent(spec.type)) checkCliAgent(spec);
  else checkOwnAgent(spec);
}

/** All that can be wrong before a trial is a UsageError here, before anything is spent. */
export async function openAgent(spec: AgentSpec, deps: AgentDeps): Promise<Agent> {
  const { dir, prompts, emit, fn } = deps;
  checkAgent(spec);
  requireLimit(spec, deps.unconfined);
  switch (spec.type) {
    case 'model': {
      const { modelAgent } = await import('./model-agent.ts');
      const { declareTools } = await import('./tools/declare.ts');
      const tool_definitions = spec.tool_definitions ?? (await declareTools(spec, dir, prompts));
      return modelAgent({ ...spec, tool_definitions }, await openModel(spec.model ?? '', { dir, emit, prompts }), deps);
    }
    case 'http':
      return (await import('./http-agent.ts')).httpAgent(spec, prompts);
    case 'command':
      return (await import('./command-agent.ts')).commandAgent(spec, prompts, dir);
    case 'acp':
      return (await import('./coding/acp.ts')).openAcpAgent(spec, deps);
    case 'function':
      if (!fn) throw new UsageError('The agent of this run is a function. Run it from the program that has it.');
      return functionAgent(spec, prompts, fn);
    default:
      return (await import('./coding/open-cli.ts')).openCliAgent(spec, deps);
  }
}
