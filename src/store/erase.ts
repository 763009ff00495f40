import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Database, Tables } from './schema.ts';

const PAGE = 200;
const PATIENCE_MS = 20_000;

/** Every row of a table, a page at a time, in the order of its key. */
export async function* rowsIn<Table extends keyof Tables>(
  db: Database,
  table: Table,
  key: (keyof Tables[Table] & string)[],
): AsyncGenerator<Tables[Table]> {
  const columns = sql.join(key.map((column) => sql.ref(column)));
  for (let after = sql`1 = 1`; ; ) {
    const query = sql<
      Tables[Table]
    >`select * from ${sql.table(table)} where ${after} order by ${columns} limit ${PAGE}`;
    const { rows } = await query.execute(db);
    yield* rows;
    const last = rows[PAGE - 1];
    if (!last) return;
    after = sql`(${columns}) > (${sql.join(key.map((column) => last[column]))})`;
  }
}

export async function removeRow<Table extends keyof Tables>(
  db: Database,
  table: Table,
  key: Partial<Tables[Table]>,
): Promise<void> {
  const equal = Object.entries(key).map(([column, value]) => sql`${sql.ref(column)} = ${value}`);
  await sql`delete from ${sql.table(table)} where ${sql.join(equal, sql` and `)}`.execute(db);
}

const FILES = sql<{ name: string; file: string }>`select relname as name, relfilenode::text as file from pg_class
  where relname in ('conversations', 'conversation_words', 'findings', 'documents', 'versions',
    'runs', 'trials', 'blobs', 'spans', 'traces')
  and pg_table_is_visible(oid)`;

/**
 * A rewrite copies the removed rows while an older transaction might look at them. One that writes counts in any
 * database of the server, and so does a replica. False when one did not end in time.
 */
async function outliveOlder(db: Database): Promise<boolean> {
  const { rows } = await sql<{ xid: string }>`select (txid_current() % 4294967296)::text as xid`.execute(db);
  const older = sql`select 1 from (
      select backend_xid as held from pg_stat_activity
      union all select backend_xmin from pg_stat_activity where coalesce(datname = current_database(), true)
      union all select slot.xmin from pg_replication_slots slot
    ) holders where age(held) > age(${rows[0]?.xid}::xid)`;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    if ((await older.execute(db)).rows.length === 0) return true;
  }
  return false;
}

/** PostgreSQL only warns a role that may not rewrite a table, so the table's file shows whether it did. */
async function rewritePostgres(db: Database): Promise<boolean> {
  const unwatched = await outliveOlder(db);
  const { rows: before } = await FILES.execute(db);
  await sql`vacuum (full, analyze) ${sql.join(before.map(({ name }) => sql.table(name)))}`.execute(db);
  await sql`checkpoint`.execute(db).catch(() => {});
  const { rows: after } = await FILES.execute(db);
  return unwatched && after.every(({ file }) => !before.some((own) => own.file === file));
}

/** Writes the store anew, so that no free page or log holds what was removed. False when a reader or a right kept it from that. */
export async function rewrite(db: Database, shared: boolean): Promise<boolean> {
  if (shared) return rewritePostgres(db);
  await sql`vacuum`.execute(db);
  const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db);
  return rows[0]?.busy === 0;
}

/** One transaction, during which nothing that could quote a customer is stored. */
export function whileNoneWrites<T>(db: Database, shared: boolean, work: (db: Database) => Promise<T>): Promise<T> {
  return db.transaction().execute(async (transaction) => {
    if (shared) await sql`lock table documents, blobs, runs, findings in exclusive mode`.execute(transaction);
    return work(transaction);
  });
}
