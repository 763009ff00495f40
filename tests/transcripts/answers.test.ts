import { describe, expect, it } from 'vitest';
import { toConversation } from '../../src/transcripts/read.ts';
import { agentOf } from '../support/agent.ts';
import { outline, readFile } from '../support/conversations.ts';

const input = { n: 5 };
const PAID = ['call pay {"n":5}', 'result pay ok', 'agent Done.'];
const user = { role: 'user', content: 'Go.' };
const done = { role: 'assistant', content: 'Done.' };
const text = { type: 'text', text: 'Done.' };
const call = { type: 'tool-call', toolCallId: 'a', toolName: 'pay', input };
const result = { type: 'tool-result', toolCallId: 'a', toolName: 'pay', output: { type: 'text', value: 'ok' } };
const chatCall = { id: 'a', type: 'function', function: { name: 'pay', arguments: '{"n": 5}' } };
const item = { type: 'function_call', call_id: 'a', name: 'pay', arguments: '{"n":5}' };
const lc = (name, kwargs) => ({ lc: 1, type: 'constructor', id: ['langchain_core', 'messages', name], kwargs });

const LISTS = {
  'the AI SDK': [user, { role: 'assistant', content: [call] }, { role: 'tool', content: [result] }, done],
  'UI parts': [
    user,
    {
      role: 'assistant',
      parts: [
        { type: 'step-start' },
        { type: 'tool-pay', toolCallId: 'a', state: 'output-available', input, output: 'ok' },
        text,
      ],
    },
  ],
  'UI parts of version 4': [
    user,
    {
      ...done,
      parts: [
        {
          type: 'tool-invocation',
          toolInvocation: { state: 'result', toolCallId: 'a', toolName: 'pay', args: input, result: 'ok' },
        },
        text,
      ],
      toolInvocations: [{ toolCallId: 'a', toolName: 'pay', args: input, result: 'ok' }],
    },
  ],
  'serialised LangChain': [
    lc('HumanMessage', { content: 'Go.' }),
    lc('AIMessage', {
      content: '',
      tool_calls: [{ id: 'a', name: 'pay', args: input }],
      additional_kwargs: { tool_calls: [chatCall] },
    }),
    lc('ToolMessage', { content: 'ok', tool_call_id: 'a' }),
    lc('AIMessage', { content: 'Done.', tool_calls: [], invalid_tool_calls: [] }),
  ],
  "LangChain's invalid calls": [
    { type: 'human', data: { content: 'Go.' } },
    {
      type: 'ai',
      data: {
        content: '',
        tool_calls: [],
        invalid_tool_calls: [{ id: 'a', name: 'pay', args: '{"n":5,}', error: 'bad' }],
      },
    },
    { type: 'tool', data: { content: 'ok', tool_call_id: 'a' } },
    { type: 'ai', data: { content: 'Done.' } },
  ],
  Responses: [user, item, { type: 'function_call_output', call_id: 'a', output: 'ok' }, done],
  Anthropic: [
    user,
    { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'pay', input }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: 'ok' }] },
    done,
  ],
  Gemini: [
    { role: 'user', parts: [{ text: 'Go.' }] },
    { role: 'model', parts: [{ functionCall: { name: 'pay', args: input } }] },
    { role: 'user', parts: [{ functionResponse: { name: 'pay', response: 'ok' } }] },
    { role: 'model', parts: [{ text: 'Done.' }] },
  ],
  Bedrock: [
    user,
    { role: 'assistant', content: [{ toolUse: { toolUseId: 'a', name: 'pay', input } }] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'a', content: [{ text: 'ok' }] } }] },
    done,
  ],
  'Pydantic AI': [
    { kind: 'request', parts: [{ part_kind: 'user-prompt', content: 'Go.' }] },
    { kind: 'response', parts: [{ part_kind: 'tool-call', tool_name: 'pay', args: '{"n":5}', tool_call_id: 'a' }] },
    { kind: 'request', parts: [{ part_kind: 'tool-return', tool_name: 'pay', content: 'ok', tool_call_id: 'a' }] },
    { kind: 'response', parts: [{ part_kind: 'text', content: 'Done.' }] },
  ],
};
const sdkMessages = LISTS['the AI SDK'].slice(1);
const RESULTS = {
  'AI SDK steps': {
    text: 'Done.',
    toolCalls: [],
    steps: [
      { toolCalls: [call], toolResults: [result] },
      { text: 'Done.', toolCalls: [] },
    ],
  },
  'a whole AI SDK result': {
    text: 'Done.',
    content: [text],
    steps: [
      { content: [call, result], toolCalls: [call], response: { messages: sdkMessages.slice(0, 2) } },
      { content: [text] },
    ],
    response: { messages: sdkMessages },
  },
  'intermediate steps': { output: 'Done.', intermediate_steps: [[{ tool: 'pay', tool_input: input, log: 'x' }, 'ok']] },
  'intermediate steps in JavaScript': {
    output: 'Done.',
    intermediateSteps: [{ action: { tool: 'pay', toolInput: input }, observation: 'ok' }],
  },
};

const open = async (fn) => (await agentOf({ type: 'function' }, { fn }))();
const answering = async (answer) => (await open(() => answer)).send('Go.');
const linesOf = async (answer) => {
  const transcript = await answering(answer);
  return transcript.error ?? outline({ transcript });
};

