import { accessSync, constants, existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Dialect, type Driver, SqliteDialect, type SqliteStatement } from 'kysely';
import { messageOf, UsageError } from '../core/errors.ts';
import { damaged } from './damage.ts';

type Sqlite = typeof import('@photostructure/sqlite');

/** `node:sqlite` where Node has it, and the same API prebuilt where it does not. */
function loadSqlite(): Sqlite {
  const { emitWarning } = process;
  // Node 22 calls it experimental on stderr, which is noise to our users.
  process.emitWarning = (): void => {};
  try {
    return (
      (process.getBuiltinModule('node:sqlite') as Sqlite | undefined) ??
      createRequire(import.meta.url)('@photostructure/sqlite')
    );
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** Says what is wrong with the file, wherever SQLite meets it. */
function using<T>(file: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const cause = messageOf(error);
    const [, problem] =
      (
        [
          [/not a database|malformed|corrupt|file format/, damaged(cause)],
          [/readonly/, 'cannot be written: it is read-only. Give this user write permission on it and on its folder.'],
          [/disk is full|disk I\/O/, `cannot be written: ${cause}. Free some space, or check its permissions.`],
          [/is locked/, 'another process keeps it locked. Wait for that to end, and try again.'],
        ] as const
      ).find(([pattern]) => pattern.test(cause)) ?? [];
    throw problem ? new UsageError(`${file}: ${problem}`) : error;
  }
}

export function isReadOnly(file: string): boolean {
  try {
    for (const path of [file, dirname(file)]) accessSync(path, constants.W_OK);
    return false;
  } catch {
    return existsSync(file);
  }
}

function connect(file: string): Dialect {
  const readOnly = isReadOnly(file);
  // Even a reader makes a log beside the file, unless it is told that nobody writes.
  const place = readOnly && !existsSync(`${file}-wal`) ? `${pathToFileURL(file)}?immutable=1` : file;
  const database = new (loadSqlite().DatabaseSync)(place, { readOnly });
  database.exec('pragma busy_timeout = 30000');
  const statements = new Map<string, SqliteStatement>();
  const prepare = (sql: string): SqliteStatement => {
    // A transaction that reads first could not wait for the write lock.
    const statement = using(file, () => database.prepare(sql === 'begin' ? 'begin immediate' : sql));
    return {
      reader: /^\s*(select|with|pragma)\b|\breturning\b/i.test(sql),
      all: (parameters) => using(file, () => statement.all(...parameters)),
      run: (parameters) => using(file, () => statement.run(...parameters)),
      iterate: (parameters) => statement.iterate(...parameters),
    };
  };
  return new SqliteDialect({
    database: {
      prepare(sql) {
        const statement = statements.get(sql) ?? prepare(sql);
        statements.set(sql, statement);
        return statement;
      },
      close() {
        // On Node 20 the connection lingers until its statements are collected, and would leave the log unmerged.
        try {
          database.exec('pragma wal_checkpoint(passive)');
        } catch {
          // What is in the log is safe there, on a full disk too.
        }
        database.close();
      },
    },
  });
}

const open = new Map<string, { dialect: Dialect; driver: Driver; ready: Promise<void>; users: number }>();

/**
 * All in a process that open one file take turns on one connection. SQLite waits for a lock without yielding, so a
 * second connection would wait on a transaction that cannot go on.
 */
export function sqliteDialect(file: string): Dialect {
  let own = open.get(file);
  if (!own) {
    const dialect = connect(file);
    const driver = dialect.createDriver();
    own = { dialect, driver, ready: driver.init(), users: 0 };
    open.set(file, own);
  }
  const shared = own;
  shared.users++;
  const destroy = async (): Promise<void> => {
    if (--shared.users > 0) return;
    open.delete(file);
    await shared.driver.destroy();
  };
  const driver: Driver = {
    init: () => shared.ready,
    acquireConnection: () => shared.driver.acquireConnection(),
    releaseConnection: (connection) => shared.driver.releaseConnection(connection),
    beginTransaction: (connection, settings) => shared.driver.beginTransaction(connection, settings),
    commitTransaction: (connection) => shared.driver.commitTransaction(connection),
    // After some faults SQLite has rolled back already, and its complaint would hide the cause.
    rollbackTransaction: (connection) => shared.driver.rollbackTransaction(connection).catch(() => {}),
    destroy,
  };
  return Object.assign(Object.create(shared.dialect), { createDriver: () => driver });
}
