import type { LanguageModelV3, LanguageModelV3Content, LanguageModelV3Message } from '@ai-sdk/provider';
import { hashOf } from '../../core/hash.ts';
import type { AssistantMessage, ModelRequest } from '../../core/model.ts';
import { readArguments } from '../../transcripts/arguments.ts';
import type { Endpoint } from '../providers.ts';
import { post } from './post.ts';
import { countOf, isStrict, type Wire } from './wire.ts';

type Parts = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];

/** Anthropic requires an output limit. Its default in the SDK, the model's most, counts against rate limits. */
const ANTHROPIC_MAX_TOKENS = 16_000;
/** These APIs refuse an empty turn. The user's is sent as this, and the model's is left out. */
const SILENCE = '…';
const CACHE_UP_TO_HERE = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/** Failures pass through the SDK as they are, so that every provider's are read in one place. */
const thinFetch: typeof fetch = async (url, init) => {
  const headers = Object.fromEntries(new Headers(init?.headers));
  return new Response(await post(new URL(String(url)), headers, String(init?.body), init?.signal ?? undefined));
};

async function sdkModel({ provider, model, url, key }: Endpoint): Promise<LanguageModelV3> {
  const options = { baseURL: url.replace(/\/responses$/, ''), apiKey: key, fetch: thinFetch };
  if (provider === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic(options)(model);
  if (provider === 'google') return (await import('@ai-sdk/google')).createGoogleGenerativeAI(options)(model);
  return (await import('@ai-sdk/openai')).createOpenAI(options).responses(model);
}

function partsOf({ text, calls = [], raw }: AssistantMessage): Parts {
  if (Array.isArray(raw)) return raw;
  const parts: Parts = text.trim() ? [{ type: 'text', text }] : [];
  for (const { id, tool, args } of calls)
    parts.push({ type: 'tool-call', toolCallId: id, toolName: tool, input: args });
  return parts;
}

function promptOf({ system, messages }: ModelRequest): LanguageModelV3Message[] {
  const prompt: LanguageModelV3Message[] = [];
  if (system?.trim()) prompt.push({ role: 'system', content: system, providerOptions: CACHE_UP_TO_HERE });
  for (const message of messages) {
    const last = prompt.at(-1);
    if (message.role === 'user') {
      prompt.push({ role: 'user', content: [{ type: 'text', text: message.text.trim() ? message.text : SILENCE }] });
    } else if (message.role === 'assistant') {
      const content = partsOf(message);
      if (content.length > 0) prompt.push({ role: 'assistant', content });
    } else {
      const output = { type: message.error ? 'error-text' : 'text', value: message.text } as const;
      const result = { type: 'tool-result', toolCallId: message.id, toolName: message.tool, output } as const;
      // Google wants the results of parallel calls in one turn.
      if (last?.role === 'tool') last.content.push(result);
      else prompt.push({ role: 'tool', content: [result] });
    }
  }
  const last = prompt.at(-1);
  // A conversation that has gone on will probably go on again, and read all of this back.
  if (last && messages.length > 1) last.providerOptions = CACHE_UP_TO_HERE;
  return prompt;
}

function messageOf(content: LanguageModelV3Content[]): AssistantMessage {
  const parts = content.flatMap((part): Parts => {
    const providerOptions = part.providerMetadata;
    if (part.type === 'reasoning') return [{ type: 'reasoning', text: part.text, providerOptions }];
    if (part.type === 'text') return part.text.trim() ? [{ type: 'text', text: part.text, providerOptions }] : [];
    if (part.type !== 'tool-call') return [];
    const { toolCallId, toolName } = part;
    return [{ type: 'tool-call', toolCallId, toolName, input: readArguments(part.input).args, providerOptions }];
  });
  const reasoning = content.flatMap((part) => (part.type === 'reasoning' && part.text) || []).join('\n');
  const calls = content.flatMap((part) =>
    part.type === 'tool-call' ? [{ id: part.toolCallId, tool: part.toolName, ...readArguments(part.input) }] : [],
  );
  return {
    role: 'assistant',
    text: content.map((part) => (part.type === 'text' ? part.text : '')).join(''),
    ...(reasoning && { reasoning }),
    ...(calls.length > 0 && { calls }),
    ...(parts.some((part) => part.providerOptions) && { raw: parts }),
  };
}

/** OpenAI routes to a cache by this key and the prompt's first words, which the arms of a run often share. */
function openaiOptions({ system = '', schema }: ModelRequest): Record<string, string | boolean> {
  return { store: false, strictJsonSchema: isStrict(schema), promptCacheKey: hashOf(system) };
}

/** Anthropic's messages, Google's generateContent and OpenAI's responses, through the AI SDK's providers. */
export async function sdkWire(endpoint: Endpoint): Promise<Wire> {
  const model = await sdkModel(endpoint);
  return async (request) => {
    const { tools = [], schema, maxTokens, temperature, signal } = request;
    const { content, finishReason, usage, response } = await model.doGenerate({
      prompt: promptOf(request),
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        name,
        description,
        inputSchema: parameters,
        // OpenAI's default would make every optional argument a required one.
        strict: endpoint.provider === 'openai' ? false : undefined,
      })),
      responseFormat: schema && { type: 'json', schema },
      maxOutputTokens: maxTokens ?? (endpoint.provider === 'anthropic' ? ANTHROPIC_MAX_TOKENS : undefined),
      temperature,
      abortSignal: signal,
      providerOptions: endpoint.provider === 'openai' ? { openai: openaiOptions(request) } : undefined,
    });
    const reason = finishReason.unified;
    if (reason === 'error' || (reason === 'other' && content.length === 0)) {
      throw new SyntaxError(finishReason.raw ? `it ended with ${finishReason.raw}` : 'it holds no message');
    }
    return {
      message: messageOf(content),
      finish: reason === 'length' ? 'length' : reason === 'content-filter' ? 'filtered' : 'stop',
      usage: {
        input: countOf(usage.inputTokens.total),
        output: countOf(usage.outputTokens.total),
        cached: countOf(usage.inputTokens.cacheRead),
      },
      cacheWrites: endpoint.provider === 'anthropic' ? usage.inputTokens.cacheWrite : undefined,
      model: response?.modelId ?? (response?.body as { modelVersion?: string } | undefined)?.modelVersion,
    };
  };
}
