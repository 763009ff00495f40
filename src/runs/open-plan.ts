import { resolve } from 'node:path';
import type { Agent, Workspace } from '../agents/agent.ts';
import { contaminationDetector, hostInstructions } from '../agents/contamination.ts';
import { openAgent } from '../agents/open-agent.ts';
import { hostsOf, requireLimit } from '../agents/sandbox/network.ts';
import type { Templates } from '../agents/sandbox/template.ts';
import { stringsIn } from '../core/fields.ts';
import { oncePer } from '../core/once.ts';
import { hasSkill, type Instruction, type Skill, skillsOf, type Tree } from '../core/pack.ts';
import type { Arm, Case, Plan } from '../core/plan.ts';
import { NOT_ARRIVED } from '../core/plugin.ts';
import { secretsOf, withSecrets } from '../core/secrets.ts';
import { type Transcript, textOf } from '../core/transcript.ts';
import { hasCommands } from '../judge/command-checks.ts';
import { createPrompts, type Prompts } from '../models/prompts.ts';
import type { Context } from './context.ts';
import { requirePrograms } from './requires.ts';
import { helpersOf, settingsIn } from './roles.ts';

/** All that the trials of a run share, opened once. Whatever the user must fix comes up here, before any spending. */
export interface OpenPlan {
  context: Context;
  run: string;
  /** As it is stored, with references in place of secrets. It may grow. */
  plan: Plan;
  prompts: Prompts;
  /** By index. An arm has no agent when the transcripts are supplied. */
  arms: (Arm & { opened?: OpenAgent })[];
  /** A part of the plan as it was written. */
  written<T>(part: T): T;
  /** Null for a trial that needs none. */
  workspace(planned: Case, agent: Agent | null, signal: AbortSignal): Promise<Workspace | null>;
  close(): Promise<void>;
}

export interface OpenAgent {
  agent: Agent;
  contamination(transcript: Transcript, planned: Case): string | null;
}

function needsWorkspace({ scenario, workspace }: Case, agent: Agent | null): boolean {
  return hasCommands(scenario) || (agent !== null && (agent.needsWorkspace || !!workspace || !!scenario.setup));
}

const textsOf = (tree: Tree | null): string[] =>
  (tree ?? []).flatMap((entry) => ('base64' in entry ? Buffer.from(entry.base64, 'base64').toString() : []));

/** An arm must not have seen the host's instruction files, or a skill that only other arms have. */
function watchFor({ pack, agent }: Arm, skills: Skill[], host: Instruction[]): OpenAgent['contamination'] {
  const given = [
    ...pack.instructions.map(({ text }) => text),
    ...stringsIn([agent.tool_definitions, agent.tool_results]),
  ];
  const detect = contaminationDetector([...skills.filter((skill) => !hasSkill(pack, skill)), ...host], given);
  const own = (): string[] => [
    ...pack.skills.flatMap(({ text, files }) => [text, ...textsOf(files)]),
    ...(pack.plugins ?? []).flatMap(({ files }) => textsOf(files)),
  ];
  return (transcript, { scenario, workspace }) => {
    const broken = transcript.steps
      .map(textOf)
      .find((text, at) => transcript.steps[at]?.type === 'context' && text.startsWith(NOT_ARRIVED));
    if (broken) return broken;
    const told = transcript.steps.flatMap((step) => (step.type === 'user' && !step.subagent ? step.text : []));
    return detect(transcript, () => [...own(), ...told, ...stringsIn(scenario.tool_results), ...textsOf(workspace)]);
  };
}

export async function openPlan(context: Context, run: string, plan: Plan): Promise<OpenPlan> {
  const { project, emit } = context;
  const { dir, fn, secrets } = project;
  const { unconfined } = plan;
  const restore = <T>(part: T): T => withSecrets(part, secrets, process.env);
  const restoreOnce = oncePer(restore<object>);
  const written = <T>(part: T): T => (part instanceof Object ? (restoreOnce(part) as T) : restore(part));
  const arms: OpenPlan['arms'] = written(plan.arms).map((arm) => ({ ...arm }));
  // A stored run may name keys that the config no longer does.
  secrets.push(...secretsOf(settingsIn({ ...plan, arms }), process.env).filter((own) => !secrets.includes(own)));
  const prompts = createPrompts(written(plan.prompts));
  for (const { scenario } of plan.cases) written(scenario);
  const templates: Templates = new Map();
  const close = async (): Promise<void> => {
    await Promise.allSettled([...templates.values()].map(async (made) => (await made).dispose()));
    for (const { opened } of arms) await opened?.agent.close?.();
  };
  try {
    const played = plan.cases.filter(({ scenario }) => !plan.supplied || hasCommands(scenario));
    requirePrograms(played, dir);
    const [skills, host] = [skillsOf(arms.map(({ pack }) => pack)), plan.supplied ? [] : hostInstructions(dir)];
    for (const arm of plan.supplied ? [] : arms) {
      const agent = await openAgent(arm.agent, { dir, prompts, unconfined, emit, fn });
      arm.opened = { agent, contamination: watchFor(arm, skills, host) };
    }
    for (const [, spec] of helpersOf(plan)) await context.open(written(spec), prompts);
    const agents = arms.map(({ opened }) => opened?.agent ?? null);
    const runsCommands = agents.some(
      (agent) => agent?.needsWorkspace || plan.cases.some((own) => needsWorkspace(own, agent)),
    );
    // Checks are held to the agent's network even when no agent is opened.
    for (const { agent } of runsCommands ? arms : []) requireLimit(agent, unconfined);
    if (runsCommands && !unconfined) await (await import('../agents/sandbox/workspace.ts')).requireConfinement();
  } catch (error) {
    await close();
    throw error;
  }
  const hidden = written(plan.hidden).map((path) => resolve(dir, path));
  const workspace: OpenPlan['workspace'] = async (planned, agent, signal) => {
    if (!needsWorkspace(planned, agent)) return null;
    const { createWorkspace } = await import('../agents/sandbox/workspace.ts');
    const { setup, protect } = planned.scenario;
    const spec = (arms.find(({ opened }) => opened?.agent === agent) ?? arms[0])?.agent;
    return createWorkspace({
      tree: planned.workspace ?? [],
      setup,
      protect,
      projectDir: dir,
      hidden,
      unconfined,
      hosts: spec && hostsOf(spec),
      templates,
      signal,
    });
  };
  return { context, run, plan, prompts, arms, written, workspace, close };
}
