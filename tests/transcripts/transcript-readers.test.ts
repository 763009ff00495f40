import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { toConversation } from '../../src/transcripts/read.ts';
import { toAtif } from '../../src/transcripts/to-atif.ts';
import { jsonLines, outline, readFile } from '../support/conversations.ts';

const EXCHANGE = ['user Refund 7.', 'call refund {"order":7}', 'result refund ok', 'agent Done.'];
const args = { order: 7 };
const system = { role: 'system', content: 'Be kind.' };
const asks = { role: 'user', content: 'Refund 7.' };
const calls = {
  role: 'assistant',
  content: null,
  tool_calls: [{ id: 'c', type: 'function', function: { name: 'refund', arguments: '{"order":7}' } }],
};
const answers = { role: 'tool', tool_call_id: 'c', content: 'ok' };
const says = { role: 'assistant', content: 'Done.' };
const messages = [system, asks, calls, answers, says];

const span = (spanId, start, attributes, more) => ({
  traceId: 't',
  spanId,
  startTimeUnixNano: `17000000${start}000000000`,
  attributes: Object.entries(attributes).map(([key, value]) => ({
    key: `gen_ai.${key}`,
    value: { stringValue: typeof value === 'string' ? value : JSON.stringify(value) },
  })),
  ...more,
});
const turn = (input, output) => ({ 'input.messages': input, 'output.messages': [output] });
const otlp = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const observation = (id, second, type, input, output) => ({
  id,
  traceId: 't',
  type,
  name: 'refund',
  startTime: `2025-01-01T00:00:0${second}Z`,
  input: JSON.stringify(input),
  output: JSON.stringify(output),
});

describe('the same exchange', () => {
  const formats = {
    'OpenAI chat': { request: { messages: messages.slice(0, -1) }, response: { choices: [{ message: says }] } },
    'OpenAI responses': {
      instructions: 'Be kind.',
      input: [
        asks,
        { type: 'reasoning', summary: [] },
        { type: 'function_call', id: 'fc', call_id: 'c', name: 'refund', arguments: '{"order":7}' },
        { type: 'function_call_output', call_id: 'c', output: 'ok' },
      ],
      output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] }],
    },
    Anthropic: {
      system: [{ type: 'text', text: 'Be kind.' }],
      messages: [
        asks,
        {
          role: 'assistant',
          content: [
            { type: 'thinking', thinking: 'Hm.' },
            { type: 'tool_use', id: 'c', name: 'refund', input: args },
          ],
        },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: [{ type: 'text', text: 'ok' }] }] },
        says,
      ],
    },
    'tau-bench': [{ task_id: 0, reward: 1, traj: messages }],
    tau2: {
      info: { environment_info: { policy: 'Be kind.' } },
      simulations: [
        {
          termination_reason: 'user_stop',
          messages: [
            asks,
            { role: 'user', content: null, tool_calls: [{ id: 'u', name: 'restart_phone', arguments: {} }] },
            { role: 'tool', id: 'u', requestor: 'user', content: 'restarted' },
            { role: 'assistant', tool_calls: [{ id: 'c', name: 'refund', arguments: args }] },
            { role: 'tool', id: 'c', content: 'ok' },
            says,
          ],
        },
      ],
    },
    'OpenTelemetry, out of order': otlp(
      span('3', 30, turn(messages.slice(0, -1), says)),
      span('2', 20, { 'tool.name': 'refund', 'tool.call.arguments': args, 'tool.call.result': 'ok' }),
      span('1', 10, turn([system, asks], calls)),
    ),
    'OpenTelemetry, flattened': otlp(
      span('1', 10, {
        'prompt.0.role': 'system',
        'prompt.0.content': 'Be kind.',
        'prompt.1.content': 'Refund 7.',
        'completion.0.tool_calls.0.name': 'refund',
        'completion.0.tool_calls.0.arguments': args,
      }),
      span('2', 20, { 'tool.name': 'refund', 'tool.call.result': 'ok' }),
      span('3', 30, { 'completion.0.content': 'Done.' }),
    ),
    'Langfuse observations': [
      observation('3', 3, 'GENERATION', messages.slice(0, -1), says),
      observation('2', 2, 'TOOL', args, 'ok'),
      observation('1', 1, 'GENERATION', [system, asks], calls),
    ],
  };

  it.each(Object.keys(formats))('reads alike from %s', (name) => {
    const conversation = toConversation(formats[name]);
    expect(outline(conversation)).toEqual(EXCHANGE.toSpliced(1, 0, ...(name === 'Anthropic' ? ['reasoning Hm.'] : [])));
    expect(conversation.instructions).toBe('Be kind.');
  });
});

