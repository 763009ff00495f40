import type { AgentConfig } from '../core/config.ts';
import { UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { makePack, type Pack } from '../core/pack.ts';
import type { Arm } from '../core/plan.ts';
import { redact } from '../core/redact.ts';
import { withReferences } from '../core/secrets.ts';
import { instructionsOf } from '../core/subject.ts';
import { allIssues } from '../issues/inbox.ts';
import { loadPack } from '../project/packs/load-pack.ts';
import { type Project, withDefaults } from '../project/project.ts';
import { changedSince, filesOf } from '../report/views/files.ts';
import { heatMap } from '../report/views/heat.ts';
import { configurationOf, type ReadRun } from '../report/views/run.ts';
import type { HeatMap } from '../report/views/shapes.ts';
import { agentSpecOf } from '../runs/arms.ts';
import { isSameAgent } from '../runs/history.ts';
import { listRuns } from '../store/runs.ts';
import { latestSubject } from '../store/versions.ts';
import { coverageNow, projectNow, recordsOf } from './agents.ts';
import type { Site } from './site.ts';

export const HEAT_RUNS = 100;

/** The agent's config, if it is this project's. */
const configOf = (project: Project, agent: string): AgentConfig | undefined =>
  withDefaults(project).name === agent ? project.agent : undefined;

/** As a run would store it, so that the two can be compared. */
function packOnDisk({ dir, secrets }: Project, config: AgentConfig | undefined): Pack | undefined {
  const pack = config && withReferences(loadPack(dir, config), secrets, process.env);
  return pack && (instructionsOf({ pack }) || pack.plugins) ? pack : undefined;
}

/** The file of tools, if it declares others now. No MCP server is started to list its own. */
async function changedTools(project: Project, { agent }: Arm): Promise<string[]> {
  const { tools, mcp } = project.agent;
  if (!tools || mcp?.length || agent.type !== withDefaults(project).type) return [];
  const now = withReferences(await agentSpecOf(project), project.secrets, process.env);
  return hashOf([now.tool_definitions]) === hashOf([agent.tool_definitions]) ? [] : [tools];
}

/** The files of a run's agent that differ on disk now. Null where that cannot be told. */
export async function changedFiles(site: Site, { run, subject }: ReadRun): Promise<string[] | null> {
  try {
    const project = projectNow(site, configurationOf(run.plan, subject.name) ?? undefined);
    const config = configOf(project, run.agent);
    const now = config?.build || run.plan.supplied ? undefined : packOnDisk(project, config);
    if (!now) return null;
    // These two may be given a skill by its path, which is then not among the config's.
    const byPath = run.kind === 'prove' || run.kind === 'harden';
    const files = changedSince(subject.pack, now).filter((path) => !byPath || filesOf(now).has(path));
    return [...files, ...(await changedTools(project, subject))];
  } catch (error) {
    if (error instanceof UsageError) return null;
    throw error;
  }
}

/** The instructions as they are on disk, or else as last seen, with the evidence of one configuration and its model. */
export async function agentHeat(site: Site, agent: string, configuration?: string): Promise<HeatMap> {
  const [project, { db }] = [projectNow(site, configuration), site];
  const records = await recordsOf(site, agent);
  const config = configOf(project, agent);
  const all = await site.runs.readAll(await listRuns(db, { agent, limit: HEAT_RUNS }));
  const named = all.filter(({ run, subject }) => configurationOf(run.plan, subject.name) === (configuration ?? null));
  // A config that names no model leaves it to flags, and the latest run then stands for the agent.
  const own =
    config?.model || config?.type
      ? { agent: withDefaults(project, config) }
      : named.find(({ run }) => !run.plan.supplied)?.subject;
  const runs = named.filter(({ subject }) => own && isSameAgent(own, subject));
  const pack = packOnDisk(project, config) ?? (await latestSubject(db, agent))?.pack ?? runs[0]?.subject.pack;
  const coverage = await coverageNow(site, agent, configuration);
  const issues = (await allIssues(records, agent)).filter(
    ({ only_in }) => only_in.length === 0 || only_in.includes(configuration ?? ''),
  );
  const heat = heatMap(agent, pack ?? makePack([], []), runs, issues, coverage?.surfaces);
  return redact({ ...heat, other_runs: all.length - runs.length }, { secrets: project.secrets });
}
