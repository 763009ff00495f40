import { isRecord } from '../../core/fields.ts';
import type { Message, ModelSettings } from '../../core/model.ts';
import type { Endpoint } from '../providers.ts';
import { functionTools } from './chat-wire.ts';
import { bearerHeaders, HttpFailure, post } from './post.ts';
import { ollamaThinking } from './reasoning.ts';
import { callOf, countOf, orSilence, type Wire } from './wire.ts';

interface OllamaReply {
  model?: string;
  error?: string;
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  prompt_eval_cached_count?: number;
  eval_count?: number;
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function?: { name?: string; arguments?: unknown } }[];
  };
}

const DEFAULT_CONTEXT = 16_384;

function ollamaMessage(message: Message): object {
  if (message.role === 'user') return { role: 'user', content: orSilence(message.text) };
  if (message.role === 'tool') {
    return { role: 'tool', tool_name: message.tool, tool_call_id: message.id, content: message.text };
  }
  return {
    role: 'assistant',
    content: message.text,
    thinking: isRecord(message.raw) ? message.raw.thinking : undefined,
    tool_calls: message.calls?.map(({ id, tool, args }) => ({ id, function: { name: tool, arguments: args } })),
  };
}

/** Ollama's own API. Its OpenAI-compatible one can neither set the context window nor forbid cutting the prompt. */
export function ollamaWire({ url, key, model, headers: own }: Endpoint, settings: ModelSettings): Wire {
  const { context_tokens: context = DEFAULT_CONTEXT } = settings;
  const address = new URL(`${url}/api/chat`);
  const headers = { ...bearerHeaders(key), ...own };
  const overflow = new HttpFailure(400, `the prompt exceeds the context window of ${context} tokens`);

  return async ({ system, messages, tools, schema, maxTokens, temperature, signal }) => {
    const sent = [...(system ? [{ role: 'system', content: system }] : []), ...messages.map(ollamaMessage)];
    const request = JSON.stringify({
      model,
      messages: sent,
      tools: functionTools(tools),
      format: schema,
      think: ollamaThinking(settings),
      stream: false,
      truncate: false,
      shift: false,
      options: { num_ctx: context, num_predict: maxTokens, temperature },
    });
    const body = await post(address, headers, request, signal);
    const reply: OllamaReply = JSON.parse(body) ?? {};
    if (reply.error) throw new HttpFailure(502, body);
    if (!reply.message || reply.done === false) throw new SyntaxError('it holds no finished message');
    const input = countOf(reply.prompt_eval_count);
    // A server too old to know `truncate` cuts the prompt down to the window.
    if (input !== null && input >= context - 1) throw overflow;
    const { content = '', thinking, tool_calls } = reply.message;
    const calls = tool_calls?.map(callOf);
    return {
      message: {
        role: 'assistant',
        text: content,
        ...(calls?.length ? { calls } : {}),
        ...(thinking ? { reasoning: thinking, raw: { thinking } } : {}),
      },
      finish: reply.done_reason === 'length' ? 'length' : 'stop',
      usage: { input, output: countOf(reply.eval_count), cached: countOf(reply.prompt_eval_cached_count) },
      model: reply.model,
    };
  };
}
