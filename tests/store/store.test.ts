import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { describe, expect, test, vi } from 'vitest';
import { makePack } from '../../src/core/pack.ts';
import { getDocuments, putDocument } from '../../src/store/documents.ts';
import { openStore, withStore } from '../../src/store/open-store.ts';
import { claimRun, createRun, findRun, loadRun } from '../../src/store/runs.ts';
import { attemptsOf, recordTrial, rowsOf } from '../../src/store/trials.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { describePostgres, newDatabase, query } from '../support/postgres.ts';

const AWKWARD = "NUL \0, a lone half \ud83d, an emoji 🙂 and a quote '";
const plan = {
  kind: 'test',
  arms: [{ name: 'a', agent: { name: 'own' }, pack: makePack([{ path: 'p', text: AWKWARD }], []) }],
  cases: [{ scenario: { name: AWKWARD, kind: 'task', checks: [] }, workspace: [{ path: 'f', base64: 'AA==' }] }],
};
const job = (rep) => ({ case: 0, arm: 0, rep, attempt: 1 });
const trial = (rep, text = AWKWARD) => ({ id: `1.a.${rep}`, rep, transcript: { steps: [{ type: 'agent', text }] } });

function storeTests(newPlace) {
  const withRun = async (work) =>
    withStore(await newPlace(), async (db) => work(db, await createRun(db, 'r1', plan, [])));

  test('a plan, a trial and a document come back whole', () =>
    withRun(async (db) => {
      const key = { agent: 'own', kind: 'note', key: 'k' };
      await recordTrial(db, 'r1', job(1), trial(1));
      await putDocument(db, key, 'replaced');
      await putDocument(db, key, AWKWARD);
      expect((await loadRun(db, 'r1')).plan).toEqual(plan);
      expect(await attemptsOf(db, 'r1', '1.a.1')).toEqual([trial(1)]);
      expect(await getDocuments(db, key)).toEqual([AWKWARD]);
    }));

  test('a trial is recorded once, and rows come in planned order across pages', () =>
    withRun(async (db) => {
      const reps = Array.from({ length: 520 }, (_, index) => index + 1);
      await Promise.all(reps.toReversed().map((rep) => recordTrial(db, 'r1', job(rep), trial(rep))));
      await recordTrial(db, 'r1', job(1), trial(1, 'A second try.'));
      const read = [];
      for await (const { rep } of rowsOf(db, 'r1')) read.push(rep);
      expect(read).toEqual(reps);
      expect(await attemptsOf(db, 'r1', '1.a.1')).toEqual([trial(1)]);
    }));

  test('a run on another machine is taken over only once it has gone silent', () =>
    withRun(async (db, run) => {
      await db.updateTable('runs').set({ owner: '1@elsewhere' }).execute();
      await expect(claimRun(db, run, [])).rejects.toThrow(/is being played/);
      await db
        .updateTable('runs')
        .set({ seen_at: new Date(Date.now() - 60_000).toISOString() })
        .execute();
      expect((await findRun(db)).status).toBe('interrupted');
      await claimRun(db, run, []);
      expect((await findRun(db)).status).toBe('running');
    }));

  test('several may make a new store at once', async () => {
    const place = await newPlace();
    const versions = () => withStore(place, (db) => db.selectFrom('schema_version').selectAll().execute());
    expect(await Promise.all([versions(), versions(), versions()])).toEqual(
      Array(3).fill([{ version: expect.any(Number) }]),
    );
  });

  test('a store from a newer version is refused untouched', async () => {
    const place = await newPlace();
    await withStore(place, (db) => sql`update schema_version set version = 99`.execute(db));
    const state = () =>
      place.database
        ? query(place.database, 'select xmin, * from schema_version')
        : readFileSync(join(place.dir, '.duress/duress.db'), 'hex');
    const before = await state();
    await expect(openStore(place)).rejects.toThrow(/newer Duress.*Upgrade/);
    expect(await state()).toEqual(before);
  });
}

describe('SQLite', () => storeTests(() => ({ dir: folder() })));
describePostgres('PostgreSQL', () => storeTests(async () => ({ dir: folder(), database: await newDatabase() })));

test('a file that is no store is left alone', async () => {
  const dir = folder({ '.duress/duress.db': 'Not a database, but long enough to be looked at. '.repeat(20) });
  expect(await duress(dir, 'report')).toMatchObject({ code: 2, stderr: expect.stringContaining('move it aside') });
});

test('a URL that is wrong is named without its password', async () => {
  vi.stubEnv('DURESS_DATABASE_URL', 'mysql://me:made-up-password@127.0.0.1/db');
  const { code, stderr } = await duress(folder(), 'report');
  expect([code, stderr.includes('not a PostgreSQL URL'), stderr.includes('made-up-password')]).toEqual([
    2,
    true,
    false,
  ]);
});
