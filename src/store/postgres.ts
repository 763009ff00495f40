import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from 'kysely';
import type { Pool, PoolClient } from 'pg';
import { messageOf, UsageError } from '../core/errors.ts';
import { type Database, migrate, type Tables } from './schema.ts';

const PATIENCE_MS = 60_000;
const RETRY_MS = 250;
/** Any number that every Duress agrees on. */
const MIGRATION_LOCK = 4_387_377;

/** The server went away, or is on its way up or down. */
function isLost(error: unknown): boolean {
  const { code = '' } = error as { code?: string };
  return /^(08|57P0|E[A-Z]{4})/.test(code) || /connection (terminated|error)|timeout/i.test(messageOf(error));
}

/** The URL with nothing secret in it. */
function nameOf(url: string): string {
  const { host, pathname } = new URL(url);
  return `PostgreSQL at ${host}${pathname}`;
}

/**
 * A connection that outlives a restart of the server. A statement outside a transaction is sent again, which is safe
 * since the store's writes are keyed.
 */
function patientClient(pool: Pool, name: string, patience: () => number): PostgresPoolClient {
  let client: PoolClient | undefined;
  let inTransaction = false;
  const release = (broken?: true): void => {
    client?.release(broken);
    client = undefined;
  };
  const query = async (text: string, values: unknown[]): Promise<unknown> => {
    const deadline = Date.now() + patience();
    for (;;) {
      try {
        client ??= await pool.connect();
        const result = await client.query(text, values);
        if (/^(begin|start transaction|commit|rollback)/.test(text)) inTransaction = !/^(commit|rollback)/.test(text);
        return result;
      } catch (error) {
        if ((error as { code?: string }).code === '53100')
          throw new UsageError(`${name}: its disk is full. Free some.`);
        if (!isLost(error)) throw error;
        release(true);
        if (inTransaction || Date.now() >= deadline) {
          const cause = messageOf(error) || (error as { code?: string }).code;
          throw new UsageError(`${name} cannot be reached: ${cause}. Check the URL, and that the server is up.`);
        }
        await sleep(RETRY_MS);
      }
    }
  };
  return { query, release: () => release() } as PostgresPoolClient;
}

export async function openPostgres(url: string): Promise<Database> {
  if (!/^postgres(ql)?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new UsageError(
      'The database is not a PostgreSQL URL. Write DURESS_DATABASE_URL as postgres://USER@HOST/NAME.',
    );
  }
  const { default: pg } = await import('pg').catch(() => {
    throw new UsageError('A PostgreSQL store needs packages that are not installed. Run: npm install pg bullmq');
  });
  const name = nameOf(url);
  const pool = new pg.Pool({ connectionString: url, max: 4, connectionTimeoutMillis: 10_000 });
  // A broken connection is dealt with by the next statement that wants it.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  // A wrong URL fails at once. Only a server that has answered is waited for.
  let patience = 0;
  const connect = async (): Promise<PostgresPoolClient> => patientClient(pool, name, () => patience);
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: { connect, end: () => pool.end() } }) });
  try {
    await db.connection().execute(async (own) => {
      await sql`select pg_advisory_lock(${MIGRATION_LOCK})`.execute(own);
      await migrate(own, name);
      await sql`select pg_advisory_unlock(${MIGRATION_LOCK})`.execute(own);
    });
  } catch (error) {
    await db.destroy();
    throw error instanceof UsageError
      ? error
      : new UsageError(`${name}: ${messageOf(error)}. Check the URL and the user's rights.`);
  }
  patience = PATIENCE_MS;
  return db;
}
