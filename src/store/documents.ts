import { fromJson } from './damage.ts';
import type { Database } from './schema.ts';

/** Which of an agent's documents, such as `{ agent: 'support', kind: 'audit', key: version }`. */
export interface DocumentKey {
  agent: string;
  kind: string;
  key: string;
}

export async function putDocument(db: Database, key: DocumentKey, value: unknown): Promise<void> {
  const content = { updated_at: new Date().toISOString(), body: JSON.stringify(value) };
  await db
    .insertInto('documents')
    .values({ ...key, ...content })
    .onConflict((conflict) => conflict.columns(['agent', 'kind', 'key']).doUpdateSet(content))
    .execute();
}

/** Those that match, oldest first. */
export async function getDocuments<T>(
  db: Database,
  { agent, kind, key }: Omit<DocumentKey, 'key'> & { key?: string },
): Promise<T[]> {
  const query = db.selectFrom('documents').select('body').where('agent', '=', agent).where('kind', '=', kind);
  const rows = await (key === undefined ? query : query.where('key', '=', key))
    .orderBy('updated_at')
    .orderBy('key')
    .execute();
  return rows.map(({ body }) => fromJson(body));
}
