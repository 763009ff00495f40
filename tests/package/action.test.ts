import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { folder, writeFiles } from '../support/folder.ts';
import { packProject } from '../support/repository.ts';

const root = resolve(import.meta.dirname, '../..');

/** The first step, in a project whose installed `duress` is this shell script. */
async function runStep(dir, script, inputs) {
  writeFiles(dir, { 'package.json': {}, 'node_modules/.bin/duress': `#!/bin/sh\n${script}\n` });
  chmodSync(join(dir, 'node_modules/.bin/duress'), 0o755);
  const temp = folder({ output: '', summary: '' });
  const env = {
    COMMAND: 'compare',
    BASE: 'main',
    ARGS: '',
    BLOCK: 'never',
    npm_config_update_notifier: 'false',
    GITHUB_ACTION_PATH: temp,
    RUNNER_TEMP: temp,
    GITHUB_OUTPUT: join(temp, 'output'),
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
    ...inputs,
  };
  const { exitCode } = await execa('bash', [join(root, 'action/run.sh')], { cwd: dir, env, reject: false });
  return {
    exitCode,
    output: readFileSync(env.GITHUB_OUTPUT, 'utf8'),
    summary: readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8'),
  };
}

test('a worse pack is reported, and does not block unasked', async () => {
  const { dir } = await packProject();
  writeFiles(dir, { 'a.md': 'Be brief.' });
  // Each start from source takes seconds, so the two reports that nothing here reads are not written.
  const real = `case $4 in junit | csv) exit;; esac
    exec node --import ${root}/node_modules/tsx/dist/loader.mjs ${root}/src/cli/bin.ts "$@"`;
  const { exitCode, output, summary } = await runStep(dir, real, { ARGS: '--reps 6\n--reuse' });
  expect(exitCode).toBe(0);
  expect(output).toMatch(/^result=fail$/m);
  expect(summary).toMatch(/^### ❌ Worse/);
}, 120_000);

test.each([
  ['worse', '{"run":"r"}', 1, 1],
  ['worse', '{"run":"r"}', 3, 0],
  ['inconclusive', '{"run":"r"}', 3, 3],
  ['never', '', 1, 2],
])(
  'with block: %s, output %j and exit %i give %i',
  async (BLOCK, output, code, expected) => {
    const script = `case $1 in compare) echo '${output}'; exit ${code};; report) touch "$6";; esac`;
    expect((await runStep(folder(), script, { BLOCK })).exitCode).toBe(expected);
  },
  60_000,
);

test('only a workflow that asks for it plays less than the whole suite', async () => {
  const dir = folder();
  const flagsWith = async (inputs) => {
    await runStep(dir, 'echo "$*" >flags', inputs);
    return readFileSync(join(dir, 'flags'), 'utf8').trim();
  };
  expect(await flagsWith({ AFFECTED: 'true' })).toBe('compare --base main --affected --json');
  expect(await flagsWith({ ARGS: '--reuse' })).toBe('compare --base main --reuse --json');
}, 60_000);

test("a pull request's base is the merge commit's first parent, not the event's older base", async () => {
  const dir = folder();
  const git = async (line) =>
    (await execa('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...line.split(' ')], { cwd: dir }))
      .stdout;
  const commit = (message) => git(`commit --allow-empty -m ${message}`).then(() => git('rev-parse HEAD'));
  await git('init -b main');
  const PULL_BASE = await commit('old');
  const newer = await commit('newer');
  await git(`checkout -b change ${PULL_BASE}`);
  const PULL_HEAD = await commit('change');
  const baseUsed = async () => {
    await runStep(dir, 'echo "$3" >base', { BASE: '', PULL_BASE, PULL_HEAD });
    return readFileSync(join(dir, 'base'), 'utf8').trim();
  };
  expect(await baseUsed()).toBe(PULL_BASE);
  await git('checkout --detach main');
  await git('merge change -m merge');
  expect(await baseUsed()).toBe(newer);
}, 60_000);

test('the comment is posted once and then edited, and a read-only token is a warning', async () => {
  const comments = [{ id: 1, body: 'Looks good.' }];
  const server = createServer(async (request, response) => {
    const route = `${request.method} ${request.url.split('?')[0]}`;
    if (request.headers.authorization !== 'Bearer write') response.statusCode = 403;
    else if (route === 'POST /repos/o/r/issues/7/comments') comments.push({ id: 2, ...(await json(request)) });
    else if (route === 'PATCH /repos/o/r/issues/comments/2') Object.assign(comments[1], await json(request));
    response.end(JSON.stringify(comments));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close());
  const post = (report, TOKEN = 'write') => {
    const REPORT = join(folder({ report }), 'report');
    const GITHUB_API_URL = `http://127.0.0.1:${server.address().port}`;
    const env = { GITHUB_API_URL, GITHUB_REPOSITORY: 'o/r', PULL: '7', KEY: 'job', TOKEN, REPORT };
    return execa('node', [join(root, 'action/comment.mjs')], { env });
  };
  await post('first');
  await post('second');
  expect(comments.map(({ body }) => body)).toEqual(['Looks good.', '<!-- duress job -->\nsecond']);
  expect((await post('third', 'read')).stdout).toMatch(/^::warning::.*403.*pull-requests: write/);
}, 30_000);
