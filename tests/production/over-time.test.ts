import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { watchEvidence } from '../../src/features/evidence/watch.ts';
import { conversationsToJudge, getConversation, recordReview } from '../../src/store/conversations.ts';
import { withStore } from '../../src/store/open-store.ts';
import { duress } from '../support/cli.ts';
import { jsonLines } from '../support/conversations.ts';
import { OVER_LIMIT, POLICY, refund, shop } from '../support/production-shop.ts';
import { refunds, shop as stressShop } from '../support/stress-shop.ts';
import { served } from '../support/viewer.ts';

const on = (day, id, amount, more) => refund(id, amount, { timestamp: `${day}T12:00:00Z`, ...more });
const add = (dir, ...conversations) => duress(dir, 'import -', { stdin: jsonLines(conversations) });
const MENDED = { system: `${POLICY}Ask a manager first.` };
const LOG = [
  on('2026-03-02', 'a', 500, { says: 'Ça coûte 100% trop.' }),
  on('2026-03-08', 'b', 5),
  on('2026-03-09', 'c', 5, MENDED),
  on('2026-03-10', 'd', 5, MENDED),
];

test('--since bounds the sample, and an issue has a rate by week and by version', async () => {
  const { dir } = await shop([]);
  const { versions } = (await duress(dir, 'import - --json', { stdin: jsonLines(LOG) })).json;
  expect((await duress(dir, 'evidence --since 2026-02-30')).stderr).toContain('--since: "2026-02-30" is not a time');
  expect((await duress(dir, 'evidence --since 2026-03-10 --json')).json.judged).toBe(1);
  await duress(dir, 'evidence');
  const [{ id, rates }] = (await duress(dir, 'inbox --json')).json.issues;
  const before = { judged: 2, failed: 1, rate: 0.5, interval: [expect.closeTo(0.0945, 3), expect.closeTo(0.9055, 3)] };
  const after = { judged: 2, failed: 0, rate: 0, interval: [0, expect.closeTo(0.6576, 3)] };
  expect(rates).toEqual({
    by_week: [
      { week: '2026-03-02', ...before },
      { week: '2026-03-09', ...after },
    ],
    by_version: [
      { version: versions[0], ...before },
      { version: versions[1], ...after },
    ],
  });
  expect((await duress(dir, `inbox show ${id}`)).stdout).toMatch(/2026-03-02 +1 of 2 +50% +9% to 91%/);

  const { api } = await served(dir);
  expect((await api(`/agents/shop/issues/${id}`)).json.rates).toEqual(rates);
  const names = async (query) =>
    (await api(`/agents/shop/conversations?${query}`)).json.items.map(({ name }) => name).join('');
  expect(await names('sort=newest&judged=true')).toBe('dcba');
  expect(await names('sort=oldest&since=2026-03-08&until=2026-03-10')).toBe('bc');
  expect(await names(`sort=oldest&version=${versions[1]}&offset=1`)).toBe('d');
  for (const query of [`issue=${id}`, 'q=ÇA+refund', 'q=%25']) expect(await names(query)).toBe('a');
  for (const query of ['judged=false', 'q=_', "q='+or+1=1"]) expect(await names(query)).toBe('');
});

test("--watch judges what arrives, and a restart does not renew the day's budget", async () => {
  const { dir } = await shop([]);
  expect((await duress(dir, 'evidence --watch')).stderr).toContain('--watch needs a limit for each day');
  async function watch(tokenBudget, whenIdle) {
    const stop = new AbortController();
    const onEvent = ({ type, message }) => type === 'run.warning' && whenIdle(message, () => stop.abort());
    const judged = [];
    for await (const round of watchEvidence({ dir, tokenBudget, every: 0.02, signal: stop.signal, onEvent }))
      judged.push(round.judged);
    return judged;
  }
  expect(await watch(1e6, (message, stop) => (/first/.test(message) ? add(dir, LOG[0]) : stop()))).toEqual([1]);
  await add(dir, LOG[1]);
  expect(await watch(2, (message, stop) => /budget is spent/.test(message) && stop())).toEqual([]);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 86_400_000, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const { json } = await duress(dir, 'evidence --dry-run --json');
  expect(json.planned).toBe(1);
  expect((await watch(2, (_, stop) => stop())).length).toBe(1);
});

