import type { Finding } from '../core/finding.ts';
import type { Database } from './schema.ts';

/** Recording a finding again changes nothing. */
export async function recordFinding(db: Database, finding: Finding): Promise<void> {
  const { agent, id, found_at } = finding;
  await db
    .insertInto('findings')
    .values({ agent, id, found_at, body: JSON.stringify(finding) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** In the order that they were filed. */
export async function findingsOf(db: Database, agent: string): Promise<Finding[]> {
  const query = db.selectFrom('findings').select('body').where('agent', '=', agent);
  return (await query.orderBy('found_at').orderBy('id').execute()).map(({ body }) => JSON.parse(body));
}
