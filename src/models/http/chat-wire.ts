import { isRecord } from '../../core/fields.ts';
import type { Message, ModelSettings, ToolDefinition } from '../../core/model.ts';
import { CALL, reasoningIn } from '../../transcripts/blocks.ts';
import { reasoningOf } from '../../transcripts/messages.ts';
import type { Endpoint } from '../providers.ts';
import { joinedChunks } from './chat-stream.ts';
import { bearerHeaders, HttpFailure, post } from './post.ts';
import { chatReasoning } from './reasoning.ts';
import { callOf, countOf, isStrict, orSilence, type Wire, type WireReply, type WireRequest } from './wire.ts';

/** Where servers put the reasoning that they want back with a tool's result. */
const REASONING = ['reasoning', 'reasoning_content', 'reasoning_details', 'thinking_blocks'] as const;

interface ChatMessage extends Partial<Record<(typeof REASONING)[number], unknown>> {
  content?: string | { type?: string; text?: string }[] | null;
  refusal?: string | null;
  function_call?: { name?: string; arguments?: unknown } | null;
  tool_calls?: { id?: string; function?: { name?: string; arguments?: unknown }; extra_content?: unknown }[] | null;
}

interface Completion {
  model?: string;
  error?: { code?: unknown };
  choices?: { message?: ChatMessage; finish_reason?: string }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number };
    prompt_cache_hit_tokens?: number;
    cost?: number;
    is_byok?: boolean;
    cost_details?: { upstream_inference_cost?: number };
  };
}

/** Whether the reasoning is in the content, as MiniMax and Mistral write it and want it back. */
function thinksAloud({ content }: ChatMessage): boolean {
  return Array.isArray(content) ? content.some(({ type }) => type === 'thinking') : /^\s*<think>/.test(content ?? '');
}

function chatMessage(message: Message): object {
  if (message.role === 'user') return { role: 'user', content: orSilence(message.text) };
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.id, content: message.text };
  const raw: ChatMessage = isRecord(message.raw) ? message.raw : {};
  const calls = message.calls?.map(({ id, tool, args }, index) => ({
    id,
    type: 'function',
    function: { name: tool, arguments: JSON.stringify(args) },
    extra_content: raw.tool_calls?.[index]?.extra_content,
  }));
  return {
    role: 'assistant',
    content: calls?.length ? (thinksAloud(raw) ? raw.content : message.text || null) : orSilence(message.text),
    tool_calls: calls?.length ? calls : undefined,
    ...Object.fromEntries(REASONING.map((key) => [key, raw[key] ?? undefined])),
    // Some servers that write this field refuse it in a finished turn.
    ...(!calls?.length && { reasoning: undefined }),
  };
}

export function functionTools(tools: ToolDefinition[] | undefined): object[] | undefined {
  if (!tools?.length) return undefined;
  return tools.map(({ name, description, parameters }) => ({
    type: 'function',
    function: { name, description, parameters },
  }));
}

function textOf({ content, refusal }: ChatMessage): string {
  if (!Array.isArray(content)) return String(content || refusal || '');
  return content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** With the user's own key behind it, OpenRouter's cost is only its fee. */
function chargedIn(usage: Completion['usage']): number | undefined {
  const cost = countOf(usage?.cost);
  if (cost === null) return undefined;
  return cost + ((usage?.is_byok && countOf(usage.cost_details?.upstream_inference_cost)) || 0);
}

function replyOf(body: string): WireReply {
  const { choices, usage, model, error }: Completion =
    (/^\s*(data:|event:|:)/.test(body) ? joinedChunks(body) : JSON.parse(body)) ?? {};
  const { message, finish_reason: reason } = choices?.[0] ?? {};
  // Gateways report an upstream failure with status 200.
  if (error || reason === 'error')
    throw new HttpFailure(typeof error?.code === 'number' ? error.code : 502, error ? JSON.stringify({ error }) : body);
  if (!message) throw new SyntaxError('it holds no message');
  const calls = message.tool_calls?.length
    ? message.tool_calls.map(callOf)
    : message.function_call && [callOf({ function: message.function_call })];
  if (!calls && reason === 'tool_calls' && !textOf(message).includes('<tool_call>'))
    throw new SyntaxError('it ends for a tool call, and holds none');
  const blocks = Array.isArray(message.content) ? message.content.filter(({ type }) => type !== 'text') : [];
  if (blocks.some(({ type }) => CALL.test(String(type))))
    throw new SyntaxError('it has a tool call in its content, and not under tool_calls');
  const reasoning = reasoningOf({ ...message }) || reasoningIn(blocks);
  const reasoned =
    REASONING.some((key) => (message[key] ?? null) !== null) ||
    thinksAloud(message) ||
    message.tool_calls?.some((call) => call.extra_content);
  return {
    message: {
      role: 'assistant',
      text: textOf(message),
      ...(reasoning && { reasoning }),
      ...(calls?.length ? { calls } : {}),
      ...(reasoned ? { raw: message } : {}),
    },
    finish: reason === 'length' ? 'length' : reason === 'content_filter' ? 'filtered' : 'stop',
    usage: {
      input: countOf(usage?.prompt_tokens),
      output: countOf(usage?.completion_tokens),
      cached: countOf(usage?.prompt_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens),
    },
    charged: chargedIn(usage),
    model,
  };
}

/** OpenAI's chat completions, written out by hand because large runs spend their CPU here. */
export function chatWire(endpoint: Endpoint, settings: ModelSettings): Wire {
  const { url, key, model } = endpoint;
  const address = new URL(url);
  address.pathname = address.pathname.replace(/(\/chat\/completions)?\/*$/, '/chat/completions');
  const headers = { ...bearerHeaders(key), ...endpoint.headers };
  const reasoning = chatReasoning(endpoint, settings);
  let limitName = 'max_tokens';

  function bodyOf({ system, messages, tools, schema, maxTokens, temperature, stream }: WireRequest): string {
    return JSON.stringify({
      model,
      messages: [...(system ? [{ role: 'system', content: system }] : []), ...messages.map(chatMessage)],
      tools: functionTools(tools),
      response_format: schema && {
        type: 'json_schema',
        json_schema: { name: 'response', schema, strict: isStrict(schema) },
      },
      [limitName]: maxTokens,
      temperature,
      ...reasoning,
      ...(stream && { stream, stream_options: { include_usage: true } }),
    });
  }

  return async function send(request) {
    const usedOldName = limitName === 'max_tokens';
    try {
      return replyOf(await post(address, headers, bodyOf(request), request.signal));
    } catch (error) {
      // OpenAI's reasoning models know the output limit by a name that most other servers do not.
      const wantsNewName = error instanceof HttpFailure && /use .?max_completion_tokens/i.test(error.body);
      if (!usedOldName || !wantsNewName) throw error;
      limitName = 'max_completion_tokens';
      return send(request);
    }
  };
}