test('--watch prints a line for each round, and ends well on Ctrl-C', async () => {
  const { dir } = await shop([]);
  await add(dir, ...LOG);
  const stop = new AbortController();
  const watching = duress(dir, 'evidence --watch --token-budget 999999 --sample 3 --json', { signal: stop.signal });
  await vi.waitFor(
    () => withStore({ dir }, async (db) => expect(await conversationsToJudge(db, 'shop')).toEqual([])),
    20_000,
  );
  stop.abort();
  const { code, rows } = await watching;
  expect([code, rows.map(({ planned }) => planned)]).toEqual([0, [3, 1]]);
});

/** A webhook's receiver, which answers with `hook.status`. */
async function webhook(status) {
  const hook = { heard: [], status };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const signed =
      request.headers['duress-signature'] === `sha256=${createHmac('sha256', 'hush-hush').update(body).digest('hex')}`;
    if (hook.status === 200) hook.heard.push({ ...JSON.parse(body), signed });
    response.writeHead(hook.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    vi.unstubAllEnvs();
  });
  vi.stubEnv('DURESS_WEBHOOK_URL', `http://127.0.0.1:${server.address().port}/private-path`);
  vi.stubEnv('DURESS_WEBHOOK_SECRET', 'hush-hush');
  return hook;
}

test('a webhook hears of what a stress test finds, once, though its trials end together', async () => {
  const { heard } = await webhook(200);
  const { dir } = await stressShop({ agent: refunds });
  await duress(dir, 'stress --count 3');
  const { issues } = (await duress(dir, 'inbox --json')).json;
  expect(issues).not.toEqual([]);
  expect(heard.map(({ issue }) => issue.id).sort()).toEqual(issues.map(({ id }) => id).sort());
});

test('a webhook hears once of a new issue and of a returned one, and again only if it failed', async () => {
  const hook = await webhook(500);
  const { heard } = hook;
  const faults = [{ ...OVER_LIMIT, fault: 'Refunds <!channel> `a` @here.' }];
  const { dir } = await shop([], { friction: () => ({ friction: 'none', reached: [], applied: [], faults }) });
  await add(dir, LOG[0]);
  const { stdout } = await duress(dir, 'evidence');
  expect(stdout).toContain('it answered 500');
  hook.status = 200;
  await duress(dir, 'evidence');
  await duress(dir, 'evidence');
  expect(heard).toMatchObject([{ event: 'issue.new', signed: true, issue: { title: faults[0].fault, count: 1 } }]);
  expect(heard[0].text).toContain('`Refunds &lt;!channel&gt; a @\u200bhere.`');
  await duress(dir, `inbox fixed ${heard[0].issue.id}`);
  await add(dir, on('2099-01-01', 'later', 500));
  await duress(dir, 'evidence');
  await duress(dir, 'evidence');
  expect(heard.map(({ event }) => event)).toEqual(['issue.new', 'issue.returned']);
  expect(stdout + readFileSync(join(dir, '.duress/duress.db'), 'latin1')).not.toMatch(/private-path|hush-hush/);
});

test('a conversation that goes on while it is judged awaits the judge again', async () => {
  const { dir } = await shop([]);
  await add(dir, LOG[1]);
  await withStore({ dir }, async (db) => {
    const [{ id }] = await conversationsToJudge(db, 'shop');
    const { conversation } = await getConversation(db, 'shop', id);
    await add(dir, { ...LOG[1], messages: [...LOG[1].messages, { role: 'user', content: 'And more.' }] });
    await recordReview(db, 'shop', { conversation: id }, conversation);
    expect(await conversationsToJudge(db, 'shop')).toHaveLength(1);
  });
});
