import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { confine, runConfined } from '../../src/agents/sandbox/confinement.ts';
import { homeVariables } from '../../src/agents/sandbox/host.ts';
import { allows, hostsOf, requireLimit } from '../../src/agents/sandbox/network.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';
import { scriptedModel } from '../support/scripted-model.ts';

async function site() {
  const own = { hits: 0 };
  const server = createServer((_, response) => response.end(String(++own.hits)));
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close());
  return Object.assign(own, { host: `127.0.0.1:${server.address().port}` });
}

/** Asks each host directly, through the proxy and through its tunnel. */
const VISIT = `
const status = (request) => new Promise((done) => request.on('response', (r) => done(r.statusCode))
  .on('connect', (r) => done(r.statusCode)).on('error', () => done(0)).end());
(async () => { for (const host of process.argv.slice(1)) console.log([
  await status(http.request('http://' + host)),
  await status(http.request(process.env.HTTP_PROXY, { path: 'http://' + host })),
  await status(http.request(process.env.HTTPS_PROXY, { method: 'CONNECT', path: host })),
].join()); process.exit(7); })()`;

describe.runIf(process.platform === 'linux')('agent.network', { ...needs('bubblewrap'), timeout: 60_000 }, () => {
  test('lets a command reach the hosts that it lists, and no other', async () => {
    const [listed, other] = [await site(), await site()];
    const access = { readable: [], hidden: [], writable: [], hosts: [listed.host] };
    const run = { env: { PATH: process.env.PATH }, signal: new AbortController().signal, timeout: 50 };
    const result = await runConfined([process.execPath, '-e', VISIT, listed.host, other.host], '/', access, run);
    expect(result).toMatchObject({ code: 7, stdout: '200,200,200\n0,403,403\n' });
    expect(other.hits).toBe(0);
  });

  test('with none, setup reaches a server, and neither the agent nor a check does', async () => {
    const server = await site();
    const visit = `node -e "http.get('http://${server.host}', () => process.exit()).on('error', () => {})"`;
    const model = await scriptedModel(({ body, index }) =>
      index === 0
        ? { calls: [{ tool: body.tools[0].function.name, args: { command: `${visit}; echo tried` } }] }
        : 'Done.',
    );
    const dir = folder({
      'duress.yaml': { agent: { model: model.spec(), workspace_tools: ['run'], network: 'none' } },
      'scenarios/a.json': { name: 'a', task_prompt: 'Go.', setup: visit, checks: [{ run: visit }] },
    });
    const { code, stdout } = await duress(dir, 'test --reps 1');
    expect(code, stdout).toBe(0);
    expect(model.requests[1].last.content).toContain('tried');
    expect(server.hits).toBe(1);
    for (const command of ['test', 'score --run latest']) {
      expect(await duress(dir, `${command} --unconfined`)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('cannot be enforced'),
      });
    }
  });
});

test.each([
  ['example.com:443', true],
  ['A.b.example.org:80', true],
  ['example.com:22', false],
  ['a.example.com:443', false],
  ['notexample.org:443', false],
  ['example.net/.example.org:443', false],
])('example.com and *.example.org allow %s: %s', (target, allowed) => {
  expect(allows(['example.com', '*.example.org'], target)).toBe(allowed);
});

test('a CLI may always reach its model', () => {
  expect(hostsOf({ type: 'codex', network: 'none', model: { base_url: 'https://example.com/v1' } })).toEqual([
    'example.com:443',
  ]);
});

test('a limit that cannot be enforced is refused', async () => {
  expect(() => requireLimit({ network: 'none' }, false, 'darwin')).toThrow('only on Linux');
  const dir = folder({ 'duress.yaml': { agent: { type: 'command', command: 'true', network: 'none' } } });
  expect((await duress(dir, 'validate')).stderr).toContain('cannot be enforced');
});

test('on macOS the hidden folders above the workspace can be listed, and nothing in them read', () => {
  const home = folder({ 'trial/work/a': '' });
  const work = join(home, 'trial/work');
  const profile = confine(['ls'], work, { readable: [], hidden: [home], writable: [work] }, 'darwin')[2];
  expect(profile.split('\n').slice(-2).sort()).toEqual(
    [home, join(home, 'trial')].map((own) => `(allow file-read-data (literal "${own}"))`),
  );
});

test("on Windows a program's profile is the trial's own", () => {
  expect(homeVariables('h', 't', 'win32')).toMatchObject({ USERPROFILE: 'h', TEMP: 't' });
});
