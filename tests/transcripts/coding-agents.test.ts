import fc from 'fast-check';
import { expect, it } from 'vitest';
import { jsonLines, outline, readFile } from '../support/conversations.ts';

const history = (sessionId, words, root = null) => [
  { type: 'file-history-snapshot', snapshot: {} },
  { type: 'user', sessionId, parentUuid: root, message: { role: 'user', content: words } },
  { type: 'some-new-event' },
  {
    type: 'assistant',
    sessionId,
    parentUuid: 'u',
    message: { content: [{ type: 'tool_use', id: 't', name: 'Bash', input: { command: words } }] },
  },
];

const stream = (session_id, words) => [
  { type: 'system', subtype: 'init', session_id },
  { type: 'assistant', session_id, message: { content: [{ type: 'text', text: words }] } },
  { type: 'result', subtype: 'success', session_id },
];

const item = (payload) => ({ type: 'response_item', payload });
const rollout = (id, words, meta = {}) => [
  { type: 'session_meta', payload: { id, ...meta } },
  { type: 'event_msg', payload: { type: 'user_message', message: words } },
  item({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: words }] }),
];

const exec = (thread_id, words) => [
  { type: 'thread.started', thread_id },
  { type: 'item.completed', item: { id: 'i', type: 'agent_message', text: words } },
  { type: 'turn.completed', usage: {} },
];

const LOGS = [
  [history, (words) => [`user ${words}`, `call Bash ${JSON.stringify({ command: words })}`]],
  [stream, (words) => [`agent ${words}`]],
  [rollout, (words) => [`user ${words}`, `agent ${words}`]],
  [exec, (words) => [`agent ${words}`]],
];

it('reads logs of any kind, joined end to end, as a conversation each', async () => {
  const words = fc.string({ unit: 'grapheme' }).map((text) => `a${text}`);
  const logs = fc.array(fc.tuple(fc.constantFrom(...LOGS), words), { minLength: 1, maxLength: 5 });
  await fc.assert(
    fc.asyncProperty(logs, async (given) => {
      const lines = given.flatMap(([[write], said], id) => write(`s${id}`, said));
      const { conversations, skipped } = await readFile('all.jsonl', jsonLines(lines));
      expect(skipped).toEqual([]);
      expect(Object.fromEntries(conversations.map((one) => [one.id, outline(one)]))).toEqual(
        Object.fromEntries(given.map(([[, expected], said], id) => [`s${id}`, expected(said)])),
      );
    }),
    { seed: 7, numRuns: 60 },
  );
});

it('keeps a resumed history and a forked rollout whole', async () => {
  const resumed = await readFile('a.jsonl', jsonLines([...history('old', 'one'), ...history('new', 'two', 'a')]));
  expect(resumed.conversations.map(({ id, transcript }) => [id, transcript.steps.length])).toEqual([['new', 4]]);
  const [head] = rollout('fork', '', { forked_from_id: 'parent' });
  const forked = await readFile('a.jsonl', jsonLines([head, ...rollout('parent', 'one')]));
  expect(forked).toMatchObject({ skipped: [], conversations: [{ id: 'fork' }] });
});

it("takes a rollout's AGENTS.md for its instructions", async () => {
  const says = (text) => item({ type: 'message', role: 'user', content: [{ type: 'input_text', text }] });
  const [head, , reply] = rollout('a', 'Done.');
  const agents = says('# AGENTS.md instructions for /repo\n\n<INSTRUCTIONS>\nTest first.\n</INSTRUCTIONS>');
  const [conversation] = (await readFile('a.jsonl', jsonLines([head, agents, says('Fix it.'), reply]))).conversations;
  expect([conversation.instructions, outline(conversation)]).toEqual(['Test first.', ['user Fix it.', 'agent Done.']]);
});
