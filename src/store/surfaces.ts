import type { SurfaceMap } from '../core/surface.ts';
import { getDocuments, putDocument } from './documents.ts';
import type { Database } from './schema.ts';

const keyOf = (agent: string) => ({ agent, kind: 'map', key: 'current' });

/** An agent has one map. It is stored as it was drawn, without the project's own edits. */
export async function saveMap(db: Database, map: SurfaceMap): Promise<void> {
  await putDocument(db, keyOf(map.agent), map);
}

export async function loadMap(db: Database, agent: string): Promise<SurfaceMap | undefined> {
  return (await getDocuments<SurfaceMap>(db, keyOf(agent)))[0];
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
