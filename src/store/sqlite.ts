import { createRequire } from 'node:module';
import { type Dialect, SqliteDialect, type SqliteStatement } from 'kysely';

type Driver = typeof import('@photostructure/sqlite');

/** `node:sqlite` where Node has it, and the same API prebuilt where it does not. */
function loadDriver(): Driver {
  const { emitWarning } = process;
  // Node 22 calls it experimental on stderr, which is noise to our users.
  process.emitWarning = (): void => {};
  try {
    return (
      (process.getBuiltinModule('node:sqlite') as Driver | undefined) ??
      createRequire(import.meta.url)('@photostructure/sqlite')
    );
  } finally {
    process.emitWarning = emitWarning;
  }
}

export function sqliteDialect(file: string): Dialect {
  const database = new (loadDriver().DatabaseSync)(file);
  database.exec('pragma busy_timeout = 30000');
  const statements = new Map<string, SqliteStatement>();
  const prepare = (sql: string): SqliteStatement => {
    // A transaction that reads first could not wait for the write lock.
    const statement = database.prepare(sql === 'begin' ? 'begin immediate' : sql);
    return {
      reader: /^\s*(select|with|pragma)\b|\breturning\b/i.test(sql),
      all: (parameters) => statement.all(...parameters),
      run: (parameters) => statement.run(...parameters),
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
      close: () => database.close(),
    },
  });
}
