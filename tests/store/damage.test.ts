import { randomUUID } from 'node:crypto';
import fs, { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withStore } from '../../src/store/open-store.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { describePostgres, query, server, useDatabase } from '../support/postgres.ts';

const SCORE = 'score s.yaml said.txt';
const scenario = { name: 's', task_prompt: 'Go.', checks: [{ must: { says: 'done' } }] };

async function stored() {
  const dir = folder({ 's.yaml': scenario, 'said.txt': 'Done.' });
  expect((await duress(dir, SCORE)).code).toBe(0);
  return { dir, file: join(dir, '.duress/duress.db') };
}

async function expectReadOnly(dir, name) {
  for (const line of ['report', 'inbox', 'prune --keep 0 --dry-run'])
    expect(await duress(dir, line)).toMatchObject({ code: 0, stderr: '' });
  for (const line of [SCORE, 'prune --keep 0'])
    expect(await duress(dir, line)).toMatchObject({ code: 2, stderr: expect.stringMatching(`${name}.*read-only`) });
}

const change = (work) => (_, dir) => withStore({ dir }, (db) => work(db).execute());

test.each([
  ['another kind of file', (file) => writeFileSync(file, 'words '.repeat(999))],
  ['a file cut short', (file) => truncateSync(file, 10_000)],
  ['a corrupt page', (file) => writeFileSync(file, readFileSync(file).fill(7, 8192))],
  ['a trial of broken JSON', change((db) => db.updateTable('trials').set({ summary: '{"id' }))],
  ['a plan of broken JSON', change((db) => db.updateTable('runs').set({ plan: '{"id' }))],
  ['a missing row', change((db) => db.deleteFrom('blobs'))],
])('%s is named, and left as it is', async (_, damage) => {
  const { dir, file } = await stored();
  await damage(file, dir);
  const before = readFileSync(file);
  const { code, stderr } = await duress(dir, 'report');
  expect(code).toBe(2);
  expect(stderr).toMatch(/^\S+duress\.db: the store is damaged \(.+\)\..*backup.*\n$/);
  expect(readFileSync(file).equals(before)).toBe(true);
});

test('a read-only file is read, and gets no log beside it', async () => {
  const { dir } = await stored();
  const copy = folder({ 's.yaml': scenario, 'said.txt': 'Done.' });
  fs.cpSync(join(dir, '.duress/duress.db'), join(copy, '.duress/duress.db'));
  // File modes do not hold for root, as whom containers run tests.
  const access = vi.spyOn(fs, 'accessSync').mockImplementation(() => fs.statSync(join(copy, 'missing')));
  syncBuiltinESMExports();
  onTestFinished(() => syncBuiltinESMExports(access.mockRestore()));
  await expectReadOnly(copy, 'duress.db');
  expect(readdirSync(join(copy, '.duress'))).toEqual(['duress.db']);
});

describePostgres('on PostgreSQL', () => {
  test('a role that may only read can read', async () => {
    const role = `reader_${randomUUID().slice(0, 8)}`;
    await query(server, `create role ${role} login password 'reader'`);
    onTestFinished(() => query(server, `drop role ${role}`));
    const url = await useDatabase();
    const { dir } = await stored();
    await query(url, `grant select on all tables in schema public to ${role}`);
    vi.stubEnv('DURESS_DATABASE_URL', Object.assign(new URL(url), { username: role, password: 'reader' }).href);
    await expectReadOnly(dir, 'PostgreSQL at');
  });
});
