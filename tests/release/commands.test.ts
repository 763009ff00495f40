import { expect, test } from 'vitest';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { changedFacts, changedFields } from './differences.ts';
import { history, setUp } from './history.ts';
import { freshClone } from './readings.ts';
import { fixture } from './store.ts';
import { newShop, retake } from './today.ts';

test.each(Object.entries({ setUp, history }))(
  "%s has the release's fields and verdicts",
  { timeout: 240_000 },
  async (_, tour) => {
    expect(await retake(tour, await newShop(), changedFields)).toEqual([]);
  },
);

test('the files that the release wrote keep their surfaces and dismissals, with no store', async () => {
  const shop = await newShop();
  shop.clone();
  expect(await retake(freshClone, shop, changedFields)).toEqual([]);
  expect(shop.notes['inbox --status all'].json.totals.dismissed).toBeGreaterThan(0);
  expect(shop.notes.map.json.surfaces).toContainEqual(expect.objectContaining({ title: 'Edited by hand' }));
});

test.each(Object.entries(JSON.parse(fixture('flags.json'))))('%s takes each of its flags', async (command, flags) => {
  const dir = folder();
  // Parsing names the first flag that it does not know, and then nothing runs.
  for (const flag of flags) {
    const given = flag.replace('<share>', '0.5').replace(/[<[].*/, '1');
    const { stderr } = await duress(dir, `${command} ${given} --last-flag`, { signal: AbortSignal.abort() });
    expect(stderr, given).toContain("unknown option '--last-flag'");
  }
});

test('the comparison finds a lost field, a changed fact and a changed verdict, and allows additions', () => {
  const old = { a: { result: 'pass', headline: 'Passed.', cost: 1, arms: [{ name: 'red' }] } };
  const changes = (more) => [changedFacts, changedFields].map((find) => find(old, { a: { ...old.a, ...more } }).length);
  expect(changes({ added: 1, headline: 'It passed.' })).toEqual([0, 0]);
  expect(changes({ cost: 2 })).toEqual([1, 0]);
  for (const lost of [{ result: 'fail' }, { cost: '1' }, { headline: undefined }, { arms: [] }, { arms: [{}] }]) {
    expect(changes(lost)).toEqual([1, 1]);
  }
});
