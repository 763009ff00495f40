import { describe, expect, test } from 'vitest';
import { duress } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { query, useDatabase } from '../support/postgres.ts';
import { changedFacts, changedFields } from './differences.ts';
import { readingRoutes, reports, sequels, writingRoutes } from './readings.ts';
import { fixture } from './store.ts';
import { newShop, retake, startWorker } from './today.ts';

const STORES = {
  SQLite: { parts: [], restore: (shop, name) => shop.restore(name) },
  PostgreSQL: {
    parts: ['postgres'],
    restore: async (shop, name) => query(await useDatabase(), fixture(name, shop.model.url)),
  },
};

for (const [kind, { parts, restore }] of Object.entries(STORES)) {
  describe(`the release's store, on ${kind}`, { ...needs(...parts), timeout: 240_000 }, () => {
    async function kept(name = 'store.sql') {
      const shop = await newShop();
      shop.clone();
      await restore(shop, name);
      return shop;
    }
    const withWorker = () => kind === 'PostgreSQL' && startWorker();

    test.each(Object.entries({ reports, readingRoutes }))(
      'reads the same in %s, and asks no model',
      async (_, tour) => {
        const shop = await kept();
        expect(await retake(tour, shop, changedFacts)).toEqual([]);
        expect(shop.model.requests).toEqual([]);
      },
    );

    test('is resumed to the same verdicts, and keeps every trial', async () => {
      const shop = await kept();
      const stop = withWorker();
      const rowsOf = async ({ id }) => (await duress(shop.dir, `report ${id} --format jsonl`)).rows;
      const before = await Promise.all(shop.runs.map(rowsOf));
      expect(await retake(sequels, shop, changedFields)).toEqual([]);
      expect(await Promise.all(shop.runs.map(rowsOf))).toEqual(before.map((rows) => expect.arrayContaining(rows)));
      if (stop) expect((await stop()).json).toMatchObject({ format: 1, trials: expect.any(Number) });
    });

    test('is changed through the API', async () => {
      const shop = await kept();
      withWorker();
      expect(await retake(writingRoutes, shop, changedFields)).toEqual([]);
    });

    test('keeps the trials of a false pass, but not the pass', async () => {
      const [{ json: old }] = Object.values(JSON.parse(fixture('notes/falsePass.json')));
      const { json } = await duress((await kept('false-pass.sql')).dir, 'report --json');
      expect([old.result, json.result]).toEqual(['pass', 'inconclusive']);
      expect(json.arms[0].outcomes).toEqual(old.arms[0].outcomes);
    });
  });
}

test('the kept store holds every kind of run, finished and not', () => {
  const runs = JSON.parse(fixture('runs.json')).map(({ kind, status }) => `${kind} ${status}`);
  const played = ['test', 'prove', 'compare', 'ablate', 'stress', 'harden'];
  const wanted = played.flatMap((kind) => [`${kind} finished`, `${kind} interrupted`]);
  expect(runs).toEqual(expect.arrayContaining([...wanted, 'test budget', 'score finished', 'recorded finished']));
});
