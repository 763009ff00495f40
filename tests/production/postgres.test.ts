import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { duress } from '../support/cli.ts';
import { describePostgres, useDatabase } from '../support/postgres.ts';
import { refund, shop } from './shop.ts';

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
});
