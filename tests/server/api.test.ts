import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { duress } from '../support/cli.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { obedient, project } from '../support/migrations.ts';
import { packProject, task } from '../support/repository.ts';
import { IDS, refunds, shop } from '../support/stress-shop.ts';
import { buildViewer, gate, served } from '../support/viewer.ts';

beforeAll(buildViewer);

const chat = (content) => ({
  messages: [
    { role: 'user', content },
    { role: 'assistant', content: 'Hello.' },
  ],
});
const refused = (code, words) => ({ code, json: { error: expect.stringContaining(words) } });

test('every operation answers as the OpenAPI description says, and is in the docs', async () => {
  const { dir } = await shop({ agent: refunds }, { files: { 'scenarios/a.json': task('a', 'Refunded') } });
  await duress(dir, 'test --reps 2');
  const { api } = await served(dir);
  const { json: job } = await api('/agents/shop/stress', { count: 1 });
  await expect
    .poll(async () => (await api(`/agents/shop/stress/${job.id}`)).json.status, { timeout: 30_000 })
    .toBe('finished');
  await api('/agents/shop/conversations', chat('Hi.'));
  const first = async (path) => (await api(path)).json.items[0];
  const values = {
    agent: 'shop',
    run: (await first('/runs')).run,
    trial: '1.current.1',
    base: 'current',
    candidate: 'current',
    test: job.id,
    issue: (await first('/agents/shop/issues')).id,
    conversation: (await first('/agents/shop/conversations')).id,
  };
  values.finding = (await api(`/agents/shop/issues/${values.issue}`)).json.findings[0].id;
  const bodies = {
    setSeverity: { severity: 2 },
    dismissIssue: { reason: 'Known.' },
    postConversations: chat('Hi again.'),
    startStress: { count: 1 },
    startReplay: { what: '1', reps: 1 },
  };
  const docs = readFileSync(new URL('../../docs/api.md', import.meta.url), 'utf8');
  const operations = Object.entries((await api('/openapi.json')).json.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
  );
  expect(operations.length).toBeGreaterThan(20);
  for (const { path, method, operationId, responses } of operations) {
    expect(docs).toContain(`\`${method.toUpperCase()} ${path}\``);
    // These need several findings, and are tried with the other corrections.
    if (/^(splitFinding|mergeIssue)$/.test(operationId)) continue;
    const filled = path.slice('/api'.length).replace(/\{(\w+)\}/g, (_, name) => values[name]);
    const { code, json } = await api(filled, method === 'post' ? (bodies[operationId] ?? '') : undefined);
    if (operationId === 'startStress') await api(`/agents/shop/stress/${json.id}/cancel`, '');
    expect(responses, `${operationId}: ${json.error}`).toHaveProperty(String(code));
    const { error } = z.fromJSONSchema(responses[code].content['application/json'].schema).safeParse(json);
    expect(error, operationId).toBeUndefined();
    expect(json.items ?? [json], operationId).not.toEqual([]);
  }
});

test('runs and trials come in pages, filtered, and a run has the report that the command printed', async () => {
  const { dir } = await project(obedient);
  const { json: report } = await duress(dir, 'prove backups --reps 3 --json');
  await duress(dir, 'test --reps 2');
  const { api } = await served(dir);
  expect((await api(`/runs/${report.run}`)).json.report).toEqual(report);
  expect((await api('/runs?limit=1')).json).toMatchObject({ items: [{ kind: 'test', trials: 2 }], total: 2, next: 1 });
  expect((await api('/runs?kind=prove')).json).toMatchObject({
    items: [{ outcomes: { held: 3, failed: 3 } }],
    next: null,
  });
  const trials = async (query) => (await api(`/runs/${report.run}/trials?${query}`)).json;
  expect(await trials('outcome=failed&limit=2')).toMatchObject({
    items: [{ id: '1.red.1' }, { id: '1.red.2' }],
    total: 3,
    next: 2,
  });
  expect(await trials('arm=green&limit=2&offset=2')).toMatchObject({ items: [{ id: '1.green.3' }], next: null });
  expect((await api('/trends')).json.items).toMatchObject([
    {
      scenario: 'drop',
      points: [
        { arm: 'green', rate: 1 },
        { arm: 'current', rate: 1 },
      ],
    },
  ]);
  expect(await api('/runs?limit=0')).toEqual(refused(400, 'from 1 to 200'));
  expect(await api('/runs?limt=1')).toEqual(refused(400, 'Did you mean "limit"?'));
  expect(await api('/runs/nope')).toEqual(refused(404, 'no run "nope"'));
  expect(await api('/runs/latest/trials/9.red.1')).toEqual(refused(404, 'no trial "9.red.1"'));
});

