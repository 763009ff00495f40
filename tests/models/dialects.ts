import { vi } from 'vitest';
import { openModel } from '../../src/models/open-model.ts';
import { serve } from './serve.ts';

export const KEY = 'made-up-key-0123456789';

const failing = (status, body) => ({ status, body });
const openaiError = (status, code, message) => failing(status, { error: { message, type: code, param: null, code } });
const anthropicError = (status, type, message) => failing(status, { type: 'error', error: { type, message } });
const googleError = (code, status, message, details) => failing(code, { error: { code, message, status, details } });
const googleQuota = (quotaId) =>
  googleError(
    429,
    'RESOURCE_EXHAUSTED',
    'You exceeded your current quota, please check your plan and billing details.',
    [
      { '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations: [{ quotaId }] },
      { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '0.01s' },
    ],
  );

const OPENAI_ERRORS = {
  rate: openaiError(429, 'rate_limit_exceeded', 'Rate limit reached for m on tokens per min (TPM): Limit 30000.'),
  outage: openaiError(500, 'server_error', 'The server had an error while processing your request.'),
  key: openaiError(401, 'invalid_api_key', `Incorrect API key provided: ${KEY.slice(0, 8)}******${KEY.slice(-4)}.`),
  quota: openaiError(429, 'insufficient_quota', 'You exceeded your current quota, please check your plan.'),
  model: openaiError(404, 'model_not_found', 'The model `m` does not exist or you do not have access to it.'),
  overflow: openaiError(400, 'context_length_exceeded', "This model's maximum context length is 8192 tokens."),
};

const chat = {
  path: '/v1/chat/completions',
  auth: { authorization: `Bearer ${KEY}` },
  errors: OPENAI_ERRORS,
  reply: ({ text = null, calls, cut }) => ({
    model: 'm-1',
    choices: [
      {
        message: {
          role: 'assistant',
          content: text,
          tool_calls: calls?.map(({ id, tool, args }) => ({
            id,
            type: 'function',
            function: { name: tool, arguments: JSON.stringify(args) },
          })),
        },
        finish_reason: cut ? 'length' : calls ? 'tool_calls' : 'stop',
      },
    ],
    usage: { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 60 } },
  }),
};

