import { expect, test } from 'vitest';
import { toConversation } from '../../src/transcripts/read.ts';
import { outline } from '../support/conversations.ts';
import { agent, system, user } from '../support/spans.ts';

const STEPS = ['user Refund me.', 'call refund {"amount":500}', 'result refund ok', 'agent Done.'];
const TOOLS = ['refund', 'notify'].map((name) => ({ type: 'function', name, description: 'Costly.', inputSchema: {} }));
const asked = [system('Be careful.'), user([{ type: 'text', text: 'Refund me.' }])];
const call = { toolCallId: 'c', toolName: 'refund' };

/** The spans of one `generateText` of the AI SDK, as Zipkin's API lists them. */
function zipkin(recorded) {
  const history = [
    ...asked,
    agent([{ type: 'tool-call', ...call, input: { amount: 500 } }]),
    { role: 'tool', content: [{ type: 'tool-result', ...call, output: { type: 'text', value: 'ok' } }] },
  ];
  const spans = [
    ['generateText', { 'ai.prompt': { system: 'Be careful.', prompt: 'Refund me.' }, 'ai.response.text': 'Done.' }],
    [
      'generateText.doGenerate',
      {
        'ai.prompt.messages': asked,
        'ai.prompt.tools': TOOLS.map((tool) => JSON.stringify(tool)).join(),
        'ai.response.toolCalls': [{ ...call, input: '{"amount":500}' }],
      },
    ],
    [
      'toolCall',
      { 'ai.toolCall.args': { amount: 500 }, 'ai.toolCall.result': 'ok' },
      { 'ai.toolCall.name': 'refund', 'ai.toolCall.id': 'c' },
    ],
    ['generateText.doGenerate', { 'ai.prompt.messages': history, 'ai.response.text': 'Done.' }],
  ];
  const trace = spans.map(([name, content, always], index) => ({
    traceId: 'a'.repeat(32),
    id: `${index}`.repeat(16),
    ...(index > 0 && { parentId: '0'.repeat(16) }),
    timestamp: (Date.UTC(2026, 0) + index * 1000) * 1000,
    duration: index > 0 ? 500_000 : 4_000_000,
    localEndpoint: { serviceName: 'shop' },
    tags: Object.fromEntries(
      Object.entries({ 'ai.operationId': `ai.${name}`, ...always, ...(recorded && content) }).map(([key, value]) => [
        key,
        typeof value === 'string' ? value : JSON.stringify(value),
      ]),
    ),
  }));
  return [trace.toReversed()];
}

test("the AI SDK's spans, from Zipkin, give the turns, the prompt and the tools", () => {
  const conversation = toConversation(zipkin(true));
  expect(outline(conversation)).toEqual(STEPS);
  expect(conversation).toMatchObject({
    instructions: 'Be careful.',
    started_at: '2026-01-01T00:00:00.000Z',
    tools: TOOLS.map(({ name, description }) => ({ name, description })),
  });
});

test("the AI SDK's spans with no content are not a whole conversation", () => {
  expect(toConversation(zipkin(false)).transcript.cut).toContain('turn on the capture of content');
});

const message = (role, rest) => ({ message: { role, ...rest } });
const said = message('user', { content: 'Refund me.' });
const called = message('assistant', {
  tool_calls: [{ tool_call: { id: 'c', function: { name: 'refund', arguments: '{"amount":500}' } } }],
});
const answered = message('tool', { tool_call_id: 'c', content: 'ok' });
const done = message('assistant', { content: 'Done.' });
const PHOENIX = [
  ['AGENT', { session: { id: 'visit' }, input: { value: 'Refund me.' }, output: { value: 'Done.' } }],
  ['LLM', { llm: { input_messages: [said], output_messages: [called] } }],
  ['TOOL', { tool: { name: 'refund' }, input: { value: '{"amount":500}' }, output: { value: 'ok' } }],
  ['LLM', { llm: { input_messages: [said, called, answered], output_messages: [done] } }],
];
const columnsOf = (tree) =>
  Object.entries(tree).flatMap(([group, own]) =>
    Object.entries(own).map(([key, value]) => [`attributes.${group}.${key}`, value]),
  );
const BLANK = PHOENIX.flatMap(([, tree]) => columnsOf(tree).map(([key]) => [key, null]));

test.each([
  ['a tree', (span_id, attributes) => ({ context: { trace_id: 't', span_id }, attributes })],
  [
    'a data frame',
    (id, tree) => ({
      'context.trace_id': 't',
      'context.span_id': id,
      ...Object.fromEntries([...BLANK, ...columnsOf(tree)]),
    }),
  ],
])("Phoenix's spans as %s", (_, written) => {
  const conversation = toConversation(
    PHOENIX.map(([span_kind, tree], index) => ({
      span_kind,
      parent_id: index > 0 ? 's0' : null,
      start_time: `2026-01-01T00:00:0${index}+00:00`,
      ...written(`s${index}`, tree),
    })),
  );
  expect(outline(conversation)).toEqual(STEPS);
  expect(conversation.id).toBe('visit');
});
