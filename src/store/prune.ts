import { sql } from 'kysely';
import type { Database } from './schema.ts';

const HASH = /\b[\da-f]{32}\b/g;
const RUN_ID = /\b\d{8}-\d{6}-[\da-f]{4}\b/g;
/** Well below the parameters that either database takes in one statement. */
const BATCH = 500;

/** What a run's plan matches. A plan is searched as text, so that it may be of any version, or damaged. */
async function inPlan(db: Database, run: string, pattern: RegExp): Promise<string[]> {
  const row = await db.selectFrom('runs').select('plan').where('id', '=', run).executeTakeFirst();
  return row?.plan.match(pattern) ?? [];
}

/** The runs that this one was planned from, or took trials from. */
export async function runsUnder(db: Database, run: string): Promise<string[]> {
  const trials = db.selectFrom('trials').select('summary').where('run', '=', run);
  const reused = await trials.where('summary', 'like', '%"reused_from":%').execute();
  return [...(await inPlan(db, run, RUN_ID)), ...reused.flatMap(({ summary }) => summary.match(RUN_ID) ?? [])];
}

export function conversationsBefore(db: Database, agent: string, time: string): Promise<{ id: string }[]> {
  return db.selectFrom('conversations').select('id').where('agent', '=', agent).where('began_at', '<', time).execute();
}

export async function removeConversations(db: Database, agent: string, ids: string[]): Promise<void> {
  const remove = db.deleteFrom('conversations').where('agent', '=', agent);
  for (let at = 0; at < ids.length; at += BATCH) await remove.where('id', 'in', ids.slice(at, at + BATCH)).execute();
}

/** With their trials, and the packs and workspaces that no other run has. */
export async function removeRuns(db: Database, ids: string[]): Promise<void> {
  const blobs = new Set<string>();
  for (const id of ids) {
    for (const hash of await inPlan(db, id, HASH)) blobs.add(hash);
    await db.deleteFrom('trials').where('run', '=', id).execute();
    await db.deleteFrom('runs').where('id', '=', id).execute();
  }
  for (const { id } of blobs.size > 0 ? await db.selectFrom('runs').select('id').execute() : []) {
    for (const hash of await inPlan(db, id, HASH)) blobs.delete(hash);
  }
  for (const hash of blobs) await db.deleteFrom('blobs').where('hash', '=', hash).execute();
}

/** Removes all or nothing, while no run starts and no finding is filed. Then SQLite gives the space back. */
export async function pruning<T>(db: Database, shared: boolean, work: (db: Database) => Promise<T>): Promise<T> {
  const result = await db.transaction().execute(async (transaction) => {
    if (shared) await sql`lock table blobs, runs, findings in exclusive mode`.execute(transaction);
    return work(transaction);
  });
  if (!shared) for (const text of ['vacuum', 'pragma wal_checkpoint(truncate)']) await sql.raw(text).execute(db);
  return result;
}