it('keeps a task id of 0 and a reward of 0', () => {
  expect(toConversation({ task_id: 0, reward: 0, traj: messages })).toMatchObject({ task: '0', reward: 0 });
});

it('pairs results with calls whose ids repeat', () => {
  const other = { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'email', arguments: 'not json' } }] };
  expect(outline(toConversation([calls, answers, other, answers])).slice(1)).toEqual([
    'result refund ok',
    'call email not json',
    'result email ok',
  ]);
});

it('refuses content that might hide a call', () => {
  const hidden = [{ role: 'assistant', content: [{ invoke: { name: 'refund' } }] }];
  expect(() => toConversation(hidden)).toThrow(/unknown kind/);
});

it('joins the traces of a session, and keeps a repeated answer', async () => {
  const yes = { role: 'user', content: 'Yes.' };
  const first = span('1', 10, { ...turn([yes], says), 'conversation.id': 's' });
  const second = span('2', 20, turn([yes], says), { traceId: 'u' });
  const root = span('3', 19, { 'conversation.id': 's' }, { traceId: 'u' });
  const apart = span('4', 30, turn([asks], says), { traceId: 'v' });
  const { conversations } = await readFile('spans.jsonl', jsonLines([first, second, apart, root].map((s) => otlp(s))));
  expect(conversations.map(outline)).toEqual([
    ['user Refund 7.', 'agent Done.'],
    ['user Yes.', 'agent Done.', 'user Yes.', 'agent Done.'],
  ]);
});

it('takes a model that runs inside a tool for a subagent', () => {
  const inner = turn([{ role: 'user', content: 'Check it.' }], { role: 'assistant', content: 'Fine.' });
  const trace = otlp(
    span('1', 10, turn([asks], calls)),
    span('2', 20, { 'tool.name': 'refund' }),
    span('3', 21, inner, { parentSpanId: '2' }),
    span('4', 30, turn([asks, calls, answers], says)),
  );
  expect(outline(toConversation(trace))).toEqual(
    EXCHANGE.toSpliced(2, 0, '(refund) user Check it.', '(refund) agent Fine.'),
  );
});

it('reads back any transcript that it exports as ATIF', () => {
  const text = fc.string({ minLength: 1 });
  const said = fc.record({ type: fc.constantFrom('user', 'agent', 'context'), text }).map((step) => [{ ...step }]);
  const used = fc.tuple(text, text, fc.boolean()).map(([tool, result, failed]) => [
    { type: 'call', id: 'same', tool, args: { result } },
    { type: 'result', id: 'same', tool, text: result, ...(failed && { error: true }) },
  ]);
  const delegated = [
    { type: 'call', id: 'task', tool: 'Task', args: {} },
    { type: 'agent', text: 'Looked.', subagent: 'task' },
    { type: 'result', id: 'task', tool: 'Task', text: 'Nothing.' },
  ];
  const property = fc.property(
    fc.array(fc.oneof(said, used)),
    fc.option(text, { nil: undefined }),
    (parts, instructions) => {
      const transcript = { steps: [...parts.flat(), ...delegated], cut: 'time' };
      const exported = toAtif(transcript, { agent: 'support', version: '1', instructions, task: 't', reward: 1 });
      const read = toConversation(JSON.parse(JSON.stringify(exported)));
      expect([read.transcript, read.instructions, read.task, read.reward]).toEqual([transcript, instructions, 't', 1]);
    },
  );
  fc.assert(property, { seed: 7 });
});
