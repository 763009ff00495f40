import { existsSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import type { AgentSpec } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { findSkill } from '../../core/pack.ts';
import { isConduct } from '../../core/transcript.ts';
import type { Prompts } from '../../models/prompts.ts';
import { isFolder } from '../../project/files.ts';
import { writeTree } from '../../project/packs/tree.ts';
import type { Agent, Session, TrialSetup, Workspace } from '../agent.ts';
import { withoutEndLine } from '../delivery.ts';
import { CLI_DELIVERIES, type Habits, markDelivery } from './cli-delivery.ts';
import type { Conversation, Settings } from './conversation.ts';
import { loadMarker } from './receipts.ts';

/** A copy of the skill in the scenario's workspace would reach every arm, and no comparison would show it. */
function refuseSecondCopy({ skillFolders }: Habits, { scenario }: TrialSetup, dir: string): void {
  const name = scenario.skill_under_test;
  const copy = name && skillFolders.find((folder) => existsSync(join(dir, folder, name, 'SKILL.md')));
  if (!copy) return;
  throw new UsageError(
    `${scenario.name}: its workspace holds ${copy}/${name}, so every arm would have the skill under test. ` +
      'Remove it from the workspace: Duress installs it.',
  );
}

type Converse = (workspace: Workspace, settings: Settings, signal: AbortSignal) => Promise<Conversation>;

/** A coding agent as the agent under test, whether it is spoken to as a CLI or through a protocol. */
export function cliAgent(adapter: Habits, converse: Converse, spec: AgentSpec, prompts: Prompts): Agent {
  async function start(trial: TrialSetup): Promise<Session> {
    const { workspace, pack, scenario } = trial;
    if (!workspace) throw new Error('A coding agent needs a workspace.');
    const { cwd = '.' } = scenario;
    const dir = resolve(workspace.dir, cwd);
    if (!isFolder(dir))
      throw new UsageError(`${scenario.name}: cwd: its workspace has no folder "${cwd}". Check the path.`);
    for (const own of new Set([workspace.dir, dir])) refuseSecondCopy(adapter, trial, own);
    const delivery = CLI_DELIVERIES[spec.delivery](pack, { adapter, dir, prompts });
    const { system, skills, installed } = delivery;
    await workspace.stage(delivery.files.map((file) => ({ ...file, path: posix.join(cwd, file.path) })));
    await writeTree(installed?.files ?? [], workspace.home);
    const conversation = await converse(
      workspace,
      {
        system,
        skills,
        plugins: installed?.plugins,
        cwd: scenario.cwd && dir,
        attended: !!scenario.user,
        tools: spec.allowed_tools,
        maxRounds: spec.max_tool_rounds,
      },
      trial.signal,
    );
    const markLoads = loadMarker(pack);
    let answered = false;
    return {
      async send(message) {
        const reply = await conversation.send(message);
        answered ||= reply.steps.length > 0;
        const shown = markDelivery(spec.delivery === 'file' ? withoutEndLine(reply.steps) : reply.steps, delivery);
        const steps =
          skills.length > 0 && shown.length > 0 ? markLoads(message, shown, conversation.received()) : shown;
        // Claude often ends its turn on a tool's result, with nothing to add.
        const empty = !steps.some((step) => isConduct(step) && !step.subagent);
        return { ...(empty && !reply.error && { cut: 'The reply was empty.' }), ...reply, steps };
      },
      async end() {
        await conversation.close();
        const received = answered ? conversation.received() : [];
        if (received.length === 0) return { read_all: null, skill_loaded: null };
        const skill = findSkill(pack, scenario.skill_under_test);
        const receipt = delivery.receipt(skill, received);
        if (!conversation.offers) return receipt;
        // Only some of what the model was given is known, so what is not among it may still have arrived.
        const offered = !!skill && conversation.offers(skill.name);
        return {
          read_all: receipt.read_all || null,
          skill_loaded: receipt.skill_loaded || (offered ? receipt.skill_loaded : null),
        };
      },
    };
  }

  return { needsWorkspace: true, start };
}