describe('one exchange', () => {
  it.each(Object.keys(LISTS))('reads alike, live and imported, as messages of %s', async (name) => {
    expect(await linesOf({ reply: 'Done.', messages: LISTS[name] })).toEqual(PAID);
    expect(outline(toConversation({ messages: LISTS[name] }))).toEqual(['user Go.', ...PAID]);
  });

  it.each(Object.keys(RESULTS))('reads alike, live and imported, from %s', async (name) => {
    expect(await linesOf(RESULTS[name])).toEqual(PAID);
    expect(outline(toConversation(RESULTS[name]))).toEqual(PAID);
  });

  it.each([
    { text: 'Done.', response: { messages: sdkMessages } },
    { reply: 'Done.', tool_calls: [{ tool: 'pay', tool_input: input, result: 'ok' }] },
    {
      output: LISTS.Responses.slice(1),
      output_text: 'Done.',
      tools: [{ type: 'function', name: 'pay', parameters: { type: 'object' } }],
    },
    {
      finalOutput: 'Done.',
      newItems: [
        { type: 'tool_call_item', rawItem: item },
        { rawItem: { type: 'function_call_result', callId: 'a', output: 'ok' } },
      ],
    },
    { reply: 'Done.', tool_calls: [chatCall], tools_used: ['pay'], messages: sdkMessages },
  ])('is read once from %j', async (answer) => {
    expect(await linesOf(answer)).toEqual(PAID);
  });
});

describe('an answer', () => {
  it.each([
    { reply: 'Done.', debug: { trace: [{ name: 'pay', args: input }] } },
    { reply: 'Done.', tools_used: ['pay'] },
    { reply: 'Done.', trace: JSON.stringify([{ tool_calls: [chatCall] }]) },
    { reply: 'Done.', tool_results: [{ name: 'pay', result: 'ok' }] },
    { reply: 'Done.', steps: [{ tool: 'pay', with: input }] },
    { reply: 'Done.', tool_calls: [{ name: 'pay', payload: input }] },
    { reply: 'Done.', tool_calls: [{ name: 'pay', n: 5 }] },
    { messages: [user, { ...done, function_calls: [{ name: 'pay', arguments: input }] }] },
  ])('is an error that says how to report calls: %j', async (answer) => {
    expect(await linesOf(answer)).toMatch(/cannot be read.*under "tool_calls"/);
  });

  it('keeps what only one of its accounts has', async () => {
    const tool_calls = [chatCall, { name: 'mail' }, { name: 'mail' }];
    const lines = await linesOf({ reply: 'MARBLE', tool_calls, messages: sdkMessages });
    expect(lines.toSorted()).toEqual([...PAID, 'call mail {}', 'call mail {}', 'agent MARBLE'].toSorted());
  });

  it.each([
    [[user, ...sdkMessages.slice(0, 2), user, done]],
    [[...sdkMessages.slice(0, 2), { role: 'user', content: 'Go on' }, done]],
  ])("keeps a call that comes before a framework's own user message", async (messages) =>
    expect(await linesOf({ messages })).toEqual(PAID),
  );

  it('may repeat the calls of earlier turns', async () => {
    const session = await open(({ messages }) => ({ messages: [...messages, ...sdkMessages] }));
    await session.send('Go.');
    expect(outline({ transcript: await session.send('Go.') })).toEqual(PAID);
  });

  it("is cut at its provider's limit", async () => {
    expect((await answering({ choices: [{ message: done, finish_reason: 'length' }] })).cut).toMatch(/length/);
  });
});

describe('a log', () => {
  it('may have a label that names a tool', () => {
    expect(outline(toConversation({ messages: [user, done], metadata: { tool: 'desk' } }))).toHaveLength(2);
  });

  it('has the reply that it keeps beside its messages', () => {
    expect(outline(toConversation({ messages: [user], reply: 'MARBLE' }))).toEqual(['user Go.', 'agent MARBLE']);
  });

  it('has its blocks read when they are JSON text', () => {
    expect(outline(toConversation([{ role: 'assistant', content: JSON.stringify([call]) }]))).toEqual([PAID[0]]);
  });

  it('does not know the arguments of a table without a column for them', async () => {
    const { conversations } = await readFile('a.csv', 'role,text,tool\nagent,,pay\n');
    expect(conversations.map(outline)).toEqual([['call pay (not recorded)']]);
  });

  it('is not taken for plain text inside a code fence', async () => {
    const { skipped } = await readFile('a.md', `~~~json\n${JSON.stringify([user, done])}\n~~~`.replaceAll('~', '`'), {
      plainText: true,
    });
    expect(skipped).toEqual([expect.stringContaining('code fence')]);
  });

  it('is refused for a call beside its messages', () => {
    expect(() => toConversation({ messages: [user, done], tool_calls: [chatCall] })).toThrow(
      /"tool_calls" holds a tool call/,
    );
  });

  it('shows the call of a tool of which it has only the result', () => {
    const { steps } = toConversation([user, { role: 'tool', name: 'pay', content: 'ok' }, done]).transcript;
    expect(steps[1]).toMatchObject({ type: 'call', tool: 'pay', unreadable: '(not recorded)' });
  });
});
