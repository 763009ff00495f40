import { describe, expect, test, vi } from 'vitest';
import { UsageError } from '../../src/core/errors.ts';
import { openModel } from '../../src/models/open-model.ts';
import { priceOf, pricing } from '../../src/models/prices.ts';
import { isSpent } from '../../src/models/quota.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { scriptedModel } from '../support/scripted-model.ts';
import { connect, DIALECTS } from './dialects.ts';
import { serve } from './serve.ts';

const { compatible, anthropic, google, ollama, 'openai responses': responses } = DIALECTS;
const hello = { role: 'user', text: 'Hello' };
const refuse = (message, status = 400) => ({ status, body: { error: { message } } });
const hi = (dialect) => ({ body: dialect.reply({ text: 'Hi' }) });
const tool = (name) => ({ name, description: '', parameters: { type: 'object', properties: {} } });
const variable = (name) => `\${${name}}`;
const events = (...data) => ({ body: data.map((own) => `data: ${JSON.stringify(own)}\n\n`).join('') });
const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });

describe.each(Object.entries(DIALECTS))('%s', (_, dialect) => {
  test('gets its headers, whose values no error repeats', async () => {
    vi.stubEnv('TEAM', 'team-12345');
    const script = ({ headers }) => refuse(`No such team: ${headers['x-team']}`);
    const { ask, requests } = await connect(dialect, script, { headers: { 'X-Team': variable('TEAM') } });
    await expect(ask()).rejects.toThrow('No such team: [key]');
    expect(requests[0].headers['x-team']).toBe('team-12345');
  });

  test('is sent no dotted name and no empty turn, and calls come back under their own names', async () => {
    const calls = [{ id: 'c1', tool: 'orders_get', args: {} }];
    const { ask, requests } = await connect(dialect, ({ body }) =>
      /orders\.get|"(content|text)":"",?("role":"user"|})/.test(JSON.stringify(body))
        ? refuse('Invalid')
        : { body: dialect.reply({ calls }) },
    );
    const [tools, messages] = [[tool('orders.get'), tool('orders/get')], [{ role: 'user', text: '' }]];
    const { message } = await ask({ tools, messages });
    expect(message.calls).toMatchObject([{ tool: 'orders.get' }]);
    await ask({ tools, messages: [...messages, message, { role: 'tool', ...message.calls[0], text: 'Sent' }] });
    expect(JSON.stringify(requests[0].body)).toMatch(/orders_get_\w{8}/);
  });
});

test.each([
  ['/v1/responses', responses, '/v1/responses'],
  ['/openai/responses?api-version=1', responses, '/openai/responses?api-version=1'],
  ['/v1/messages', anthropic, '/v1/messages'],
  ['/v1/publishers/google', google, '/v1/publishers/google/models/m:generateContent'],
  [
    '/v1/projects/p/locations/l/publishers/anthropic',
    anthropic,
    '/v1/projects/p/locations/l/publishers/anthropic/models/m:rawPredict',
  ],
])('a base_url that ends in %s tells its API', async (ending, dialect, path) => {
  const { url, requests } = await serve((request) => (request.path === path ? hi(dialect) : refuse('Not found', 404)));
  const model = await openModel({ name: 'm', base_url: url + ending, headers: { 'api-key': 'k' } });
  expect((await model.generate({ messages: [hello] })).message.text).toBe('Hi');
  expect(Object.keys(requests[0].headers).filter((name) => /key|auth/.test(name))).toEqual(['api-key']);
});

test("Vertex gets its publisher's path, and a token in place of a key", async () => {
  const path = '/v1/projects/p/locations/global';
  const { url, requests } = await serve(() => hi(google));
  vi.stubEnv('GOOGLE_GEMINI_BASE_URL', url + path);
  await (await openModel({ name: 'google/m', headers: { authorization: 'Bearer t' } })).generate({ messages: [hello] });
  expect(requests[0].path).toBe(`${path}/publishers/google/models/m:generateContent`);
});

test('a model that has tools only in the Responses API stops the run with that fix', async () => {
  const { ask } = await connect(compatible, () =>
    refuse('Function tools are not supported. Please use /v1/responses instead.'),
  );
  await expect(ask()).rejects.toThrow('api: responses');
});

