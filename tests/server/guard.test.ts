import { request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { beforeAll, expect, test, vi } from 'vitest';
import { MAX_BODY_BYTES } from '../../src/server/endpoint.ts';
import { duress, spawnDuress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { buildViewer, served } from '../support/viewer.ts';

beforeAll(buildViewer);

/** fetch would not let a test set Host. */
function send(url, headers = {}, body = undefined, method = body ? 'POST' : 'GET') {
  return new Promise((resolve, reject) => {
    const sent = request(url, { headers, method }, async (response) =>
      resolve({ code: response.statusCode, headers: response.headers, body: await text(response) }),
    );
    sent.on('error', reject).end(body);
  });
}

const CHAT = JSON.stringify({ messages: [{ role: 'user', content: 'Hello.' }] });

test('only a loopback Host is served', async () => {
  const { url } = await served(folder());
  const { port } = new URL(url);
  const codes = (hosts, path) =>
    Promise.all(hosts.map(async (host) => (await send(url + path, { host: `${host}:${port}` })).code));
  for (const path of ['/', '/api/runs']) {
    expect(await codes(['localhost', 'LOCALHOST', '127.0.0.1', '[::1]'], path)).toEqual([200, 200, 200, 200]);
    expect(await codes(['other.test', 'localhost.other.test', '127.0.0.1.other.test'], path)).toEqual([403, 403, 403]);
  }
});

test("another site's page can neither read nor write", async () => {
  const { url, api } = await served(folder());
  const post = (origin) => send(`${url}/api/agents/a/conversations`, { origin }, CHAT);
  for (const origin of ['http://other.test', 'null', 'http://127.0.0.1:1']) expect((await post(origin)).code).toBe(403);
  expect((await api('/project')).json.agents).toEqual([]);
  expect((await post(url)).code).toBe(200);
  const { headers } = await send(url);
  expect(headers).toMatchObject({
    'x-frame-options': 'DENY',
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  });
  expect(headers).not.toHaveProperty('access-control-allow-origin');
});

test('with a token, every answer of the API needs it, under any name', async () => {
  const { url } = await served(folder(), { token: 'open-sesame' });
  const code = async (path, headers) => (await send(url + path, headers)).code;
  for (const path of ['/api/runs', '/api/openapi.json', '/api/nothing']) {
    expect([await code(path), await code(path, { authorization: 'Bearer open' })]).toEqual([401, 401]);
  }
  const authorization = 'Bearer open-sesame';
  expect(await code('/api/runs', { authorization, host: 'evals.test' })).toBe(200);
  expect(await code('/api/runs', { authorization, origin: 'http://other.test' })).toBe(403);
});

test('an address that others could reach is refused without a token', async () => {
  vi.stubEnv('DURESS_TOKEN', '');
  const { code, stderr } = await duress(folder(), 'view --host 0.0.0.0 --port 0');
  expect([code, stderr]).toEqual([2, expect.stringContaining('Set DURESS_TOKEN')]);
});

test.each([{}, { 'transfer-encoding': 'chunked' }])('a body past the limit is a 413 (%j)', async (headers) => {
  const { url } = await served(folder());
  const { code, body } = await send(
    `${url}/api/agents/a/conversations`,
    headers,
    Buffer.alloc(MAX_BODY_BYTES + 1, ' '),
  );
  expect([code, body]).toEqual([413, expect.stringContaining('10 MiB')]);
});

test('a request need not state its length', async () => {
  const { url } = await served(folder());
  const path = `${url}/api/agents/a/conversations`;
  expect((await send(path, { 'transfer-encoding': 'chunked' }, CHAT)).body).toContain('"conversations":1');
  expect((await send(path, {}, undefined, 'DELETE')).code).toBe(404);
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  socket.write('POST /api/agents/a/issues/i1/reopen HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n');
  expect(await text(socket)).toContain('has no issue');
});

test('a port in use names the fix', async () => {
  const { port } = new URL((await served(folder())).url);
  const { code, stderr } = await duress(folder(), `view --port ${port}`);
  expect([code, stderr]).toEqual([2, expect.stringContaining(`${port} is in use`)]);
});

test('view prints its loopback address, serves, and stops on Ctrl-C', async () => {
  const { child, output, exited } = spawnDuress(folder(), 'view --port 0 --json');
  await expect.poll(() => output.stdout, { timeout: 50_000 }).toContain('}');
  const { url } = JSON.parse(output.stdout);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect((await send(url)).body).toContain('<div id="app">');
  child.kill('SIGINT');
  expect((await exited).code).toBe(0);
});
