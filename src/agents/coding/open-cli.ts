import type { AgentSpec, CliType } from '../../core/config.ts';
import type { Model, ModelSpec } from '../../core/model.ts';
import { createPrompts } from '../../models/prompts.ts';
import type { Agent } from '../agent.ts';
import type { AgentDeps } from '../open-agent.ts';
import { requireConfinement } from '../sandbox/confinement.ts';
import { namedVariables } from '../sandbox/environment.ts';
import { ADAPTERS, modelFor } from './adapters.ts';
import { cliAgent } from './cli-agent.ts';
import { cliModel } from './cli-model.ts';
import { startConversation } from './conversation.ts';
import { findLogin, findProgram } from './installation.ts';

/** Seconds that a judge, customer or author may take over one answer. */
const MODEL_TIMEOUT = 600;

export async function openCliAgent(spec: AgentSpec, { dir, prompts, unconfined }: AgentDeps): Promise<Agent> {
  const adapter = ADAPTERS[spec.type as CliType];
  const [model, env] = [modelFor(adapter, spec.model), namedVariables(spec)];
  const program = findProgram(adapter, dir, spec.command);
  const login = findLogin(adapter, model, env);
  if (!unconfined) await requireConfinement();
  const cli = { adapter, program, login, model, env, timeout: spec.timeout };
  return cliAgent(adapter, (...trial) => startConversation(cli, ...trial), spec, prompts);
}

/** With its tools off a CLI runs no command, so it is confined where it can be and never refused. */
export async function openCliModel(
  type: CliType,
  spec?: ModelSpec,
  prompts = createPrompts(),
  own?: { agent: AgentSpec; dir: string },
): Promise<Model> {
  const adapter = ADAPTERS[type];
  const model = modelFor(adapter, spec);
  const program = findProgram(adapter, own?.dir ?? process.cwd(), own?.agent.command);
  const env = own ? namedVariables(own.agent) : {};
  const login = findLogin(adapter, model, env);
  const unconfined = await requireConfinement().then(
    () => false,
    () => true,
  );
  const cli = { adapter, program, login, model, env, timeout: model.timeout ?? MODEL_TIMEOUT };
  return cliModel(cli, prompts, unconfined);
}
