import { messageOf, ProviderError } from '../../core/errors.ts';
import type { EventSink } from '../../core/events.ts';
import { oneAtATime } from '../../core/in-turn.ts';
import type { Model, ModelReply, ModelRequest, ModelSettings } from '../../core/model.ts';
import { untilAborted } from '../../core/time-limit.ts';
import { costOf, priceOf } from '../prices.ts';
import { createPrompts, type Prompts } from '../prompts.ts';
import { historyOf, readBoundReply, replyGrammar } from './dialogue.ts';
import { modelFile } from './model-file.ts';
import { loadRuntime, type Runtime, startLlama } from './runtime.ts';
import { sourceOf } from './source.ts';

const DEFAULT_TEMPERATURE = 0.7;
const DEFAULT_MAX_TOKENS = 1024;
/** The room that a thought gets beside the answer's. */
const THOUGHT_TOKENS = 4096;

/** One copy of each file serves every role that names it. */
const loaded = new Map<string, { runtime: Promise<Runtime>; users: number }>();

/** One job at a time in the process: several at once are no faster, since one takes every core. */
const inTurn = oneAtATime();

/** A model that runs in this process. `name` is what follows `local/`. */
export async function localModel(
  name: string,
  settings: ModelSettings,
  { dir, emit, prompts = createPrompts() }: { dir: string; emit: EventSink; prompts?: Prompts },
): Promise<Model> {
  const llama = await startLlama();
  const path = await modelFile(sourceOf(name), dir, emit);
  const shared = loaded.get(path) ?? { runtime: loadRuntime(llama, path), users: 0 };
  loaded.set(path, shared);
  shared.users++;
  const runtime = await shared.runtime.catch((error: unknown) => {
    loaded.delete(path);
    throw error;
  });
  const thinking = Boolean(settings.thinking ?? (settings.reasoning_effort ?? 'none') !== 'none');
  const thoughtTokens = typeof settings.thinking === 'number' ? settings.thinking : THOUGHT_TOKENS;
  let closed = false;

  async function answer(request: ModelRequest): Promise<ModelReply> {
    const { tools = [], role = 'agent', signal } = request;
    const deadline = performance.now() + (settings.timeout ?? Infinity) * 1000;
    function checkpoint(): void {
      signal?.throwIfAborted();
      if (closed) throw new ProviderError('outage', `${settings.name} has been closed.`);
      if (performance.now() < deadline) return;
      throw new ProviderError('outage', `${settings.name} timed out after ${settings.timeout} s. Raise its timeout.`);
    }
    checkpoint();
    const { text, finish, usage } = await runtime.complete({
      role,
      history: historyOf(request, prompts),
      grammar: replyGrammar(request, thinking),
      thinking,
      maxTokens:
        settings.max_output_tokens ?? (request.maxTokens ?? DEFAULT_MAX_TOKENS) + (thinking ? thoughtTokens : 0),
      temperature: settings.temperature ?? request.temperature ?? DEFAULT_TEMPERATURE,
      contextTokens: settings.context_tokens,
      checkpoint,
    });
    return {
      message: tools.length > 0 ? readBoundReply(text) : { role: 'assistant', text },
      finish,
      usage: { ...usage, cost: costOf(usage, priceOf(settings)) },
      model: name,
    };
  }

  return {
    generate(request) {
      const reply = inTurn(() => answer(request)).catch((error: unknown) => {
        if (error instanceof ProviderError) throw error;
        throw new ProviderError('rejected', `${settings.name} failed: ${messageOf(error)}`, { cause: error });
      });
      return untilAborted(reply, request.signal);
    },
    async close() {
      if (closed) return;
      closed = true;
      if (--shared.users > 0) return;
      loaded.delete(path);
      await inTurn(runtime.dispose);
    },
  };
}