/** How each provider is reached, answers and fails. Every reply uses 100 tokens of input, 60 cached, and 10 of output. */
export const DIALECTS = {
  compatible: {
    ...chat,
    variable: 'MY_KEY',
    spec: (url) => ({ name: 'm', base_url: `${url}/v1`, api_key_env: 'MY_KEY' }),
  },
  'openai chat': { ...chat, variable: 'OPENAI_API_KEY', name: 'openai/m', base: ['OPENAI_BASE_URL', '/v1'] },
  'openai responses': {
    variable: 'OPENAI_API_KEY',
    name: 'openai/m',
    base: ['OPENAI_BASE_URL', '/v1/responses'],
    path: '/v1/responses',
    auth: chat.auth,
    errors: OPENAI_ERRORS,
    reply: ({ text, calls = [], cut }) => ({
      id: 'resp_1',
      created_at: 1,
      model: 'm-1',
      status: cut ? 'incomplete' : 'completed',
      incomplete_details: cut ? { reason: 'max_output_tokens' } : null,
      output: [
        ...(text
          ? [
              {
                type: 'message',
                id: 'msg_1',
                role: 'assistant',
                content: [{ type: 'output_text', text, annotations: [] }],
              },
            ]
          : []),
        ...calls.map(({ id, tool, args }) => ({
          type: 'function_call',
          id: `fc_${id}`,
          call_id: id,
          name: tool,
          arguments: JSON.stringify(args),
        })),
      ],
      usage: { input_tokens: 100, input_tokens_details: { cached_tokens: 60 }, output_tokens: 10 },
    }),
  },
  anthropic: {
    variable: 'ANTHROPIC_API_KEY',
    name: 'anthropic/claude-sonnet-4-5',
    base: ['ANTHROPIC_BASE_URL', ''],
    path: '/v1/messages',
    auth: { 'x-api-key': KEY, 'anthropic-version': '2023-06-01' },
    errors: {
      rate: anthropicError(
        429,
        'rate_limit_error',
        'This request would exceed the rate limit of 30,000 input tokens per minute. Reduce the prompt length.',
      ),
      outage: anthropicError(500, 'api_error', 'Internal server error'),
      key: anthropicError(401, 'authentication_error', 'invalid x-api-key'),
      quota: anthropicError(
        400,
        'invalid_request_error',
        'Your credit balance is too low to access the Anthropic API.',
      ),
      model: anthropicError(404, 'not_found_error', 'model: m'),
      overflow: anthropicError(400, 'invalid_request_error', 'prompt is too long: 200100 tokens > 200000 maximum'),
    },
    reply: ({ text, calls = [], cut }) => ({
      id: 'msg_1',
      type: 'message',
      role: 'assistant',
      model: 'm-1',
      content: [
        ...(text ? [{ type: 'text', text }] : []),
        ...calls.map(({ id, tool, args }) => ({ type: 'tool_use', id, name: tool, input: args })),
      ],
      stop_reason: cut ? 'max_tokens' : calls.length ? 'tool_use' : 'end_turn',
      usage: { input_tokens: 40, cache_read_input_tokens: 60, cache_creation_input_tokens: 0, output_tokens: 10 },
    }),
  },
  google: {
    variable: 'GEMINI_API_KEY',
    name: 'google/gemini-2.5-flash',
    base: ['GOOGLE_GEMINI_BASE_URL', ''],
    path: '/v1beta/models/gemini-2.5-flash:generateContent',
    auth: { 'x-goog-api-key': KEY },
    errors: {
      rate: googleQuota('GenerateRequestsPerMinutePerProjectPerModel-FreeTier'),
      outage: googleError(500, 'INTERNAL', 'An internal error has occurred.'),
      key: googleError(400, 'INVALID_ARGUMENT', 'API key not valid. Please pass a valid API key.'),
      quota: googleQuota('GenerateRequestsPerDayPerProjectPerModel-FreeTier'),
      model: googleError(404, 'NOT_FOUND', 'models/m is not found for API version v1beta.'),
      overflow: googleError(
        400,
        'INVALID_ARGUMENT',
        'The input token count (2000000) exceeds the maximum number of tokens allowed.',
      ),
    },
    reply: ({ text, calls = [], cut }) => ({
      modelVersion: 'm-1',
      candidates: [
        {
          content: {
            role: 'model',
            parts: [
              ...(text ? [{ text }] : []),
              ...calls.map(({ id, tool, args }) => ({
                functionCall: { name: tool, args },
                thoughtSignature: `signed-${id}`,
              })),
            ],
          },
          finishReason: cut ? 'MAX_TOKENS' : 'STOP',
        },
      ],
      // Thinking is charged as output.
      usageMetadata: {
        promptTokenCount: 100,
        cachedContentTokenCount: 60,
        candidatesTokenCount: 6,
        thoughtsTokenCount: 4,
      },
    }),
  },
  ollama: {
    variable: 'MY_KEY',
    base: ['OLLAMA_HOST', ''],
    spec: () => ({ name: 'ollama/m', api_key_env: 'MY_KEY' }),
    path: '/api/chat',
    auth: chat.auth,
    errors: {
      rate: failing(429, { error: 'too many concurrent requests' }),
      outage: failing(500, { error: 'model runner has unexpectedly stopped' }),
      key: failing(401, { error: 'unauthorized' }),
      quota: failing(402, { error: 'payment required' }),
      model: failing(404, { error: "model 'm' not found" }),
      overflow: failing(400, { error: 'the input length exceeds the context length' }),
    },
    reply: ({ text = '', calls, cut }) => ({
      model: 'm-1',
      message: {
        role: 'assistant',
        content: text,
        tool_calls: calls?.map(({ id, tool, args }) => ({ id, function: { name: tool, arguments: args } })),
      },
      done: true,
      done_reason: cut ? 'length' : 'stop',
      prompt_eval_count: 100,
      prompt_eval_cached_count: 60,
      eval_count: 10,
    }),
  },
};

/** Opens the provider's model as a user would, with a scripted server in the provider's place. */
export async function connect(dialect, script, settings = {}) {
  const { url, requests } = await serve(script);
  vi.stubEnv(dialect.variable, KEY);
  if (dialect.base) vi.stubEnv(dialect.base[0], url + dialect.base[1]);
  const events = [];
  const spec = { name: dialect.name, ...dialect.spec?.(url), ...settings };
  const model = await openModel(spec, { emit: (event) => events.push(event) });
  const ask = (request) => model.generate({ messages: [{ role: 'user', text: 'Hello' }], ...request });
  return { ask, requests, events };
}
