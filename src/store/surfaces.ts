import type { SurfaceMap } from '../core/surface.ts';
import { type DocumentKey, getDocuments, putDocument } from './documents.ts';
import type { Database } from './schema.ts';

/** An agent's own map, or that of one of its configurations. */
interface MapOwner {
  agent: string;
  configuration?: string;
}

function keyOf({ agent, configuration }: MapOwner): DocumentKey {
  return { agent, kind: 'map', key: configuration === undefined ? 'current' : `configuration ${configuration}` };
}

/** It is stored as it was drawn, without the project's own edits. */
export async function saveMap(db: Database, map: SurfaceMap, configuration?: string): Promise<void> {
  await putDocument(db, keyOf({ agent: map.agent, configuration }), map);
}

export async function loadMap(db: Database, owner: MapOwner): Promise<SurfaceMap | undefined> {
  return (await getDocuments<SurfaceMap>(db, keyOf(owner)))[0];
}

/** A map of this very version, whichever configuration it was drawn for. */
export async function mapOfVersion(db: Database, agent: string, version: string): Promise<SurfaceMap | undefined> {
  return (await getDocuments<SurfaceMap>(db, { agent, kind: 'map' })).findLast((map) => map.version === version);
}

/** The runs of the agent as it was, newest first, that have a scenario aimed at a surface. */
export async function aimedRuns(db: Database, agent: string): Promise<string[]> {
  const runs = await db
    .selectFrom('runs')
    .select('id')
    .where('agent', '=', agent)
    .where('kind', 'in', ['stress', 'test'])
    .where('plan', 'like', '%"surface":%')
    .orderBy('created_at', 'desc')
    .execute();
  return runs.map(({ id }) => id);
}
