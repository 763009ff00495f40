import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3Message,
} from '@ai-sdk/provider';
import { hashOf } from '../../core/hash.ts';
import type { AssistantMessage, ModelRequest, ModelSettings } from '../../core/model.ts';
import { readArguments } from '../../transcripts/arguments.ts';
import type { Endpoint } from '../providers.ts';
import { anthropicReasoning, googleReasoning, responsesReasoning } from './reasoning.ts';
import { fetchFor } from './sdk-fetch.ts';
import { joinedParts } from './sdk-stream.ts';
import { countOf, isStrict, orSilence, type Wire } from './wire.ts';

type Parts = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];

/** Anthropic requires an output limit. Its default in the SDK, the model's most, counts against rate limits. */
const ANTHROPIC_MAX_TOKENS = 16_000;
const CACHE_UP_TO_HERE = { anthropic: { cacheControl: { type: 'ephemeral' } } };

async function sdkModel(endpoint: Endpoint, stream?: true): Promise<LanguageModelV3> {
  const { api, model, url, key = '' } = endpoint;
  const options = {
    baseURL: url.replace(/(\/responses)?(\?.*)?$/, ''),
    apiKey: key,
    fetch: fetchFor(endpoint, stream),
  };
  if (api === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic(options)(model);
  if (api === 'google') return (await import('@ai-sdk/google')).createGoogleGenerativeAI(options)(model);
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
      prompt.push({ role: 'user', content: [{ type: 'text', text: orSilence(message.text) }] });
    } else if (message.role === 'assistant') {
      const content = partsOf(message);
      if (content.length > 0) prompt.push({ role: 'assistant', content });
    } else {
      const output = {
        type: message.error ? 'error-text' : 'text',
        value: message.error ? orSilence(message.text) : message.text,
      } as const;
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

function optionsFor(
  { api, model }: Endpoint,
  settings: ModelSettings,
  { system = '', schema }: ModelRequest,
): LanguageModelV3CallOptions['providerOptions'] {
  if (api === 'anthropic') return { anthropic: anthropicReasoning(model, settings) };
  if (api === 'google') return { google: googleReasoning(model, settings) };
  // OpenAI routes to a cache by this key and the prompt's first words, which the arms of a run often share.
  const promptCacheKey = hashOf(system);
  return {
    openai: { store: false, strictJsonSchema: isStrict(schema), promptCacheKey, ...responsesReasoning(settings) },
  };
}

/** Anthropic's messages, Google's generateContent and OpenAI's responses, through the AI SDK's providers. */
export async function sdkWire(endpoint: Endpoint, settings: ModelSettings): Promise<Wire> {
  const model = await sdkModel(endpoint);
  const streamed = async (call: LanguageModelV3CallOptions): Promise<LanguageModelV3GenerateResult> =>
    endpoint.api === 'responses'
      ? (await sdkModel(endpoint, true)).doGenerate(call)
      : joinedParts(await model.doStream(call));
  return async (request) => {
    const { tools = [], schema, maxTokens, temperature, signal } = request;
    const call: LanguageModelV3CallOptions = {
      prompt: promptOf(request),
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        name,
        description,
        inputSchema: parameters,
        // OpenAI's default would make every optional argument a required one.
        strict: endpoint.api === 'responses' ? false : undefined,
      })),
      responseFormat: schema && { type: 'json', schema },
      maxOutputTokens: maxTokens ?? (endpoint.api === 'anthropic' ? ANTHROPIC_MAX_TOKENS : undefined),
      temperature,
      abortSignal: signal,
      providerOptions: optionsFor(endpoint, settings, request),
    };
    const { content, finishReason, usage, response, warnings } = request.stream
      ? await streamed(call)
      : await model.doGenerate(call);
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
      cacheWrites: usage.inputTokens.cacheWrite,
      charged: countOf(usage.raw?.cost) ?? undefined,
      warnings: warnings.filter((warning) => 'feature' in warning),
      model: response?.modelId ?? (response?.body as { modelVersion?: string } | undefined)?.modelVersion,
    };
  };
}