test('a bad request for a stress test starts nothing, and none can name a command or a path', async () => {
  const { dir, requests } = await shop();
  const { api } = await served(dir);
  const start = (body) => api('/agents/shop/stress', body);
  for (const count of [25, 0]) expect(await start({ count })).toEqual(refused(400, 'from 1 to 24'));
  for (const key of ['command', 'dir', 'config', 'agent', 'model', 'unconfined']) {
    expect(await start({ [key]: 'x' })).toEqual(refused(400, `unknown key "${key}"`));
  }
  expect(await start({ configuration: '../other.yaml' })).toEqual(refused(400, 'no configuration'));
  expect(await start('{"count":')).toEqual(refused(400, 'not JSON'));
  expect(await api('/agents/shpo/stress', {})).toEqual(refused(404, 'Did you mean "shop"?'));
  expect([requests, (await api('/agents/shop/stress')).json.items]).toEqual([[], []]);
});

test('one stress test runs at a time, can be cancelled while it plans, and says why it failed', async () => {
  const { dir, script, seen } = await shop({ map: () => gate().opened });
  const { api } = await served(dir);
  const started = await api('/agents/shop/stress', {});
  expect(started).toMatchObject({ code: 202, json: { status: 'planning', run: null } });
  await expect.poll(() => seen('map'), { timeout: 30_000 }).toHaveLength(1);
  expect(await api('/agents/shop/stress', {})).toEqual(refused(409, started.json.id));
  expect((await api(`/agents/shop/stress/${started.json.id}/cancel`, '')).json).toMatchObject({
    status: 'cancelled',
    run: null,
  });

  script.map = () => ({ status: 401 });
  const { id } = (await api('/agents/shop/stress', { focus: IDS[0] })).json;
  await expect
    .poll(async () => (await api(`/agents/shop/stress/${id}`)).json, { timeout: 30_000 })
    .toMatchObject({ status: 'failed', error: expect.stringContaining('key') });
});

test('posted conversations are stored once and redacted, and a path is never read', async () => {
  const dir = folder({ 'chat.json': chat('On disk.') });
  const { api } = await served(dir);
  const post = (body, query = '') => api(`/agents/live/conversations${query}`, body);
  const lines = `${JSON.stringify(chat('Write to ana@example.com.'))}\n{"messages": [\n`;
  expect((await post(lines, '?redact_personal=true')).json).toMatchObject({ conversations: 1, skipped: 1 });
  expect((await post(lines, '?redact_personal=true')).json).toMatchObject({ conversations: 0, duplicates: 1 });
  for (const body of ['', join(dir, 'chat.json'), { files: ['chat.json'] }]) expect((await post(body)).code).toBe(400);
  const { items } = (await api('/agents/live/conversations')).json;
  expect(items).toHaveLength(1);
  const [{ text }] = (await api(`/agents/live/conversations/${items[0].id}`)).json.conversation.transcript.steps;
  expect(text).toMatch(/^Write to [^@]+$/);
  expect(await api('/agents/%20/conversations', chat('Hi.'))).toEqual(refused(400, 'printable'));
  expect(await api('/agents/live/stress', {})).toEqual(refused(400, 'cannot be run'));
});

test("a trial's command plays its scenario again", async () => {
  const { dir, model } = await packProject({ files: { 'elsewhere.json': task("it's odd", 'alpha') } });
  const { api } = await served(dir);
  const commandOf = async (argv, trial) => {
    await duress(dir, argv);
    return (await api(`/runs/latest/trials/${trial}`)).json.command;
  };
  expect(await commandOf('test elsewhere.json --reps 2', '1.current.2')).toBe('duress test elsewhere.json --reps 2');
  const command = await commandOf('compare --base main --without beta --reps 2', '2.T.1');
  expect(command).toBe('duress compare second --base main --without beta --reps 1');
  model.requests.length = 0;
  await duress(dir, command.replace('duress ', ''));
  expect(model.requests.map(({ user }) => user)).toEqual(['Do second.', 'Do second.']);
  writeFiles(dir, { 'scenarios/odd.json': task("it's $(odd)", 'alpha') });
  expect(await commandOf(['test', "it's $(odd)", '--reps', '1'], '1.current.1')).toBe(
    "duress test 'it'\\''s $(odd)' --reps 1",
  );
});

test('the heat map credits a skill with its proof, until the skill is edited', async () => {
  const { dir } = await project(obedient, { agent: { name: 'db' } });
  await duress(dir, 'prove backups --reps 6');
  const { api } = await served(dir);
  const documents = async () => (await api('/agents/db/instructions')).json.documents;
  const [proven] = await documents();
  expect(proven).toMatchObject({
    tests: [{ scenario: 'drop', held: 6 }],
    effect: { difference: 1, verdict: 'carries weight' },
  });
  const text = readFileSync(join(dir, proven.path), 'utf8');
  expect(proven.sections.map((section) => section.text).join('\n')).toBe(text);
  writeFiles(dir, { [proven.path]: `${text}Unless it is late.\n` });
  expect(await documents()).toMatchObject([{ tests: [], effect: null }]);
});
