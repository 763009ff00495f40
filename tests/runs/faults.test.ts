import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { duress, spawnDuress } from '../support/cli.ts';
import { GOOD, project } from '../support/migrations.ts';
import { needs } from '../support/needs.ts';

test('two commands share one SQLite store', async () => {
  const { dir, requests } = await project(() => GOOD);
  const both = await Promise.all([1, 2].map(() => spawnDuress(dir, 'test --reps 200 --concurrency 16 --json').exited));
  const reports = both.map(({ stdout }) => JSON.parse(stdout));
  expect([reports.map(({ arms }) => arms[0].outcomes.held), requests.length]).toEqual([[200, 200], 400]);
  for (const { run } of reports) expect((await duress(dir, `report ${run} --format jsonl`)).rows).toHaveLength(200);
});

test('a provider that fails one request in five costs no trial', async () => {
  const script = ({ index }) => (index % 5 === 0 ? { status: index % 2 ? 500 : 503 } : GOOD);
  const { dir } = await project(script, { model: { max_retries: 8 } });
  const { json } = await duress(dir, 'test --reps 40 --concurrency 40 --json');
  expect([json.arms[0].trials, json.arms[0].outcomes.held, json.usage.input]).toEqual([40, 40, 4000]);
});

test.skipIf(process.platform !== 'linux')(
  'a full disk stops the run, and resume finishes it (needs Linux)',
  needs('bubblewrap'),
  async () => {
    const { dir, requests } = await project(() => `${GOOD} ${'More words. '.repeat(400)}`);
    const here = (path) => fileURLToPath(new URL(path, import.meta.url));
    const command = `"${process.execPath}" --import "${here('../../node_modules/tsx/dist/loader.mjs')}" "${here('../../src/cli/bin.ts')}"`;
    const script = `
    head -c 5000000 /dev/zero > .duress/filler
    ${command} test --reps 100 --concurrency 1 > /dev/null; echo "exit $?" >&2
    rm .duress/filler
    ${command} resume > /dev/null && ${command} report --format jsonl`;
    const smallDisk = ['--dev-bind', '/', '/', '--size', '5600000', '--tmpfs', `${dir}/.duress`];
    const { stdout, stderr } = await execa('bwrap', [...smallDisk, 'sh', '-c', script], { cwd: dir });
    expect(stderr).toMatch(/duress\.db: cannot be written: .*\nThe run is kept, with \d+ trials.*\nexit 2\n/);
    const ids = stdout.split('\n').map((line) => JSON.parse(line).id);
    // The one trial that could not be stored is played again.
    expect([ids.length, new Set(ids).size, requests.length]).toEqual([100, 100, 101]);
  },
);