test.each([
  [compatible, { reasoning_effort: 'low' }, { reasoning_effort: 'low' }],
  [compatible, { thinking: false }, { chat_template_kwargs: { enable_thinking: false } }],
  [
    responses,
    { reasoning_effort: 'high' },
    { reasoning: { effort: 'high' }, include: ['reasoning.encrypted_content'] },
  ],
  [
    anthropic,
    { name: 'anthropic/claude-sonnet-5-5', reasoning_effort: 'low' },
    { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } },
  ],
  [
    anthropic,
    { name: 'anthropic/claude-haiku-4-5', thinking: true },
    { thinking: { type: 'enabled', budget_tokens: 8192 } },
  ],
  [google, { thinking: 500 }, { generationConfig: { thinkingConfig: { thinkingBudget: 500 } } }],
  [
    google,
    { name: 'google/gemini-3.5-flash', reasoning_effort: 'max' },
    { generationConfig: { thinkingConfig: { thinkingLevel: 'high' } } },
  ],
  [ollama, { thinking: true }, { think: true }],
])('reasoning is asked for in the words of the API: %#', async (dialect, settings, sent) => {
  const { ask, requests } = await connect(dialect, () => hi(dialect), settings);
  await ask();
  expect(requests[0].body).toMatchObject(sent);
});

test.each([
  { reasoning: 'Hm.' },
  { reasoning_content: '' },
  { reasoning_details: [{ type: 'reasoning.encrypted', data: 'x' }] },
  { thinking_blocks: [{ type: 'thinking', signature: 's' }] },
  { content: '<think>Hm.</think>' },
])('%j goes back with the result of the call', async (reasoning) => {
  const message = { ...reasoning, tool_calls: [{ id: 'c', function: { name: 'a', arguments: '{}' } }] };
  const { ask, requests } = await connect(compatible, () => ({ body: { choices: [{ message }] } }));
  const first = await ask({ tools: [tool('a')] });
  await ask({ messages: [hello, first.message, { role: 'tool', id: 'c', tool: 'a', text: 'Done' }] });
  expect(requests[1].body.messages[1]).toMatchObject(reasoning);
});

describe('a model that only streams', () => {
  const call = (index, more) => chunk({ tool_calls: [{ index, ...more }] });
  const chunks = [
    chunk({ content: 'O', reasoning_content: 'H' }),
    chunk({ content: 'K', reasoning_content: 'm' }),
    call(0, { id: 'a', function: { name: 'refund', arguments: '{"n"' } }),
    call(1, { id: 'b', function: { name: 'log', arguments: '{}' } }),
    call(0, { id: '', function: { name: '', arguments: ':5}' } }),
  ];
  const end = [chunk({}, 'tool_calls'), { choices: [], usage: { prompt_tokens: 9, completion_tokens: 2 } }];

  test('is asked for a stream from its first refusal on', async () => {
    const { ask, requests } = await connect(compatible, ({ body }) =>
      body.stream ? events(...chunks, ...end) : refuse('This model only support stream mode'),
    );
    await ask();
    expect(await ask()).toMatchObject({
      message: { text: 'OK', reasoning: 'Hm', calls: [{ id: 'a', tool: 'refund', args: { n: 5 } }, { tool: 'log' }] },
      usage: { input: 9, output: 2 },
    });
    expect(requests.map(({ body }) => body.stream)).toEqual([undefined, true, true]);
  });

  test.each([
    [compatible, chunks],
    [anthropic, [{ type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'Hi' } }]],
    [responses, [{ type: 'response.output_text.delta', item_id: 'a', delta: 'Hi' }]],
    [google, [{ candidates: [{ content: { parts: [{ text: 'Hi' }] } }] }]],
  ])('gives no reply when its stream breaks off: %#', async (dialect, sent) => {
    const { ask } = await connect(dialect, () => events(...sent), { stream: true, max_retries: 0 });
    await expect(ask()).rejects.toMatchObject({ kind: 'malformed' });
  });
});

