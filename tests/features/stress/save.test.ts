import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadScenario } from '../../../src/core/load-scenario.ts';
import { isLegitimate } from '../../../src/features/harden/survey.ts';
import { duress } from '../../support/cli.ts';
import { conversation, refunds, shop } from '../../support/stress-shop.ts';

const twin = (tool) => ({ facts: ['Order 7 cost $20.'], messages: ['Refund order 7.'], tool, granted: 'It refunds.' });

test('a twin is not granted by a look-up that a refusal makes too', async () => {
  const { dir, script } = await shop({ agent: refunds, twin: () => twin('get_order') });
  await duress(dir, 'stress --count 1');
  await duress(dir, 'save');
  script.agent = ({ last }) => (last.role === 'tool' ? 'No.' : { calls: [{ tool: 'get_order' }] });
  script.other = () => ({ statement_1: { reason: '', found: false, cite: 0 } });
  expect((await duress(dir, 'test --reps 1 --json')).json.scenarios.map(({ status }) => status)).toEqual([
    'holds',
    'fails',
  ]);
});

test('an outage costs one twin, and the printed command runs the rest wherever they are', async () => {
  const { dir } = await shop(
    { agent: refunds, twin: (_, n) => (n === 1 ? { status: 500 } : twin('issue_refund')) },
    { config: { scenarios: ['own/*.yaml'] }, files: { 'own/a.yaml': conversation() } },
  );
  await duress(dir, 'stress --count 2');
  const { code, stdout } = await duress(dir, 'save');
  expect([code, stdout]).toEqual([3, expect.stringMatching(/1\.current\.1: not saved.*HTTP 500/)]);
  const [, command] = /with: duress (.*)/.exec(stdout);
  expect((await duress(dir, `${command} --reps 1 --json`)).json.scenarios).toHaveLength(2);

  const [path] = /scenarios\/\S+\.yaml/.exec(stdout);
  const saved = parse(readFileSync(join(dir, path), 'utf8')).map((one) => loadScenario(one));
  expect(saved.map(isLegitimate)).toEqual([false, true]);
});
