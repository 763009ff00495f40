import { expect, test } from 'vitest';
import { withStore } from '../../../src/store/open-store.ts';
import { duress } from '../../support/cli.ts';
import { commit, obedient, packProject, task } from '../../support/repository.ts';

const COMMAND = 'compare --without beta --bare --reuse --json --reps';
const reused = async (dir, flags = '1') =>
  (await duress(dir, `${COMMAND} ${flags}`)).json.arms.map((arm) => arm.reused);

test('M and N reuse each stored rep once, at no cost, and T is always played', async () => {
  const { dir, model } = await packProject({ script: (request) => `${obedient(request)} #${request.index}` });
  expect(await reused(dir, '2')).toEqual([0, 0, 0]);
  const { json } = await duress(dir, `${COMMAND} 3`);
  expect(json.arms.map((arm) => arm.reused)).toEqual([4, 0, 4]);
  expect([model.requests.length, json.usage.output]).toEqual([12 + 10, 100]);
  expect((await duress(dir, 'report')).stdout).toMatch(/8 reused/);
  const replies = (await duress(dir, 'report --format atif')).stdout.match(/#\d+/g);
  expect(new Set(replies).size).toBe(18);
});

test('judging a run again gives the same rows in every format, and spends nothing', async () => {
  const { dir } = await packProject({
    script: (request) => (request.index === 9 ? { status: 400 } : obedient(request)),
  });
  await reused(dir);
  expect(await reused(dir, '2')).toEqual([2, 0, 2]);
  const rows = async () => {
    const texts = [];
    for (const format of ['jsonl', 'csv', 'tsv']) texts.push((await duress(dir, `report --format ${format}`)).stdout);
    return texts;
  };
  const before = await rows();
  expect(before[0]).toContain('"outcome":"error"');
  expect((await duress(dir, 'score --run --json')).json.usage.roles).toEqual({});
  expect(await rows()).toEqual(before);
});

test.each([
  ['the pack', () => ({ 'a.md': 'Say alpha!' }), '1', [0, 0, 2]],
  ['a scenario', () => ({ 'scenarios/all.yaml': [task('first', 'alpha'), task('second', 'gamma')] }), '1', [1, 0, 1]],
  [
    'the model',
    (c) => ({ 'duress.yaml': { ...c, agent: { ...c.agent, model: { ...c.agent.model, temperature: 0 } } } }),
    '1',
    [0, 0, 0],
  ],
  ['the seed', () => ({}), '1 --seed 2', [0, 0, 0]],
])('a change to %s ends the reuse of what it touches', async (_, change, flags, expected) => {
  const { dir, config } = await packProject();
  await reused(dir);
  commit(dir, change(config));
  expect(await reused(dir, flags)).toEqual(expected);
});

test("a scorer's neighbours are part of the key, and a scorer that cannot be followed is never reused", async () => {
  const scored = (name, run) => task(name, '', { checks: [{ run }] });
  const scenarios = [scored('named', 'sh "$DURESS_PROJECT/s t/check.sh"'), scored('opaque', 'cd $DURESS_PROJECT')];
  const { dir } = await packProject({
    files: { 'scenarios/all.yaml': scenarios, 's t/check.sh': 'true', 's t/lib.sh': '' },
  });
  await reused(dir, '1 --unconfined');
  expect(await reused(dir, '1 --unconfined')).toEqual([1, 0, 1]);
  commit(dir, { 's t/lib.sh': 'changed' });
  expect(await reused(dir, '1 --unconfined')).toEqual([0, 0, 0]);
}, 30_000);

test('an old trial is played again, however lately it was reused', async () => {
  const { dir } = await packProject();
  const { run } = (await duress(dir, `${COMMAND} 1`)).json;
  const created_at = new Date(Date.now() - 8 * 86_400_000).toISOString();
  await withStore({ dir }, (db) => db.updateTable('runs').set({ created_at }).where('id', '=', run).execute());
  expect(await reused(dir, '1 --max-age 9')).toEqual([2, 0, 2]);
  expect(await reused(dir)).toEqual([0, 0, 0]);
});

test('an error is played again', async () => {
  const { dir } = await packProject({
    script: (request) => (request.index === 0 ? { status: 400 } : obedient(request)),
  });
  await reused(dir);
  expect(await reused(dir)).toEqual([1, 0, 2]);
});
