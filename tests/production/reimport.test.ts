import { expect, test } from 'vitest';
import { withStore } from '../../src/store/open-store.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';

const done = { type: 'agent', text: 'Done.' };
const call = (args) => ({ type: 'call', id: '1', tool: 'pay', args });
const written = (text) => ({ tool_calls: [{ id: '1', function: { name: 'pay', arguments: text } }] });

/** Imports a message into a store that holds these steps of it, as the release wrote them. */
async function importOver(id, message, steps) {
  const messages = [
    { role: 'user', content: 'Pay.' },
    { role: 'assistant', content: 'Done.', ...message },
  ];
  const dir = folder({ 'log.jsonl': JSON.stringify({ id, messages }) });
  await duress(dir, 'import log.jsonl');
  const body = JSON.stringify({ id, transcript: { steps: [{ type: 'user', text: 'Pay.' }, ...steps] } });
  const row = { id: 'earlier', body, ...(!id && { origin: null }) };
  await withStore({ dir }, (db) => db.updateTable('conversations').set(row).execute());
  const imported = async () => (await duress(dir, 'import log.jsonl --json')).json;
  return [await imported(), await imported()];
}

for (const id of ['c7', undefined]) {
  test.each([
    [{ content: '<think>Hm.</think>Done.' }, [{ type: 'agent', text: '<think>Hm.</think>Done.' }]],
    [written('{"amount": 500,}'), [done, call({ input: '{"amount": 500,}' })]],
    [written('amount=5'), [done, call({ input: 'amount=5' })]],
    [{ tool_calls: [{ name: 'pay', tool_input: { amount: 5 } }] }, [done, call({})]],
    [
      { content: 'Done. <tool_call>{"name":"pay"}</tool_call>' },
      [{ ...done, text: 'Done. <tool_call>{"name":"pay"}</tool_call>' }],
    ],
  ])(`with the id ${id}, %j is not stored twice`, async (message, steps) => {
    expect(await importOver(id, message, steps)).toMatchObject([{ conversations: 0 }, { duplicates: 1 }]);
  });

  test(`with the id ${id}, the same words with other arguments are another conversation`, async () => {
    const [first] = await importOver(id, written('{"amount":500}'), [done, call({ amount: 5 })]);
    expect(first.conversations).toBe(1);
  });
}
