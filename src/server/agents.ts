import { redact } from '../core/redact.ts';
import { instructionsOf, makeSubject, type Subject } from '../core/subject.ts';
import { suggest } from '../core/suggest.ts';
import type { Coverage } from '../core/surface.ts';
import { type Records, recordsFor } from '../issues/records.ts';
import { loadPack } from '../project/packs/load-pack.ts';
import { openProject, type Project, withDefaults } from '../project/project.ts';
import type { AgentView } from '../report/views/shapes.ts';
import { configuredSubject } from '../runs/subjects.ts';
import { listRuns } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { knownAgents, latestSubject } from '../store/versions.ts';
import { coverageOf, scopeOf } from '../surfaces/coverage.ts';
import { currentMap } from '../surfaces/current.ts';
import { notFound } from './endpoint.ts';
import type { Site } from './site.ts';

/** The project as its files are now, in one of its configurations. */
export function projectNow({ project: { dir, file } }: Site, configuration?: string): Project {
  return openProject({ dir, config: file ?? undefined, configuration });
}

/** While the config cannot be read, the pages that need none of it still open. */
function lastReadable(site: Site): Project {
  try {
    return projectNow(site);
  } catch {
    return site.project;
  }
}

/** The config's agent, then those that only the store knows. Only the first can be run. */
export async function agentsOf(site: Site): Promise<AgentView[]> {
  const [project, { db }] = [lastReadable(site), site];
  const own = withDefaults(project);
  const stored = [...(await listRuns(db)).map(({ agent }) => agent), ...(await knownAgents(db))];
  const configurations = Object.keys(project.config.configurations ?? {});
  const runnable = own.type !== 'model' || own.model !== undefined || configurations.length > 0;
  return [...new Set([...(project.config.agent ? [own.name] : []), ...stored])].map((name) => ({
    name,
    configurations: name === own.name && runnable ? configurations : null,
  }));
}

export async function findAgent(site: Site, name: string): Promise<AgentView> {
  const agents = await agentsOf(site);
  const names = agents.map((agent) => agent.name);
  return agents[names.indexOf(name)] ?? notFound(`There is no agent "${name}". ${suggest(name, names)}`);
}

/** Where the inbox of a known agent is kept. */
export async function recordsOf(site: Site, agent: string): Promise<Records> {
  await findAgent(site, agent);
  return recordsFor(lastReadable(site), site.db, agent);
}

/** The agent on disk, or else as its conversations last had it. No MCP server is started to list its tools. */
async function subjectNow(project: Project, db: Database, agent: string): Promise<Subject | undefined> {
  if (withDefaults(project).name === agent && project.agent.mcp?.length) {
    const { tools } = (await currentMap(recordsFor(project, db), agent))?.map ?? {};
    return makeSubject(agent, redact(loadPack(project.dir, project.agent), { secrets: project.secrets }), tools);
  }
  const known = [await configuredSubject(project, agent), await latestSubject(db, agent)];
  return known.find((subject) => subject && instructionsOf(subject));
}

/** The coverage of one configuration, held against its instructions, tools and model as they are now. */
export async function coverageNow(site: Site, agent: string, configuration?: string): Promise<Coverage | undefined> {
  const project = projectNow(site, configuration);
  const scope = scopeOf(withDefaults(project).name === agent ? project.agent : {}, configuration);
  const subject = await subjectNow(project, site.db, agent);
  return coverageOf(recordsFor(project, site.db), agent, { ...scope, subject });
}
