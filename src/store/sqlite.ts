import { createRequire } from 'node:module';
import { type Dialect, type Driver, SqliteDialect, type SqliteStatement } from 'kysely';
import { messageOf, UsageError } from '../core/errors.ts';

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

function writing<T>(file: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    if (!/disk is full|disk I\/O error|readonly database/.test(messageOf(error))) throw error;
    throw new UsageError(`${file}: cannot be written: ${messageOf(error)}. Free some space, or check its permissions.`);
  }
}

function connect(file: string): Dialect {
  const database = new (loadSqlite().DatabaseSync)(file);
  database.exec('pragma busy_timeout = 30000');
  const statements = new Map<string, SqliteStatement>();
  const prepare = (sql: string): SqliteStatement => {
    // A transaction that reads first could not wait for the write lock.
    const statement = database.prepare(sql === 'begin' ? 'begin immediate' : sql);
    return {
      reader: /^\s*(select|with|pragma)\b|\breturning\b/i.test(sql),
      all: (parameters) => statement.all(...parameters),
      run: (parameters) => writing(file, () => statement.run(...parameters)),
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
    rollbackTransaction: (connection) => shared.driver.rollbackTransaction(connection),
    destroy,
  };
  return Object.assign(Object.create(shared.dialect), { createDriver: () => driver });
}
