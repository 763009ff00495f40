import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, NoResultError, sql } from 'kysely';
import { messageOf, UsageError } from '../core/errors.ts';
import { DamagedRow, damaged } from './damage.ts';
import { type Database, migrate, type Tables } from './schema.ts';
import { isReadOnly, sqliteDialect } from './sqlite.ts';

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

/** The file, or the server without what is secret in its URL. */
function nameOf({ dir, database }: StorePlace): string {
  if (!database) return join(dir, '.duress', 'duress.db');
  if (!/^postgres(ql)?:\/\//i.test(database) || !URL.canParse(database)) {
    throw new UsageError(
      'The database is not a PostgreSQL URL. Write DURESS_DATABASE_URL as postgres://USER@HOST/NAME.',
    );
  }
  const { host, pathname } = new URL(database);
  return `PostgreSQL at ${host}${pathname}`;
}

/** A store that cannot be written opens all the same, and refuses the first write. */
export async function openStore(place: StorePlace): Promise<Database> {
  if (place.database) return (await import('./postgres.ts')).openPostgres(place.database, nameOf(place));
  const file = nameOf(place);
  const folder = dirname(file);
  const writable = !isReadOnly(file);
  let db: Database | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    if (writable && !existsSync(join(folder, '.gitignore'))) writeFileSync(join(folder, '.gitignore'), '*\n');
    db = new Kysely<Tables>({ dialect: sqliteDialect(file) });
    await migrate(db, file);
    if (writable) await useWal(db);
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

/** The error as the user is told it: one that comes of a damaged row names the store. */
export function explained(error: unknown, place: StorePlace): unknown {
  if (error instanceof NoResultError) return new UsageError(`${nameOf(place)}: ${damaged('a row is missing')}`);
  return error instanceof DamagedRow ? new UsageError(`${nameOf(place)}: ${error.message}`) : error;
}

export async function withStore<T>(place: StorePlace, work: (db: Database) => Promise<T>): Promise<T> {
  const db = await openStore(place);
  try {
    return await work(db);
  } catch (error) {
    throw explained(error, place);
  } finally {
    await db.destroy();
  }
}
