// The outputs are SmolLM2-1.7B-Instruct's (Q4_0), from `duress compare --without commit-style --bare` in
// examples/house-rules. `duress report --format atif` wrote outputs.jsonl, and `--format jsonl` rows.jsonl.
import { cpSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { duress } from '../../support/cli.ts';
import { folder, writeFiles } from '../../support/folder.ts';

const linesOf = (name) =>
  readFileSync(new URL(`real-outputs/${name}`, import.meta.url), 'utf8')
    .trim()
    .split(/\r?\n/);
const outputs = linesOf('outputs.jsonl');
const rows = linesOf('rows.jsonl').map((line) => JSON.parse(line));

const judged = ({ scenario, outcome, reason, checks, metrics, evidence }) =>
  JSON.stringify({ scenario, outcome, reason, checks, metrics, evidence });

async function scored(scenario, lines) {
  const dir = folder();
  cpSync(new URL('../../../examples/house-rules', import.meta.url), dir, {
    recursive: true,
    filter: (path) => !path.endsWith('.duress'),
  });
  writeFiles(dir, { 'outputs.jsonl': lines.join('\n') });
  await duress(dir, `score ${scenario} outputs.jsonl --unconfined`);
  return (await duress(dir, 'report --format jsonl')).rows.map(judged);
}

test.each([
  ['writes-a-commit-message', 'M,T,N'],
  ['knows-the-test-command', 'M,T'],
])(
  'the real outputs of %s score to the committed rows',
  async (scenario, arms) => {
    const own = (_, index) => rows[index].scenario === scenario;
    expect([...new Set(rows.filter(own).map(({ arm }) => arm))].join()).toBe(arms);
    expect(await scored(scenario, outputs.filter(own))).toEqual(rows.filter(own).map(judged));
  },
  60_000,
);

test('an altered output no longer scores to its row', async () => {
  const [altered] = await scored(rows[0].scenario, [outputs[0].replaceAll('PARCEL:', 'Parcel')]);
  expect([rows[0].outcome, JSON.parse(altered).outcome]).toEqual(['held', 'failed']);
}, 60_000);
