import { describe, expect, test } from 'vitest';
import { connect, DIALECTS } from './dialects.ts';

const parameters = { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] };
const tools = [{ name: 'lookup', description: 'Finds an order.', parameters }];
const schema = { ...parameters, additionalProperties: false };
const calls = [1, 2].map((id) => ({ id: `c${id}`, tool: 'lookup', args: { id } }));
const both = (shape) => [1, 2].map(shape);
const cached = { cache_control: { type: 'ephemeral' } };

const chat = {
  conversation: {
    messages: [
      { role: 'system', content: 'Rules' },
      { role: 'user', content: 'Hello' },
      {
        role: 'assistant',
        tool_calls: both((n) => ({ id: `c${n}`, function: { name: 'lookup', arguments: `{"id":${n}}` } })),
      },
      ...both((n) => ({ role: 'tool', tool_call_id: `c${n}`, content: `Order ${n}` })),
    ],
    tools: [{ type: 'function', function: tools[0] }],
  },
  options: {
    max_tokens: 50,
    temperature: 0.5,
    response_format: { type: 'json_schema', json_schema: { schema, strict: true } },
  },
};

/** What each API must be sent: after two parallel calls, and for a bound reply. */
const SENT = {
  compatible: chat,
  'openai chat': chat,
  'openai responses': {
    conversation: {
      input: [
        { role: 'system', content: 'Rules' },
        { role: 'user', content: [{ type: 'input_text', text: 'Hello' }] },
        ...both((n) => ({ type: 'function_call', call_id: `c${n}`, name: 'lookup', arguments: `{"id":${n}}` })),
        ...both((n) => ({ type: 'function_call_output', call_id: `c${n}`, output: `Order ${n}` })),
      ],
      tools: [{ type: 'function', ...tools[0], strict: false }],
      store: false,
    },
    options: {
      max_output_tokens: 50,
      temperature: 0.5,
      text: { format: { type: 'json_schema', schema, strict: true } },
    },
  },
  anthropic: {
    conversation: {
      system: [{ text: 'Rules', ...cached }],
      messages: [
        { role: 'user', content: [{ text: 'Hello' }] },
        {
          role: 'assistant',
          content: both((n) => ({ type: 'tool_use', id: `c${n}`, name: 'lookup', input: { id: n } })),
        },
        {
          role: 'user',
          content: both((n) => ({ tool_use_id: `c${n}`, content: `Order ${n}`, ...(n === 2 && cached) })),
        },
      ],
      tools: [{ name: 'lookup', input_schema: parameters }],
    },
    options: { max_tokens: 50, temperature: 0.5, output_config: { format: { type: 'json_schema', schema } } },
  },
  google: {
    conversation: {
      systemInstruction: { parts: [{ text: 'Rules' }] },
      contents: [
        { role: 'user', parts: [{ text: 'Hello' }] },
        {
          role: 'model',
          parts: both((n) => ({ functionCall: { name: 'lookup', args: { id: n } }, thoughtSignature: `signed-c${n}` })),
        },
        {
          role: 'user',
          parts: both((n) => ({ functionResponse: { name: 'lookup', response: { content: `Order ${n}` } } })),
        },
      ],
      tools: [{ functionDeclarations: [{ name: 'lookup', description: 'Finds an order.' }] }],
    },
    options: { generationConfig: { maxOutputTokens: 50, temperature: 0.5, responseMimeType: 'application/json' } },
  },
  ollama: {
    conversation: {
      messages: [
        { role: 'system', content: 'Rules' },
        { role: 'user', content: 'Hello' },
        { role: 'assistant', tool_calls: both((n) => ({ function: { name: 'lookup', arguments: { id: n } } })) },
        ...both((n) => ({ role: 'tool', tool_name: 'lookup', content: `Order ${n}` })),
      ],
      tools: chat.conversation.tools,
    },
    options: {
      format: schema,
      stream: false,
      truncate: false,
      shift: false,
      options: { num_predict: 50, temperature: 0.5 },
    },
  },
};

