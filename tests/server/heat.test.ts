import { beforeAll, expect, test } from 'vitest';
import { duress } from '../support/cli.ts';
import { shop as logged, refund } from '../support/production-shop.ts';
import { packProject } from '../support/repository.ts';
import { IDS, refunds, shop } from '../support/stress-shop.ts';
import { buildViewer, served } from '../support/viewer.ts';

beforeAll(buildViewer);

async function sectionOf(dir) {
  const { json } = await (await served(dir)).api('/agents/shop/instructions');
  return json.documents[0].sections[0];
}

test('a section shows the production conversations that reached it', async () => {
  const { dir } = await logged([refund(1, 500), refund(2, 5), refund(3, 5)]);
  await duress(dir, 'import log.jsonl');
  await duress(dir, 'evidence');
  expect((await sectionOf(dir)).production).toEqual({ seen: 3, failed: 1 });
});

test('a dismissed fault breaks no section, nor does its replay', async () => {
  const { dir } = await shop({ agent: refunds });
  await duress(dir, `stress --count 1 --focus ${IDS[0]}`);
  const { tests, issues } = await sectionOf(dir);
  expect(tests).toMatchObject([{ broke: true }]);
  await duress(dir, 'replay 1 --reps 1');
  await duress(dir, `inbox dismiss ${issues[0].id} --reason Known.`);
  expect(await sectionOf(dir)).toMatchObject({ tests: [], issues: [] });
});

test('an arm with a skill taken out does not stand for the agent', async () => {
  const { dir } = await packProject();
  await duress(dir, 'compare --without beta --reps 2');
  const { items } = (await (await served(dir)).api('/trends')).json;
  expect(items.map(({ points }) => points)).toMatchObject(Array(2).fill([{ arm: 'M', rate: 1 }]));
});
