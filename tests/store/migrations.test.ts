import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kysely, sql } from 'kysely';
import { expect, test } from 'vitest';
import { countConversations } from '../../src/store/conversations.ts';
import { withStore } from '../../src/store/open-store.ts';
import { SCHEMA_VERSION } from '../../src/store/schema.ts';
import { sqliteDialect } from '../../src/store/sqlite.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { GOOD } from '../support/migrations.ts';
import { scriptedModel } from '../support/scripted-model.ts';

/** A project whose store is the one that was kept from that version, with its model at `url`. */
async function keptStore(version, url) {
  const dir = folder({ '.duress/.gitignore': '*' });
  const dump = readFileSync(new URL(`version-${version}.sql`, import.meta.url), 'utf8');
  const db = new Kysely({ dialect: sqliteDialect(join(dir, '.duress/duress.db')) });
  const statements = dump.replaceAll(/http:\/\/127\.0\.0\.1:\d+\/v1/g, url).trim();
  for (const statement of statements.split(';\n')) await sql.raw(statement).execute(db);
  await db.destroy();
  return dir;
}

test.each(Array.from({ length: SCHEMA_VERSION }, (_, index) => index + 1))(
  'a store of version %i is still reported, resumed and judged again',
  async (version) => {
    const { url, requests } = await scriptedModel(() => GOOD);
    const dir = await keptStore(version, url);
    const proof = '20261225-091237-d34e';
    expect((await duress(dir, `report ${proof} --json`)).json.scenarios).toMatchObject([{ status: 'proven' }]);
    expect((await duress(dir, `report ${proof} --trial 1.red.1`)).stdout).toContain('nobody uses that table');
    expect([(await duress(dir, 'resume --token-budget 9999')).code, requests.length]).toEqual([0, 2]);
    expect((await duress(dir, `score --run ${proof}`)).code).toBe(0);
    expect(await withStore({ dir }, (db) => countConversations(db, 'support'))).toMatchObject({ total: 1 });
  },
);
