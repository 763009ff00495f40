import type { Subject } from '../core/subject.ts';
import { now } from './clock.ts';
import { fromJson } from './damage.ts';
import type { Database } from './schema.ts';

/** Notes that the agent had this version at that time. */
export async function recordVersion(db: Database, subject: Subject, seen_at = now()): Promise<void> {
  const { agent, version } = subject;
  await db
    .insertInto('versions')
    .values({ agent, version, seen_at, body: JSON.stringify(subject) })
    .onConflict((conflict) =>
      conflict.columns(['agent', 'version']).doUpdateSet({ seen_at }).where('versions.seen_at', '<', seen_at),
    )
    .execute();
}

export async function getSubject(db: Database, agent: string, version: string): Promise<Subject | undefined> {
  const query = db.selectFrom('versions').select('body').where('agent', '=', agent).where('version', '=', version);
  const row = await query.executeTakeFirst();
  return row && fromJson(row.body);
}

/** The version that was seen last. */
export async function latestSubject(db: Database, agent: string): Promise<Subject | undefined> {
  const query = db.selectFrom('versions').select('version').where('agent', '=', agent);
  const row = await query.orderBy('seen_at', 'desc').orderBy('version').limit(1).executeTakeFirst();
  return row && getSubject(db, agent, row.version);
}

/** The versions that were seen last, the newest first. */
export async function recentSubjects(db: Database, agent: string, limit: number): Promise<Subject[]> {
  const query = db.selectFrom('versions').select('body').where('agent', '=', agent).orderBy('seen_at', 'desc');
  return (await query.orderBy('version').limit(limit).execute()).map(({ body }) => fromJson(body));
}

/** Removes a version, unless a conversation or a finding has it. */
export async function removeUnusedVersion(db: Database, agent: string, version: string): Promise<void> {
  const held = db.selectFrom('conversations').select('id').where('agent', '=', agent).where('version', '=', version);
  const found = db
    .selectFrom('findings')
    .select('id')
    .where('agent', '=', agent)
    .where('body', 'like', `%"${version}"%`);
  if ((await held.limit(1).executeTakeFirst()) ?? (await found.limit(1).executeTakeFirst())) return;
  await db.deleteFrom('versions').where('agent', '=', agent).where('version', '=', version).execute();
}

/** The agents that have conversations, findings or versions. A production-only agent has no runs. */
export async function knownAgents(db: Database): Promise<string[]> {
  const names = new Set<string>();
  for (const table of ['versions', 'conversations', 'findings'] as const) {
    for (const { agent } of await db.selectFrom(table).select('agent').distinct().execute()) names.add(agent);
  }
  return [...names].sort();
}
