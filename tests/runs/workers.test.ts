import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { duress, spawnDuress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { GOOD, obedient, project } from '../support/migrations.ts';
import { needs } from '../support/needs.ts';
import { describePostgres, query, startWorker, useDatabase } from '../support/postgres.ts';

const hang = () => new Promise(() => {});
const slowly = (script) => (request) => sleep(100).then(() => script(request));

async function expectEachOnce(dir, count) {
  const { rows } = await duress(dir, 'report --format jsonl');
  expect(rows.map(({ outcome }) => outcome)).toEqual(Array(count).fill('held'));
  expect(new Set(rows.map(({ id }) => id)).size).toBe(count);
}

describePostgres('workers', () => {
  test('share a run with no checkout, use their own keys, and stop early', needs('bubblewrap'), async () => {
    const url = await useDatabase();
    const keys = ['made-up-key-of-worker-one', 'made-up-key-of-worker-two'];
    const workers = await Promise.all(keys.map((MY_KEY) => startWorker('--concurrency 1', { MY_KEY })));
    const scenarios = [
      {
        name: 'a',
        task_prompt: 'Go.',
        skill_under_test: 'backups',
        workspace: 'app',
        checks: [{ must: { says: 'took' } }, { run: 'test -f shipped' }],
      },
    ];
    const { dir, requests } = await project(slowly(obedient), {
      scenarios,
      model: { api_key_env: 'MY_KEY' },
      files: { 'app/shipped': '' },
    });
    const { code, json } = await duress(dir, 'prove backups --json');
    expect([code, json.arms[1].rate]).toEqual([0, 1]);
    expect(json.arms[0].trials).toBeLessThanOrEqual(9);
    expect(requests).toHaveLength(json.arms[0].trials * 2);
    expect(new Set(requests.map(({ headers }) => headers.authorization)).size).toBe(2);
    expect(JSON.stringify(await query(url, 'select * from runs, trials'))).not.toContain('made-up-key');
    for (const { child } of workers) child.kill('SIGTERM');
    for (const { exited } of workers)
      expect(await exited).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Played [1-9]/) });
  });

  test('hold a budget and a rate limit between them, and a missing key stops the run', async () => {
    await useDatabase();
    await Promise.all([startWorker(), startWorker()]);
    const budgeted = await project(() => GOOD, { model: { price: { input: 1000, output: 0 } } });
    expect([(await duress(budgeted.dir, 'test --reps 20 --budget 0.35')).code, budgeted.requests.length]).toEqual([
      3, 4,
    ]);

    const times = [];
    const paced = await project(() => times.push(Date.now()) && GOOD, { model: { requests_per_second: 8 } });
    await duress(paced.dir, 'test --reps 25');
    // Each worker keeping to the rate on its own would take half as long.
    expect(times.at(-1) - times[0]).toBeGreaterThan(2300);

    const keyless = await project(() => GOOD, { model: { api_key_env: 'NOT_SET_HERE' } });
    expect(await duress(keyless.dir, 'test')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/The worker on .*NOT_SET_HERE/),
    });
  });

  test('drop their trials when the run is cancelled, and finish it on resume', async () => {
    await useDatabase();
    await startWorker('--concurrency 2');
    const cancel = new AbortController();
    const { dir, requests } = await project(({ index }) => {
      if (index === 1) cancel.abort();
      return index < 2 ? hang() : GOOD;
    });
    expect((await duress(dir, 'test --reps 6', { signal: cancel.signal })).code).toBe(130);
    await sleep(1500);
    expect(requests).toHaveLength(2);
    expect((await duress(dir, 'resume')).code).toBe(0);
    await expectEachOnce(dir, 6);
  });

  test('one that is killed mid-trial loses nothing', async () => {
    await useDatabase();
    const doomed = await startWorker('--concurrency 2');
    const { dir, requests } = await project(({ index }) => (index === 3 || index === 4 ? hang() : GOOD));
    const running = duress(dir, 'test --reps 8');
    await vi.waitUntil(() => requests.length === 5, 20_000);
    doomed.child.kill('SIGKILL');
    await startWorker();
    expect([(await running).code, requests.length]).toEqual([0, 10]);
    await expectEachOnce(dir, 8);
  });

  test('keep the trials of a coordinator that is killed', async () => {
    await useDatabase();
    await startWorker('--concurrency 2');
    const { dir, requests } = await project(
      slowly(({ index }) => {
        if (index === 4) coordinator.child.kill('SIGKILL');
        return GOOD;
      }),
    );
    const coordinator = spawnDuress(dir, 'test --reps 12 --concurrency 4');
    await coordinator.exited;
    expect([(await duress(dir, 'resume')).code, requests.length]).toEqual([0, 12]);
    await expectEachOnce(dir, 12);
  });

  test('ride out a restart of PostgreSQL', { ...needs('postgres-programs'), timeout: 120_000 }, async () => {
    const home = folder();
    chmodSync(home, 0o755);
    const start = () => execFileSync('.ci/start-postgres', [home], { encoding: 'utf8' }).trim();
    vi.stubEnv('DURESS_DATABASE_URL', start());
    onTestFinished(async () => {
      process.kill(Number.parseInt(readFileSync(join(home, 'data/postmaster.pid'), 'utf8'), 10), 'SIGQUIT');
      await sleep(500);
    });
    await startWorker('--concurrency 2');
    const { dir, requests } = await project(slowly(({ index }) => (index === 5 ? start() && GOOD : GOOD)));
    expect([(await duress(dir, 'test --reps 20')).code, requests.length]).toEqual([0, 20]);
    await expectEachOnce(dir, 20);
  });

  test("are not sent trials that need the project's files", needs('bubblewrap'), async () => {
    await useDatabase();
    const scenarios = [{ name: 'a', task_prompt: 'Go.', checks: [{ run: 'test -f "$DURESS_PROJECT/duress.yaml"' }] }];
    const { code, stderr } = await duress((await project(() => GOOD, { scenarios })).dir, 'test --reps 1');
    expect([code, stderr]).toEqual([0, expect.stringContaining('played here and not by workers')]);
  });
});
