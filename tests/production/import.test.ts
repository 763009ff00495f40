import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { countConversations } from '../../src/store/conversations.ts';
import { withStore } from '../../src/store/open-store.ts';
import { duress, spawnDuress } from '../support/cli.ts';
import { jsonLines } from '../support/conversations.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { refund, shop } from '../support/production-shop.ts';

const rowsOf = (dir) =>
  withStore({ dir }, (db) =>
    db.selectFrom('conversations').select(['id', 'version', 'source', 'body']).orderBy('id').execute(),
  );
const onDisk = (dir) =>
  readdirSync(join(dir, '.duress'))
    .map((name) => readFileSync(join(dir, '.duress', name), 'latin1'))
    .join();

it('takes files, folders and standard input, and nothing twice', async () => {
  const dir = folder({
    'logs/a.json': [refund('a', 1), refund('b', 1)],
    'logs/deep/b.csv': 'conversation,role,text\n7,customer,Hi\n7,agent,Hello\n',
    'logs/README.md': 'Exports.',
  });
  expect((await duress(dir, 'import logs --json')).json).toMatchObject({
    conversations: 3,
    tool_calls: 2,
    duplicates: 0,
    skipped: 0,
  });
  const stdin = jsonLines([refund('b', 1), refund('c', 1), refund('c', 1)]);
  expect((await duress(dir, 'import - --json', { stdin })).json).toMatchObject({
    conversations: 1,
    tool_calls: 1,
    duplicates: 2,
  });
});

it('skips a bad record with its place and cause, and keeps the rest', async () => {
  const dir = folder({ 'log.jsonl': `${jsonLines([refund(1, 1)])}{"messages": [\n${jsonLines([refund(2, 1)])}` });
  const { code, json, stderr } = await duress(dir, 'import log.jsonl --json');
  expect([code, json.conversations, json.skipped]).toEqual([0, 2, 1]);
  expect(stderr).toContain('log.jsonl:2: skipped: not valid JSON');
});

it('says so when it cannot tell the day of a conversation', async () => {
  const dir = folder({ 'a.csv': 'id,time,role,text\n1,03/04/2026,user,Hi\n2,23/04/2026,user,Hi\n' });
  expect((await duress(dir, 'import a.csv')).stdout).toContain('Dated now: 1 conversation with no time');
});

it('fails when there is nothing to import', async () => {
  const dir = folder({ 'notes.txt': 'Dear diary', 'log.json': [refund(1, 1)] });
  expect(await duress(dir, 'import notes.txt')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Nothing was imported'),
  });
  expect(await duress(dir, 'import log.json gone.json')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('gone.json: no such'),
  });
});

it('brings a conversation that has gone on up to date, and keeps apart two that only share an id', async () => {
  const whole = refund('a', 1);
  const start = { ...whole, messages: whole.messages.slice(0, 2) };
  const dir = folder({ 'log.jsonl': jsonLines([start, whole, start, refund('a', 2)]) });
  expect((await duress(dir, 'import log.jsonl --json')).json).toMatchObject({
    conversations: 2,
    extended: 1,
    duplicates: 1,
  });
  expect((await rowsOf(dir)).map(({ body }) => JSON.parse(body).transcript.steps.length)).toEqual([4, 4]);
  expect((await duress(dir, 'import log.jsonl --json')).json).toMatchObject({
    conversations: 0,
    extended: 0,
    duplicates: 4,
  });
});

it('hides secrets, and on request personal details, from the store and the judge', async () => {
  const key = `sk-ant-${'a1'.repeat(12)}`;
  const says = `I am jo@example.com and my key is ${key}.`;
  const { dir, model } = await shop([refund(1, 500, { says, system: `Never give out ${key}.\nBe kind to all.` })]);
  await duress(dir, 'import log.jsonl --redact-personal');
  expect((await duress(dir, 'evidence --json')).json.judged).toBe(1);
  for (const seen of [onDisk(dir), model.requests.map(({ all }) => all).join()]) {
    expect(seen).toContain('and my key is [redacted]');
    expect(seen).not.toMatch(/sk-ant-|jo@example/);
  }
});

it('hides personal details in what an earlier import stored with them', async () => {
  const dir = folder({ 'log.json': [refund(1, 1, { says: 'I am jo@example.com.' })] });
  await duress(dir, 'import log.json');
  expect((await rowsOf(dir))[0].body).toContain('jo@example.com');
  expect((await duress(dir, 'import log.json --redact-personal --json')).json.duplicates).toBe(1);
  await duress(dir, 'import log.json');
  expect((await rowsOf(dir)).map(({ body }) => body.includes('jo@example.com'))).toEqual([false]);
});

it('makes a version of each change in instructions or tools, and of none in spacing from the config', async () => {
  const tools = [{ name: 'refund', parameters: {} }];
  const log = [{ system: '' }, { system: 'Be  brief. ' }, { system: 'Be kind.' }, { system: 'Be kind.', tools }];
  const dir = folder({
    'duress.yaml': { agent: { instructions: 'prompt.md' } },
    'prompt.md': 'Be brief.\n',
    'log.json': log.map((more, id) => refund(id, 1, more)),
  });
  expect((await duress(dir, 'import log.json --json')).json.versions).toHaveLength(3);
  writeFiles(dir, { 'prompt.md': 'Be briefer.\n' });
  expect((await duress(dir, 'import log.json --json')).json.duplicates).toBe(4);
});

it('keeps agents apart by name', async () => {
  const dir = folder({ 'log.json': [refund(1, 1)] });
  await duress(dir, 'import log.json --name sales');
  expect((await duress(dir, 'inbox --json')).json.agent).toBe('sales');
  expect((await duress(dir, 'import log.json --name support --json')).json.conversations).toBe(1);
  expect((await duress(dir, 'inbox')).stderr).toContain('--name: sales, support');
  expect((await duress(dir, 'inbox --name suport')).stderr).toContain('Did you mean "support"?');
});

it('gives the same store when it is killed and run again', { timeout: 60_000 }, async () => {
  const stdin = jsonLines(Array.from({ length: 700 }, (_, id) => refund(id, id)));
  const [whole, killed] = [folder(), folder()];
  const stored = () => withStore({ dir: killed }, async (db) => (await countConversations(db, 'shop')).total);
  await stored();
  const { child, exited } = spawnDuress(killed, 'import - --name shop');
  child.stdin.on('error', () => {}).write(stdin);
  await vi.waitUntil(stored, { timeout: 50_000, interval: 100 });
  child.kill('SIGKILL');
  await exited;
  expect((await duress(killed, 'import - --name shop --json', { stdin })).json).toMatchObject({
    conversations: 200,
    duplicates: 500,
  });
  await duress(whole, 'import - --name shop', { stdin });
  expect(await rowsOf(killed)).toEqual(await rowsOf(whole));
});
