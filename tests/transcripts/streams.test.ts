import { describe, expect, it } from 'vitest';
import { agentOf, serve } from '../support/agent.ts';
import { jsonLines, outline, readFile } from '../support/conversations.ts';

const sse = (...events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
const chunk = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
const piece = (fn, id) => chunk({ tool_calls: [{ index: 0, id, function: fn }] });
const words = (event) => ['The code is MAR', 'BLE.'].map(event);
const SAID = 'agent The code is MARBLE.';
const CALL = 'call pay {"n":5}';
const openai = words((content) => chunk({ content }));
const item = { type: 'function_call', id: 'f', call_id: 'a', name: 'pay', arguments: '{"n":5}' };
const message = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'The code is MARBLE.' }] };

async function streaming(body, { type = 'text/event-stream', breaks = false } = {}) {
  const url = await serve((_, response) => {
    response.writeHead(200, type ? { 'content-type': type } : {});
    if (breaks) response.write(body, () => response.socket.end());
    else response.end(body);
  });
  const start = await agentOf({ type: 'http', url, side_effects: 'sandboxed' });
  const transcript = await (await start()).send('Go.');
  return { lines: outline({ transcript }), error: transcript.error, cut: transcript.cut };
}

describe('an event stream', () => {
  it.each([
    sse(...openai, '[DONE]'),
    `: hello\r\n\r\n${sse(...openai, chunk({}, 'stop'))
      .replaceAll('\n', '\r\n')
      .trim()}`,
    sse(...words(String)),
    `${sse(...words(String))}event: done\ndata: done\n\n`,
    'event: final\ndata: The code is MARBLE.\n\n',
    sse(...words((content) => ({ content })), { content: 'The code is MARBLE.', done: true }),
    sse(...words((token) => ({ token })), { done: true }),
    sse(...words((content) => ({ type: 'token', content })), { type: 'done', reply: 'The code is MARBLE.' }),
    sse({ text: 'The code is MAR' }, { text: 'The code is MARBLE.' }),
    jsonLines([...words((content) => ({ message: { role: 'assistant', content }, done: false })), { done: true }]),
    sse(...words((text) => ({ candidates: [{ content: { parts: [{ text }] } }] })), {
      candidates: [{ finishReason: 'STOP' }],
    }),
  ])('is joined, with or without its content type: %j', async (body) => {
    expect(await streaming(body)).toEqual({ lines: [SAID] });
    expect(await streaming(body, { type: '' })).toEqual({ lines: [SAID] });
  });

  it.each(
    Object.entries({
      OpenAI: sse(
        chunk({ reasoning_content: 'Hm.' }),
        piece({ name: 'pay', arguments: '{"n"' }, 'a'),
        piece({ arguments: ':5}' }),
        ...openai,
        '[DONE]',
      ),
      Responses: sse(
        { type: 'response.reasoning_summary_text.delta', delta: 'Hm.' },
        { type: 'response.output_item.added', item: { ...item, arguments: '' } },
        { type: 'response.function_call_arguments.delta', item_id: 'f', delta: '{"n":5}' },
        { type: 'response.output_item.done', item },
        ...words((delta) => ({ type: 'response.output_text.delta', delta })),
        { type: 'response.output_item.done', item: message },
        { type: 'response.completed', response: { output: [item, message] } },
      ),
      Anthropic: sse(
        { type: 'message_start', message: { content: [] } },
        { type: 'content_block_delta', index: 0, delta: { thinking: 'Hm.' } },
        { type: 'content_block_start', index: 1, content_block: { type: 'tool_use', id: 'a', name: 'pay', input: {} } },
        ...['', '{"n"', ':5}'].map((partial_json) => ({
          type: 'content_block_delta',
          index: 1,
          delta: { partial_json },
        })),
        { type: 'content_block_stop', index: 1 },
        { type: 'content_block_start', index: 2, content_block: { type: 'text', text: '' } },
        ...words((text) => ({ type: 'content_block_delta', index: 2, delta: { text } })),
        { type: 'message_stop' },
      ),
      'the AI SDK': sse(
        { type: 'start' },
        { type: 'reasoning-delta', id: 'r', delta: 'Hm.' },
        { type: 'tool-input-start', toolCallId: 'a', toolName: 'pay' },
        { type: 'tool-input-delta', toolCallId: 'a', inputTextDelta: '{"n":5}' },
        { type: 'tool-input-available', toolCallId: 'a', toolName: 'pay', input: { n: 5 } },
        { type: 'text-start', id: 't' },
        ...words((delta) => ({ type: 'text-delta', id: 't', delta })),
        { type: 'text-end', id: 't' },
        { type: 'finish' },
      ),
      'the AI SDK 4':
        'f:{"messageId":"m"}\ng:"Hm."\n9:{"toolCallId":"a","toolName":"pay","args":{"n":5}}\n0:"The code is MAR"\n0:"BLE."\nd:{"finishReason":"stop"}\n',
      'named events': `event: thinking\ndata: Hm.\n\nevent: tool_call\n${sse({ name: 'pay', arguments: { n: 5 } }, ...words(String))}`,
      'split tags': sse(
        '<thi',
        'nk>Hm.</th',
        'ink>',
        { tool_calls: [{ name: 'pay', args: { n: 5 } }] },
        ...words(String),
      ),
    }),
  )('has its reasoning and calls read: %s', async (_, body) => {
    expect(await streaming(body)).toEqual({ lines: ['reasoning Hm.', CALL, SAID] });
  });

  it.each([
    [sse(...openai), /stream was cut off/],
    [`${sse(...openai)}data: {"choi`, /stream cannot be read/],
    [sse(...openai, { error: { message: 'overloaded' } }, '[DONE]'), /stream ended in an error: overloaded/],
    [sse(...words(String), { payload: 'x' }), /stream cannot be read.*"payload"/],
    [sse(...words(String), { type: 'act', what: 'pay' }), /stream cannot be read.*"act"/],
  ])('is an error, and keeps what was said: %j', async (body, error) => {
    expect(await streaming(body)).toEqual({ lines: [SAID], error: expect.stringMatching(error) });
  });

  it('keeps a call that came before the connection broke', async () => {
    const read = await streaming(sse(piece({ name: 'pay', arguments: '{"n":5}' }, 'a')), { breaks: true });
    expect(read).toEqual({ lines: [CALL], error: expect.stringMatching(/stream was cut off/) });
  });

  it('is an error when a call lies in an unknown place', async () => {
    const { error } = await streaming(sse({ delta: 'Done.', meta: { tool: 'pay' } }));
    expect(error).toMatch(/event stream cannot be read.*tool call/);
  });

  it('is joined in a file that is scored', async () => {
    const { conversations } = await readFile('a.txt', sse(...openai, '[DONE]'), { plainText: true });
    expect(conversations.map(outline)).toEqual([[SAID]]);
  });
});
