import { sql } from 'kysely';
import { batchesOf } from './blobs.ts';
import type { Database } from './schema.ts';

const HASH = /\b[\da-f]{32}\b/g;
const RUN_ID = /\b\d{8}-\d{6}-[\da-f]{4}\b/g;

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
  for (const batch of batchesOf(ids)) await remove.where('id', 'in', batch).execute();
}

/** The blobs that a run's plan names, and those that they name. */
async function blobsInUse(db: Database): Promise<Set<string>> {
  const named = new Set<string>();
  for (const { id } of await db.selectFrom('runs').select('id').execute()) {
    for (const hash of await inPlan(db, id, HASH)) named.add(hash);
  }
  const used = new Set(named);
  for (const hash of named) {
    const blob = await db.selectFrom('blobs').select('body').where('hash', '=', hash).executeTakeFirst();
    for (const part of blob?.body.match(HASH) ?? []) used.add(part);
  }
  return used;
}

/** With their trials, and the packs, skills, workspaces and files that no other run has. */
export async function removeRuns(db: Database, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  for (const id of ids) {
    await db.deleteFrom('trials').where('run', '=', id).execute();
    await db.deleteFrom('runs').where('id', '=', id).execute();
  }
  const used = await blobsInUse(db);
  const unused = (await db.selectFrom('blobs').select('hash').execute()).flatMap(({ hash }) =>
    used.has(hash) ? [] : hash,
  );
  for (const batch of batchesOf(unused)) await db.deleteFrom('blobs').where('hash', 'in', batch).execute();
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
