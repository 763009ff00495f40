import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from 'kysely';
import type { Pool, PoolClient } from 'pg';
import { messageOf, UsageError } from '../core/errors.ts';
import { damaged } from './damage.ts';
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

/** By the server's code for it. */
function problemOf(error: unknown): string | undefined {
  const { code = '' } = error as { code?: string };
  if (code === '53100') return 'its disk is full. Free some.';
  if (code.startsWith('XX00')) return damaged(messageOf(error));
  if (code === '42501' || code === '25006')
    return `it is read-only or closed to this role (${messageOf(error)}). Connect as a role that may write its tables.`;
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
        const problem = problemOf(error);
        if (problem) throw new UsageError(`${name}: ${problem}`);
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

export async function openPostgres(url: string, name: string): Promise<Database> {
  const { default: pg } = await import('pg').catch(() => {
    throw new UsageError('A PostgreSQL store needs packages that are not installed. Run: npm install pg bullmq');
  });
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