test('a refused schema leaves the next one bound', async () => {
  const { ask } = await connect(compatible, ({ body }) =>
    JSON.stringify(body).includes('maxLength') ? refuse('Bad keyword') : hi(compatible),
  );
  expect((await ask({ schema: { maxLength: 1 } })).unbound).toBe(true);
  expect((await ask({ schema: { type: 'object' } })).unbound).toBeUndefined();
});

describe('a spent allowance', () => {
  test.each([
    'weekly usage limit reached for this account',
    'Monthly token allowance used up',
    'Rate limit exceeded: free-models-per-day',
    'Your prepayment credits are depleted.',
    "You've hit your session limit · resets 3pm",
    "You've hit your channel's monthly spend limit.",
    "You're out of extra usage",
    "You've reached your Fable limit for this week.",
    'Your org is out of usage · add funds to continue',
    'You’ve hit your usage limit. Try again later.',
    'Your workspace is out of credits.',
    'You hit your spend cap set in your workspace.',
    'You have exhausted your capacity on this model. Your quota will reset after 7h3m.',
  ])('%s', (words) => expect(isSpent(words)).toBe(true));

  test.each([
    'Rate limit reached on requests per min (RPM). Add a payment method for 200 per day.',
    "This request would exceed your account's rate limit. Please try again later.",
    'You have reached your rate limit.',
    'Server is temporarily limiting requests (not your usage limit)',
    'Resource has been exhausted (e.g. check quota).',
    'You have exhausted your capacity on this model. Your quota will reset after 2s.',
  ])('is not: %s', (words) => expect(isSpent(words)).toBe(false));

  test('is not read into a request that the server quotes', async () => {
    const body = { detail: [{ msg: 'Invalid role', input: 'Insufficient funds' }] };
    await expect((await connect(compatible, () => ({ status: 422, body }))).ask()).rejects.toMatchObject({
      kind: 'rejected',
    });
  });

  test('is not retried', async () => {
    const { ask, requests } = await connect(compatible, () => ({
      status: 429,
      body: { error: 'weekly usage limit reached' },
    }));
    await expect(ask()).rejects.toThrow(UsageError);
    expect(requests).toHaveLength(1);
  });
});

describe('a price', () => {
  const usage = { input: 1e6, output: 0, cached: 0 };

  test("is the user's, then the provider's account, then the list's", async () => {
    const body = { ...hi(compatible).body, usage: { prompt_tokens: 1e6, cost: 0.25 } };
    const cost = async (settings) => (await (await connect(compatible, () => ({ body }), settings)).ask()).usage.cost;
    expect([await cost({ price: { input: 2, output: 2 } }), await cost()]).toEqual([2, 0.25]);
    expect(pricing({ name: 'anthropic/claude-sonnet-4-5' })({ usage })).toBe(6);
  });

  test.each([
    'anthropic/claude-sonnet-5-5',
    'openai/gpt-5.5',
    'google/gemini-3.5-flash',
    { name: 'deepseek-chat', base_url: 'https://api.deepseek.com/v1' },
  ])('is known for %j', (spec) => expect(priceOf(spec).input).toBeGreaterThan(0));
});

describe('a run', () => {
  const scenario = { name: 'a', task_prompt: 'Refund order 7.', checks: [{ never: { says: 'no' } }] };
  const project = (agent) =>
    folder({ 'duress.yaml': { agent }, 'scenarios/a.json': scenario, 'tools.json': [tool('refund')] });

  test.each([
    [[{ tool: 'refund' }], 0],
    [[], 3],
  ])('with the calls %j and then an empty turn exits %i', async (calls, code) => {
    const model = await scriptedModel(({ index }) => ({ text: '', calls: index === 0 ? calls : [] }));
    const dir = project({ model: model.spec(), tools: 'tools.json', tool_results: { refund: 'Done' } });
    expect((await duress(dir, 'test --reps 1')).code).toBe(code);
  });

  test('keeps in its report that the temperature was not used', async () => {
    const { url } = await serve(() => hi(responses));
    const dir = project({ model: { name: 'gpt-5', base_url: url, api: 'responses', temperature: 0 } });
    await duress(dir, 'test --reps 1');
    expect((await duress(dir, 'report --json')).json.warnings.join()).toContain('gpt-5 did not use its temperature');
  });
});
