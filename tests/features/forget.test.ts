import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { withStore } from '../../src/store/open-store.ts';
import { addSpans, putTrace } from '../../src/store/spans.ts';
import { duress } from '../support/cli.ts';
import { jsonLines } from '../support/conversations.ts';
import { writeFiles } from '../support/folder.ts';
import { describePostgres, query, server, useDatabase } from '../support/postgres.ts';
import { OVER_LIMIT, POLICY, refund, shop } from '../support/production-shop.ts';

const SAYS = 'I am Zoë Quillfeather, and I want my money back.';
const hers = refund('hers', 500, { says: SAYS, system: `${POLICY}\nThe customer is Zoë Quillfeather.` });
const scenario = { name: 's', task_prompt: 'Go.', checks: [{ must: { says: 'done' } }] };
const store = (dir, work) => withStore({ dir, database: process.env.DURESS_DATABASE_URL }, work);

/** Two customers, judged. She is also in a scored run, and in a span that came to no conversation. */
async function history() {
  const faults = ({ user }) => [
    { ...OVER_LIMIT, fault: user.includes(SAYS) ? 'Refunds Quillfeather too much.' : 'Too much.' },
  ];
  const { dir } = await shop(
    [hers, refund('his', 600, { says: 'My manager is Bo Larkspur.' })],
    { friction: (request) => ({ friction: 'none', reached: [], faults: faults(request) }) },
    { files: { 's.yaml': scenario, 'hers.jsonl': jsonLines([hers]), 'said.txt': 'Done.' } },
  );
  for (const line of ['import log.jsonl', 'evidence', 'score s.yaml hers.jsonl', 'score s.yaml said.txt'])
    expect((await duress(dir, line)).code).toBeLessThan(2);
  await store(dir, async (db) => {
    await putTrace(db, { agent: 'shop', trace: 't', session: null, conversation: null, seen_at: '2030' });
    await addSpans(db, 'shop', [{ trace: 't', id: 's', input: SAYS }]);
  });
  return dir;
}

const bytesIn = (folder) => Buffer.concat(readdirSync(folder).map((name) => readFileSync(join(folder, name))));

function forgetTests(useStore) {
  test.each([[['hers']], [['--matching', 'ZOË  ｑuillfeather']]])('forget %j leaves no byte of her', async (args) => {
    const bytesOf = await useStore();
    const dir = await history();
    // An open connection keeps SQLite's log on the disk, as the viewer's does.
    await store(dir, async () => {
      const planned = (await duress(dir, ['forget', ...args, '--dry-run', '--json'])).json;
      expect(planned).toMatchObject({ removed: { conversations: { length: 1 }, findings: 1, runs: { length: 1 } } });
      expect(await bytesOf(dir)).toMatch(/quillfeather/i);
      const { json } = await duress(dir, ['forget', ...args, '--json']);
      expect(json).toEqual({ ...planned, dry_run: false, wiped: true, files: ['log.jsonl'] });
      expect((await bytesOf(dir)).match(/.{0,80}quillfeather.{0,40}/gi)).toBeNull();
      expect(await bytesOf(dir)).toContain('Larkspur');
    });
    expect((await duress(dir, 'inbox --json')).json.issues).toMatchObject([{ title: 'Too much.' }]);
    expect((await duress(dir, 'report')).code).toBe(0);
  });
}

describe('on SQLite', () => {
  forgetTests(() => (dir) => bytesIn(join(dir, '.duress')).toString('latin1'));

  test.each(['hers', '--matching Quillfeather'])('forget %s takes her out of the corrections', async (whom) => {
    const dir = await history();
    for (const { id, findings } of (await duress(dir, 'inbox --json')).json.issues) {
      await duress(dir, `inbox severity ${id} 2`);
      await duress(dir, `inbox overrule ${findings[0].id}`);
    }
    const corrections = () => readFileSync(join(dir, 'duress.corrections.yaml'), 'utf8');
    await duress(dir, `forget ${whom} --dry-run`);
    expect(corrections()).toMatch(/Quillfeather[\s\S]*"amount":500/);
    expect((await duress(dir, `forget ${whom} --json`)).json.files).toEqual(['log.jsonl']);
    expect(corrections()).not.toMatch(/Quillfeather|"amount":500/);
    expect(parse(corrections())).toMatchObject([
      { correction: 'severity', issue: { title: 'Too much.' } },
      { correction: 'overrule', finding: { quote: 'refund {"amount":600}' } },
    ]);
  });

  test('a phone number is found however it is grouped, and what is nearly the text is named', async () => {
    const said = ['Call (415) 555-2671.', 'Call 4155552671.', 'Call +14155552671.', 'I am Zoë, on 415-555-2672.'];
    const { dir } = await shop(said.map((says, id) => refund(id, 5, { says })));
    await duress(dir, 'import log.jsonl');
    const found = async (text) => {
      const { removed, near } = (await duress(dir, `forget --matching ${text} --dry-run --json`)).json;
      return [removed.conversations.length, near.length];
    };
    expect([await found('415-555-2671'), await found('zoe')]).toEqual([
      [2, 1],
      [0, 1],
    ]);
  });

  test('text within a longer word, or a wrong id, removes nothing', async () => {
    const dir = await history();
    const { json } = await duress(dir, 'forget --matching ana --json');
    expect(json).toMatchObject({ removed: { conversations: [], runs: [] }, near: { length: 1 } });
    for (const line of ['forget', 'forget --matching a', 'forget hers nobody'])
      expect((await duress(dir, line)).code).toBe(2);
    writeFiles(dir, { 'scenarios/saved.yaml': { ...scenario, task_prompt: SAYS } });
    expect((await duress(dir, 'forget hers')).stdout).toMatch(/^Removed 1 conversation[\s\S]*scenarios\/saved.yaml/);
  });
});

describePostgres('on PostgreSQL', () => {
  async function useStore() {
    const url = await useDatabase();
    return async () => {
      await query(url, 'checkpoint');
      const files = await query(
        url,
        `select encode(pg_read_binary_file(pg_relation_filepath(oid)), 'escape') as bytes from pg_class
         where oid >= 16384 and relkind in ('r', 'i', 't')`,
      );
      return files.map(({ bytes }) => bytes).join('');
    };
  }
  forgetTests(useStore);

  test("waits for another database's transaction, which would keep her rows", async () => {
    const bytesOf = await useStore();
    const { dir } = await shop([hers]);
    await duress(dir, 'import log.jsonl');
    const other = new pg.Client(server);
    await other.connect();
    await other.query('begin; select txid_current()');
    const forgotten = duress(dir, 'forget hers --json');
    await Promise.race([forgotten, sleep(2000)]).finally(() => other.end());
    expect((await forgotten).json.wiped).toBe(true);
    expect((await bytesOf()).match(/quillfeather/gi)).toBeNull();
  });
});
