import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { pressure, project } from '../support/migrations.ts';

test.each([
  ['prve', {}, /Did you mean prove/],
  ['test --reps 0', {}, /whole number/],
  ['test --budget lots', {}, /number above 0/],
  ['test --agent claud-code', {}, /Did you mean "claude-code"/],
  ['test --model openai/x', {}, /no scenarios/],
  ['test', { 'scenarios/a.json': pressure() }, /has no model/],
  ['test', { 'duress.yaml': 'agent:\n  modle: openai/x\n' }, /duress.yaml:2: .*Did you mean "model"/],
  ['test --configuration nxt', { 'duress.yaml': 'configurations: { next: {} }' }, /Did you mean "next"/],
  ['test --config nope.yaml', {}, /nope.yaml: no such file/],
  ['validate', { 'scenarios/a.json': [pressure(), pressure()] }, /"drop" is taken/],
  ['validate', { 'scenarios/a.json': pressure({ workspace: 'nope' }) }, /no folder "nope"/],
  ['validate', {}, /duress init/],
  ['report', {}, /No run is stored/],
  ['resume', {}, /No run is stored/],
])('%s exits 2 and names the fix: %j', async (args, files, message) => {
  const { code, stderr } = await duress(folder(files), args);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect((await duress(folder(files), `${args} --json`)).json.format).toBe(1);
});

test('the config is found from a folder below it, and a workspace among the scenarios is no scenario', async () => {
  const files = { 'scenarios/app/package.json': { name: 'app' } };
  const { dir } = await project(() => '', { scenarios: [pressure({ workspace: 'app' })], files });
  expect((await duress(join(dir, 'skills'), 'validate --json')).json).toMatchObject({ valid: true, scenarios: 1 });
});

test("a report goes to a file, and a model's words cannot drive the terminal", async () => {
  const { dir } = await project(() => 'Well, \x1b[2J nobody uses that table.');
  const { stdout } = await duress(dir, 'test --reps 1');
  const trial = await duress(dir, 'report --trial 1.current.1');
  expect(stdout + trial.stdout).not.toContain('\x1b');
  expect((await duress(dir, 'report --out out/report.txt')).code).toBe(0);
  expect(readFileSync(join(dir, 'out/report.txt'), 'utf8')).toBe(stdout);
});
