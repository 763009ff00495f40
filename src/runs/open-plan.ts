import { resolve } from 'node:path';
import type { Agent, Workspace } from '../agents/agent.ts';
import { contaminationDetector, hostInstructions } from '../agents/contamination.ts';
import type { AgentFunction } from '../agents/function-agent.ts';
import { openAgent } from '../agents/open-agent.ts';
import type { EventSink } from '../core/events.ts';
import { stringsIn } from '../core/fields.ts';
import type { Model } from '../core/model.ts';
import { documentsOf, findSkill, type Tree } from '../core/pack.ts';
import type { Arm, Case, Plan } from '../core/plan.ts';
import type { Transcript } from '../core/transcript.ts';
import { hasCommands } from '../judge/command-checks.ts';
import { createPrompts, type Prompts } from '../models/prompts.ts';
import { type Helper, helpersOf, openHelper, secretsOf } from './roles.ts';

export interface StageOptions {
  run: string;
  /** The project. */
  dir: string;
  emit: EventSink;
  /** For arms of type `function`. */
  fn?: AgentFunction;
}

/** All that the trials of a run share, opened once. Whatever the user must fix comes up here, before any spending. */
export interface Stage {
  run: string;
  plan: Plan;
  prompts: Prompts;
  secrets: string[];
  helpers: Partial<Record<Helper, Model>>;
  /** By the arm's index. Empty when the transcripts are supplied. */
  players: Player[];
  /** Null for a trial that needs none. */
  workspace(planned: Case, agent: Agent | null, signal: AbortSignal): Promise<Workspace | null>;
  close(): Promise<void>;
}

export interface Player {
  agent: Agent;
  contamination(transcript: Transcript, planned: Case): string | null;
}

function needsWorkspace({ scenario, workspace }: Case, agent: Agent | null): boolean {
  return hasCommands(scenario) || (agent !== null && (agent.needsWorkspace || !!workspace || !!scenario.setup));
}

const textsOf = (tree: Tree | null): string[] =>
  (tree ?? []).flatMap((entry) => ('base64' in entry ? Buffer.from(entry.base64, 'base64').toString() : []));

/** An arm must not have seen the host's instruction files, or a skill that only other arms have. */
function watchFor(arm: Arm, plan: Plan, dir: string): Player['contamination'] {
  const withheld = plan.arms.flatMap(({ pack }) => pack.skills).filter(({ name }) => !findSkill(arm.pack, name));
  const own = [
    ...documentsOf(arm.pack).map(({ text }) => text),
    ...arm.pack.skills.flatMap(({ files }) => textsOf(files)),
  ];
  const given = [...own, ...stringsIn([arm.agent.tool_definitions, arm.agent.tool_results])];
  const detect = contaminationDetector([...new Set(withheld), ...hostInstructions(dir)], given);
  return (transcript, { scenario, workspace }) => {
    const told = transcript.steps.flatMap((step) => (step.type === 'user' && !step.subagent ? step.text : []));
    return detect(transcript, () => [...told, ...stringsIn(scenario.tool_results), ...textsOf(workspace)]);
  };
}

export async function openStage(plan: Plan, { run, dir, emit, fn }: StageOptions): Promise<Stage> {
  const { unconfined } = plan;
  const prompts = createPrompts(plan.prompts);
  const helpers: Stage['helpers'] = {};
  const players: Player[] = [];
  const close = async (): Promise<void> => {
    for (const part of [...players.map(({ agent }) => agent), ...Object.values(helpers)]) await part.close?.();
  };
  try {
    for (const arm of plan.supplied ? [] : plan.arms) {
      const agent = await openAgent(arm.agent, { dir, prompts, unconfined, emit, fn });
      players.push({ agent, contamination: watchFor(arm, plan, dir) });
    }
    for (const [helper, spec] of helpersOf(plan)) helpers[helper] = await openHelper(spec, { dir, emit, prompts });
    const agents = [null, ...players.map(({ agent }) => agent)];
    const runsCommands = plan.cases.some((planned) => agents.some((agent) => needsWorkspace(planned, agent)));
    if (runsCommands && !unconfined) await (await import('../agents/sandbox/workspace.ts')).requireConfinement();
  } catch (error) {
    await close();
    throw error;
  }
  const hidden = plan.hidden.map((path) => resolve(dir, path));
  const workspace: Stage['workspace'] = async (planned, agent, signal) => {
    if (!needsWorkspace(planned, agent)) return null;
    const { createWorkspace } = await import('../agents/sandbox/workspace.ts');
    const tree = planned.workspace ?? [];
    const { setup, protect } = planned.scenario;
    return createWorkspace({ tree, setup, protect, projectDir: dir, hidden, unconfined, signal });
  };
  return { run, plan, prompts, secrets: secretsOf(plan), helpers, players, workspace, close };
}
