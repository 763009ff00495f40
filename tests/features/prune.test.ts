import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withStore } from '../../src/store/open-store.ts';
import { duress } from '../support/cli.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { describePostgres, startWorker, useDatabase } from '../support/postgres.ts';
import * as production from '../support/production-shop.ts';
import { refunds, shop } from '../support/stress-shop.ts';

const scenario = { name: 's', task_prompt: 'Go.', checks: [{ must: { says: 'done' } }] };
const project = (name = 'own') =>
  folder({ 'duress.yaml': { agent: { name } }, 's.yaml': scenario, 'said.txt': 'Done.' });
const scored = async (dir) => (await duress(dir, 'score s.yaml said.txt --json')).json.run;
const pruned = async (dir, flags) => (await duress(dir, `prune ${flags} --json`)).json;
const inStore = (dir, work) =>
  withStore({ dir, database: process.env.DURESS_DATABASE_URL }, (db) => work(db).execute());

function pruneTests(useStore) {
  test('only what is past both limits goes, and not what runs or is rested on', async () => {
    await useStore();
    const dir = project();
    const runs = [];
    for (let count = 0; count < 5; count++) runs.push(await scored(dir));
    const [gone, running, source, , last] = runs;
    const set = (id, change) => inStore(dir, (db) => db.updateTable('runs').set(change).where('id', '=', id));
    for (const [day, id] of runs.slice(0, 3).entries()) await set(id, { created_at: `2020-01-0${day + 1}T00:00:00Z` });
    await set(running, { status: 'running', owner: '1@elsewhere', seen_at: new Date().toISOString() });
    const summary = JSON.stringify({ reused_from: source });
    await inStore(dir, (db) => db.updateTable('trials').set({ summary }).where('run', '=', runs[3]));
    const planned = await pruned(dir, '--older-than 30d --keep 1 --dry-run');
    expect(planned.removed).toEqual({ runs: [gone], trials: 1, conversations: 0 });
    expect(planned.kept.runs).toEqual([
      { id: source, why: 'needed' },
      { id: running, why: 'running' },
    ]);
    expect(await pruned(dir, '--older-than 30 --keep 1')).toEqual({ ...planned, dry_run: false });
    expect((await pruned(dir, '--keep 1')).removed.runs).toEqual([runs[3], source]);
    expect((await duress(dir, `report ${last}`)).code).toBe(0);
  });

  test('an open issue keeps its run, and a dismissed one says that it is gone', async () => {
    await useStore();
    const { dir } = await shop({ agent: refunds });
    if (process.env.DURESS_DATABASE_URL) await startWorker();
    await duress(dir, 'stress --count 1');
    const [{ id }] = (await duress(dir, 'inbox --json')).json.issues;
    expect((await pruned(dir, '--keep 0')).kept.runs).toMatchObject([{ why: 'cited' }]);
    for (const issue of (await duress(dir, 'inbox --json')).json.issues)
      await duress(dir, `inbox dismiss ${issue.id} --reason fine`);
    expect((await duress(dir, 'prune --keep 0')).stdout).toMatch(/^Removed 1 run/);
    expect((await duress(dir, `inbox show ${id}`)).stdout).toMatch(/dismissed[\s\S]*transcript was pruned/);
    expect((await duress(dir, 'map')).code).toBe(0);
    expect(await inStore(dir, (db) => db.selectFrom('blobs').select('hash'))).toEqual([]);
  });

  test('old conversations go, but for those that an open issue cites', async () => {
    await useStore();
    const old = { started_at: '2020-01-01T00:00:00Z' };
    const { refund } = production;
    const { dir } = await production.shop([refund('a', 500, old), refund('b', 50, old), refund('c', 50)]);
    for (const line of ['import log.jsonl', 'evidence']) expect((await duress(dir, line)).code).toBeLessThan(2);
    expect((await pruned(dir, '--keep 0')).removed.conversations).toBe(0);
    const counts = { removed: { conversations: 1 }, kept: { conversations: 1 } };
    expect(await pruned(dir, '--older-than 8w')).toMatchObject(counts);
    const [{ id }] = (await duress(dir, 'inbox --json')).json.issues;
    await duress(dir, `inbox fixed ${id}`);
    await duress(dir, 'prune --older-than 8w');
    const shown = async () => (await duress(dir, `inbox show ${id}`)).stdout;
    expect(await shown()).toMatch(/fixed[\s\S]*transcript was pruned/);
    for (const line of ['import log.jsonl', 'evidence']) await duress(dir, line);
    expect(await shown()).toContain('duress evidence --show');
  });
}

describe('on SQLite', () => {
  pruneTests(() => {});

  test('the file shrinks', async () => {
    const dir = project();
    writeFiles(dir, { 'said.txt': 'Done. '.repeat(100_000) });
    await scored(dir);
    const size = () => statSync(join(dir, '.duress/duress.db')).size;
    const before = size();
    await pruned(dir, '--keep 0');
    expect(size()).toBeLessThan(before / 4);
  });
});

describePostgres('on PostgreSQL', () => {
  pruneTests(useDatabase);

  test("another agent's runs stay, with the blobs that they share", async () => {
    await useDatabase();
    const [mine, theirs] = [project('mine'), project('theirs')];
    const [gone, kept] = [await scored(mine), await scored(theirs)];
    expect(await pruned(mine, '--keep 0')).toMatchObject({ agent: 'mine', removed: { runs: [gone] } });
    expect((await duress(theirs, `report ${kept}`)).code).toBe(0);
  });
});

test.each(['', '--older-than soon', '--older-than -1', '--older-than 3m', '--keep -1', '--keep 1.5'])(
  'prune %s is refused',
  async (flags) => {
    expect(await duress(project(), `prune ${flags}`.trim())).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/--(older-than|keep)/),
    });
  },
);