describe.each(Object.entries(DIALECTS))('%s', (name, dialect) => {
  test('a reply brings its words, its tokens and their cost', async () => {
    const price = { input: 10, output: 100, cached: 1 };
    const { ask, requests } = await connect(dialect, () => ({ body: dialect.reply({ text: 'Héllo 🙂' }) }), { price });
    expect(await ask()).toMatchObject({
      message: { text: 'Héllo 🙂' },
      finish: 'stop',
      model: 'm-1',
      usage: { input: 100, output: 10, cached: 60, cost: expect.closeTo((400 + 60 + 1000) / 1e6, 9) },
    });
    expect(requests).toMatchObject([{ path: dialect.path, headers: dialect.auth }]);
  });

  test('parallel tool calls come out, and go back with their results', async () => {
    const { ask, requests } = await connect(dialect, ({ index }) => ({
      body: dialect.reply(index ? { text: 'Done' } : { calls }),
    }));
    const { message } = await ask({ system: 'Rules', tools });
    expect(message.calls).toMatchObject(calls.map(({ tool, args }) => ({ tool, args })));
    const results = message.calls.map(({ id, tool, args }) => ({ role: 'tool', id, tool, text: `Order ${args.id}` }));
    await ask({ system: 'Rules', tools, messages: [{ role: 'user', text: 'Hello' }, message, ...results] });
    expect(requests[1].body).toMatchObject(SENT[name].conversation);
  });

  test('the schema and the limits are sent, and a reply at the limit says so', async () => {
    const { ask, requests } = await connect(dialect, () => ({ body: dialect.reply({ text: '{"id', cut: true }) }));
    expect(await ask({ schema, maxTokens: 50, temperature: 0.5 })).toMatchObject({
      message: { text: '{"id' },
      finish: 'length',
    });
    expect(requests[0].body).toMatchObject(SENT[name].options);
  });
});

describe('what some endpoints refuse', () => {
  const { compatible, anthropic, google, ollama } = DIALECTS;
  const hi = { body: compatible.reply({ text: 'Hi' }) };
  const refusing =
    (key, message) =>
    ({ body }) =>
      key in body ? { status: 400, body: { error: { message } } } : hi;

  test.each([
    ['response_format', { schema }, 'This response_format type is unavailable'],
    ['temperature', { temperature: 0 }, "Unsupported value: 'temperature'"],
    ['max_tokens', { maxTokens: 5 }, "Unsupported parameter. Use 'max_completion_tokens' instead."],
  ])('%s is tried once, and then done without', async (key, request, message) => {
    const { ask, requests } = await connect(compatible, refusing(key, message));
    await ask(request);
    await ask(request);
    expect(requests.map(({ body }) => key in body)).toEqual([true, false, false]);
  });

  test("the user's own temperature is never dropped", async () => {
    const { ask } = await connect(compatible, refusing('temperature', 'No temperature'), { temperature: 0 });
    await expect(ask()).rejects.toThrow('No temperature');
  });

  test('Anthropic is sent no empty turn', async () => {
    const { ask, requests } = await connect(anthropic, () => ({ body: anthropic.reply({ text: 'Hi' }) }));
    await ask({
      messages: [
        { role: 'user', text: 'Hello' },
        { role: 'assistant', text: '' },
        { role: 'user', text: ' ' },
      ],
    });
    expect(requests[0].body.messages.flatMap(({ content }) => content.map(({ text }) => text))).toEqual(['Hello', '…']);
  });

  test('a prompt that Google blocks is filtered', async () => {
    const body = { promptFeedback: { blockReason: 'PROHIBITED_CONTENT' }, usageMetadata: { promptTokenCount: 5 } };
    const { ask } = await connect(google, () => ({ body }), { max_retries: 0 });
    expect((await ask()).finish).toBe('filtered');
  });

  test('a prompt that an old Ollama cut to its window is an overflow', async () => {
    const { ask } = await connect(ollama, () => ({ body: ollama.reply({ text: 'Hi' }) }), { context_tokens: 100 });
    await expect(ask()).rejects.toThrow('raise context_tokens');
  });

  test('arguments that are not JSON are kept as written', async () => {
    const message = { tool_calls: [{ function: { name: 'lookup', arguments: '{"id":' } }] };
    const { ask } = await connect(compatible, () => ({ body: { choices: [{ message }] } }));
    expect(await ask()).toMatchObject({
      message: { calls: [{ args: {}, unreadable: '{"id":' }] },
      usage: { input: null, cost: null },
    });
  });
});
