import { makePack, type Pack } from '../core/pack.ts';
import { suggest } from '../core/suggest.ts';
import { type Records, recordsFor } from '../issues/records.ts';
import { withDefaults } from '../project/project.ts';
import type { AgentView } from '../report/views/shapes.ts';
import { packsOnDisk } from '../runs/subjects.ts';
import { listRuns } from '../store/runs.ts';
import { knownAgents, latestSubject } from '../store/versions.ts';
import { notFound } from './endpoint.ts';
import type { Site } from './site.ts';

/** The config's agent, then those that only the store knows. Only the first can be run. */
export async function agentsOf({ project, db }: Site): Promise<AgentView[]> {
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

/** The agent's instructions now: those on disk, or else of its latest conversations, or else of its latest run. */
export async function currentPack(site: Site, agent: string): Promise<Pack> {
  const known = packsOnDisk(site.project, agent)[0] ?? (await latestSubject(site.db, agent))?.pack;
  if (known) return known;
  const [latest] = await site.runs.readAll(await listRuns(site.db, { agent, limit: 1 }));
  return latest?.subject.pack ?? makePack([], []);
}

/** Where the inbox of a known agent is kept. */
export async function recordsOf(site: Site, agent: string): Promise<Records> {
  await findAgent(site, agent);
  return recordsFor(site.project, site.db, agent);
}
