import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { duress } from '../support/cli.ts';
import { describePostgres, useDatabase } from '../support/postgres.ts';
import { refund, shop } from '../support/production-shop.ts';
import { buildViewer, served } from '../support/viewer.ts';

describePostgres('on PostgreSQL', () => {
  it('imports, judges and dismisses, a NUL in the text and all', async () => {
    await useDatabase();
    const whole = refund(1, 500, { says: 'Refund\0me.' });
    const { dir } = await shop([{ ...whole, messages: whole.messages.slice(0, 2) }, whole, whole, refund(2, 5)]);
    const run = async (line) => (await duress(dir, `${line} --json`)).json;
    expect(await run('import log.jsonl')).toMatchObject({ conversations: 2, extended: 1, duplicates: 1 });
    expect(await run('evidence')).toMatchObject({ conversations: { total: 2, judged: 2 }, findings: 1 });
    const [{ id, findings }] = (await run('inbox')).issues;
    const { conversation } = await run(`evidence --show ${findings[0].proof.conversation.slice(0, 12)}`);
    expect(conversation.transcript.steps[0].text).toBe('Refund\0me.');
    expect((await run(`inbox fixed ${id}`)).status).toBe('fixed');
    expect((await run(`inbox dismiss ${id} --reason Known.`)).status).toBe('dismissed');
    expect(existsSync(join(dir, '.duress/duress.db'))).toBe(false);
  });

  it('serves the API: posts at once, pages, coverage and a dismissal', async () => {
    await Promise.all([useDatabase(), buildViewer()]);
    const { dir } = await shop([]);
    const { api } = await served(dir);
    const batch = Array.from({ length: 30 }, (_, id) => refund(id, id < 3 ? 500 : 5));
    const posts = await Promise.all(
      [batch, batch.toReversed(), batch].map((body) => api('/agents/shop/conversations', body)),
    );
    expect(posts.map(({ json }) => json.error)).toEqual([undefined, undefined, undefined]);
    expect(posts.reduce((sum, { json }) => sum + json.conversations, 0)).toBe(30);
    expect((await api('/agents/shop/conversations?limit=20&offset=20')).json).toMatchObject({ total: 30, next: null });
    await duress(dir, 'evidence');
    const production = async () => (await api('/agents/shop/coverage')).json.items[0].production;
    expect(await production()).toMatchObject({ seen: 30, failed: 3 });
    const [{ id }] = (await api('/agents/shop/issues')).json.items;
    expect((await api(`/agents/shop/issues/${id}/dismiss`, { reason: 'Known.' })).json.status).toBe('dismissed');
    expect(await production()).toMatchObject({ seen: 30, failed: 0 });
    expect((await api('/agents/shop/conversations/%00')).code).toBe(400);
  });
});
