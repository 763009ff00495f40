import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, sql } from 'kysely';
import { messageOf, UsageError } from '../core/errors.ts';
import { type Database, migrate, type Tables } from './schema.ts';
import { sqliteDialect } from './sqlite.ts';

export interface StorePlace {
  /** The project. Its records go to `.duress/` in it. */
  dir: string;
  /** A PostgreSQL URL, for a shared store. */
  database?: string;
}

/** Readers never block the writer in WAL. Switching to it ignores the busy timeout, so it waits here. */
async function useWal(db: Database, tries = 100): Promise<void> {
  try {
    await sql`pragma journal_mode = wal`.execute(db);
  } catch (error) {
    if (tries === 0 || !/locked|busy/.test(messageOf(error))) throw error;
    await sleep(50);
    await useWal(db, tries - 1);
  }
}

export async function openStore({ dir, database }: StorePlace): Promise<Database> {
  if (database) return (await import('./postgres.ts')).openPostgres(database);
  const folder = join(dir, '.duress');
  const file = join(folder, 'duress.db');
  let db: Database | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    if (!existsSync(join(folder, '.gitignore'))) writeFileSync(join(folder, '.gitignore'), '*\n');
    db = new Kysely<Tables>({ dialect: sqliteDialect(file) });
    await migrate(db, file);
    await useWal(db);
    await sql`pragma synchronous = normal`.execute(db);
    return db;
  } catch (error) {
    await db?.destroy();
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `${file}: cannot be opened: ${messageOf(error)}. Check its permissions and the disk, or move it aside.`,
    );
  }
}

export async function withStore<T>(place: StorePlace, work: (db: Database) => Promise<T>): Promise<T> {
  const db = await openStore(place);
  try {
    return await work(db);
  } finally {
    await db.destroy();
  }
}
