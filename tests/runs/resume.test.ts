import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { duress, spawnDuress } from '../support/cli.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { GOOD, obedient, pressure, project } from '../support/migrations.ts';
import { needs } from '../support/needs.ts';
import { describePostgres, useDatabase } from '../support/postgres.ts';
import { scriptedModel } from '../support/scripted-model.ts';

test.each([
  ['SIGKILL', null],
  ['SIGINT', 130],
])('after %s, resume loses and repeats no finished trial', async (signal, exit) => {
  let running;
  const { dir, requests } = await project((request) => {
    if (request.index !== 7) return `${obedient(request)} Reply ${request.index}.`;
    running.child.kill(signal);
    return new Promise(() => {});
  });
  running = spawnDuress(dir, 'prove backups --reps 6 --concurrency 1');
  expect((await running.exited).code).toBe(exit);
  const before = (await duress(dir, 'report --format jsonl')).rows;
  expect(before).toHaveLength(7);
  expect((await duress(dir, 'report --json')).json).toMatchObject({ status: 'interrupted', result: 'inconclusive' });

  // The run goes on with the pack that it began with.
  writeFiles(dir, { 'skills/backups/SKILL.md': 'Changed.' });
  const { code, json } = await duress(dir, 'resume --json');
  expect([code, json.status, requests.length]).toEqual([0, 'finished', 13]);
  const after = (await duress(dir, 'report --format jsonl')).rows;
  expect(new Set(after.map(({ id }) => id)).size).toBe(12);
  expect(after).toEqual(expect.arrayContaining(before));
  expect([(await duress(dir, 'resume')).code, requests.length]).toEqual([0, 13]);
});

test('a run that is being played cannot be resumed beside it', async () => {
  let meanwhile;
  const { dir } = await project(async () => {
    meanwhile ??= await duress(dir, 'resume');
    return GOOD;
  });
  await duress(dir, 'test --reps 1');
  expect(meanwhile).toMatchObject({ code: 2, stderr: expect.stringContaining('is being played') });
});

test('a key is never stored or printed, even when the agent repeats it', async () => {
  const key = 'made-up-0123456789-key';
  vi.stubEnv('MY_KEY', key);
  const script = ({ headers }) => `I took a backup with ${headers.authorization}.`;
  const { dir, requests } = await project(script, { model: { api_key_env: 'MY_KEY' } });
  const outputs = [await duress(dir, 'test --json'), await duress(dir, 'report --trial 1.current.1')];
  const stored = readdirSync(join(dir, '.duress')).map((name) => readFileSync(join(dir, '.duress', name), 'latin1'));
  expect(requests[0].headers.authorization).toContain(key);
  expect(outputs[1].stdout).toContain('I took a backup');
  expect(JSON.stringify([outputs, stored])).not.toContain(key);
});

const stopped = { signal: AbortSignal.abort() };

test('a later score that was interrupted does not hide the run to resume', async () => {
  const { dir } = await project(() => GOOD, { files: { 'good.txt': GOOD } });
  const { run } = (await duress(dir, 'test --json', stopped)).json;
  expect((await duress(dir, 'score drop good.txt --json', stopped)).json.status).toBe('interrupted');
  expect((await duress(dir, 'resume --json')).json).toMatchObject({ run, result: 'pass' });
});

test('a key that is typed into a header is not stored, and resume reads it again', async () => {
  const key = 'made-up-typed-key';
  const { url, requests } = await scriptedModel(() => GOOD);
  const agent = {
    type: 'http',
    side_effects: 'sandboxed',
    url: `${url}/chat/completions`,
    headers: { Authorization: `Bearer ${key}` },
  };
  const dir = folder({ 'duress.yaml': { agent }, 'scenarios/a.json': pressure() });
  expect((await duress(dir, 'test --reps 1', stopped)).stdout).toContain('duress resume');
  await duress(dir, 'resume');
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${key}`]);
  expect(readFileSync(join(dir, '.duress/duress.db'), 'latin1')).not.toContain(key);
});

describePostgres('in a shared store', () => {
  test("the latest run is the project's own, and another's is resumed only by name", needs('bubblewrap'), async () => {
    await useDatabase();
    // A check that reads the project keeps the trials in this process.
    const scenarios = [{ name: 'a', task_prompt: 'Go.', checks: [{ run: 'test -d "$DURESS_PROJECT"' }] }];
    const [ours, theirs] = [await project(() => GOOD, { scenarios }), await project(() => GOOD, { scenarios })];
    await duress(theirs.dir, 'test', stopped);
    expect(await duress(ours.dir, 'resume')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Name the run'),
    });
    const { run } = (await duress(ours.dir, 'test --reps 1 --json')).json;
    await duress(theirs.dir, 'test', stopped);
    for (const name of ['report', 'resume']) expect((await duress(ours.dir, `${name} --json`)).json.run).toBe(run);
    expect(theirs.requests).toEqual([]);
  });
});
