import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';

export const FIXTURES = join(import.meta.dirname, '../fixtures/release');
/** What stands in the fixtures for the scripted model's address. */
export const MODEL_URL = 'http://127.0.0.1:1/v1';

export const fixture = (name, url = MODEL_URL) => readFileSync(join(FIXTURES, name), 'utf8').replaceAll(MODEL_URL, url);

function withSqlite(dir, work) {
  mkdirSync(join(dir, '.duress'), { recursive: true });
  const db = new DatabaseSync(join(dir, '.duress/duress.db'));
  try {
    return work(db);
  } finally {
    db.close();
  }
}

const literal = (value) => (typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value));

/** A project's store as SQL. The release made the same tables in SQLite and in PostgreSQL, so both can load it. */
export const dump = (dir) =>
  withSqlite(dir, (db) =>
    db
      .prepare('select type, name, sql from sqlite_master where sql is not null order by rowid')
      .all()
      .flatMap(({ type, name, sql }) => {
        const rows = type === 'table' ? db.prepare(`select * from ${name}`).all() : [];
        return [sql, ...rows.map((row) => `insert into ${name} values (${Object.values(row).map(literal)})`)];
      })
      .map((statement) => `${statement};\n`)
      .join(''),
  );

export const load = (dir, sql) => withSqlite(dir, (db) => db.exec(`begin; ${sql} commit;`));
