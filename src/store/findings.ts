import type { Finding } from '../core/finding.ts';
import { fromJson } from './damage.ts';
import type { Database } from './schema.ts';

/** Recording a finding again replaces it, and keeps its place in the order. */
export async function recordFinding(db: Database, finding: Finding): Promise<void> {
  const { agent, id, found_at } = finding;
  const body = JSON.stringify(finding);
  await db
    .insertInto('findings')
    .values({ agent, id, found_at, body })
    .onConflict((conflict) => conflict.columns(['agent', 'id']).doUpdateSet({ body }))
    .execute();
}

/** In the order that they were filed. */
export async function findingsOf(db: Database, agent: string): Promise<Finding[]> {
  const query = db.selectFrom('findings').select('body').where('agent', '=', agent);
  return (await query.orderBy('found_at').orderBy('id').execute()).map(({ body }) => fromJson(body));
}
