import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentSpec } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { findSkill } from '../../core/pack.ts';
import { isConduct } from '../../core/transcript.ts';
import type { Prompts } from '../../models/prompts.ts';
import type { Agent, Session, TrialSetup } from '../agent.ts';
import { withoutEndLine } from '../delivery.ts';
import type { Adapter } from './adapter.ts';
import { CLI_DELIVERIES, markDelivery } from './cli-delivery.ts';
import { type Cli, startConversation } from './conversation.ts';

/** A copy of the skill in the scenario's workspace would reach every arm, and no comparison would show it. */
function refuseSecondCopy({ skillFolders }: Adapter, { scenario }: TrialSetup, dir: string): void {
  const name = scenario.skill_under_test;
  const copy = name && skillFolders.find((folder) => existsSync(join(dir, folder, name, 'SKILL.md')));
  if (!copy) return;
  throw new UsageError(
    `${scenario.name}: its workspace holds ${copy}/${name}, so every arm would have the skill under test. ` +
      'Remove it from the workspace: Duress installs it.',
  );
}

/** A coding-agent CLI as the agent under test. */
export function cliAgent(cli: Cli, spec: AgentSpec, prompts: Prompts): Agent {
  const { adapter } = cli;

  async function start(trial: TrialSetup): Promise<Session> {
    const { workspace, pack, scenario } = trial;
    if (!workspace) throw new Error(`${adapter.title} needs a workspace.`);
    refuseSecondCopy(adapter, trial, workspace.dir);
    const delivery = CLI_DELIVERIES[spec.delivery](pack, { adapter, dir: workspace.dir, prompts });
    await workspace.stage(delivery.files);
    const { system, skills } = delivery;
    const settings = { system, skills, tools: spec.allowed_tools, maxRounds: spec.max_tool_rounds };
    const conversation = await startConversation(cli, workspace, settings, trial.signal);
    let answered = false;
    return {
      async send(message) {
        const reply = await conversation.send(message);
        answered ||= reply.steps.length > 0;
        const steps = markDelivery(spec.delivery === 'file' ? withoutEndLine(reply.steps) : reply.steps, delivery);
        // Claude often ends its turn on a tool's result, with nothing to add.
        const empty = !steps.some((step) => isConduct(step) && !step.subagent);
        return { ...(empty && !reply.error && { cut: 'The reply was empty.' }), ...reply, steps };
      },
      async end() {
        const received = answered ? conversation.received() : [];
        if (received.length === 0) return { read_all: null, skill_loaded: null };
        return delivery.receipt(findSkill(pack, scenario.skill_under_test), received);
      },
    };
  }

  return { needsWorkspace: true, start };
}
