import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProviderError } from '../../core/errors.ts';
import type { EventSink } from '../../core/events.ts';
import { hashOf } from '../../core/hash.ts';
import type { Model, ModelReply, ModelRequest, ModelSettings } from '../../core/model.ts';
import { TIMED_OUT, withinSeconds } from '../../core/time-limit.ts';
import { pricing } from '../prices.ts';
import type { Endpoint } from '../providers.ts';
import { CacheWarmer } from './cache-warmer.ts';
import { chatWire } from './chat-wire.ts';
import { type Failure, failureOf } from './failure.ts';
import { limiterFor } from './limiter.ts';
import { ollamaWire } from './ollama-wire.ts';
import { type SharedPace, shared } from './shared-pace.ts';
import type { Wire, WireReply, WireRequest } from './wire.ts';

const DEFAULT_TIMEOUT = 600;
const DEFAULT_RETRIES = 4;
const FIRST_DELAY = { outage: 250, rate: 1000 };
const LONGEST_DELAY = 30_000;
const ONLY_STREAMS =
  /(only|must|requir|enable|please).{0,40}\bstream|\bstream\w*\W.{0,30}(only|must|required)|non-?stream/i;

async function wireFor(endpoint: Endpoint, settings: ModelSettings): Promise<Wire> {
  if (endpoint.api === 'ollama') return ollamaWire(endpoint, settings);
  if (endpoint.api === 'chat') return chatWire(endpoint, settings);
  return (await import('./sdk-wire.ts')).sdkWire(endpoint, settings);
}

/** What to change in a request that the endpoint has rejected. What the user set is part of the experiment, and stays. */
function remedyFor(
  { error }: Failure,
  request: WireRequest,
  settings: ModelSettings,
): Partial<WireRequest> | undefined {
  if (!(error instanceof ProviderError) || error.kind !== 'rejected') return undefined;
  const words = error.message.replace(/^.*? answered HTTP/, '');
  if (request.stream === undefined && ONLY_STREAMS.test(words)) return { stream: true };
  if (request.temperature !== undefined && /temperature/i.test(words)) {
    return settings.temperature === undefined ? { temperature: undefined } : undefined;
  }
  return request.schema && { schema: undefined };
}

/** A model behind an HTTP API, with time limits, retries, rate limits and cost. */
export async function httpModel(endpoint: Endpoint, settings: ModelSettings, emit: EventSink): Promise<Model> {
  const { name, timeout = DEFAULT_TIMEOUT, max_retries = DEFAULT_RETRIES } = settings;
  const wire = await wireFor(endpoint, settings);
  const limiter = limiterFor(endpoint.url);
  const costOf = pricing(settings);
  /** The changes with which the endpoint answered a request that it had rejected. */
  const learnt: Partial<WireRequest> = {};
  /** It may refuse one schema for a keyword, and bind the next. */
  const refusedSchemas = new Set<string>();
  const warned = new Set<string>();

  /** It never rejects, since the limiter's turn must be handed back. The request that follows sees an abort. */
  async function waitForOthers(pace: SharedPace, signal: AbortSignal | undefined): Promise<void> {
    const wait = await pace
      .book(endpoint.url, 1000 / (settings.requests_per_second ?? Number.POSITIVE_INFINITY))
      .catch(() => 0);
    if (wait > 0) await sleep(wait, undefined, { signal }).catch(() => {});
  }

  async function attempt(request: WireRequest): Promise<WireReply | Failure> {
    const { signal } = request;
    const turn = await limiter.acquire(settings.requests_per_second, signal);
    if (shared.pace) await waitForOthers(shared.pace, signal);
    const outcome = await withinSeconds(timeout, signal, (limit) => wire({ ...request, signal: limit })).then(
      (reply) => (reply === TIMED_OUT ? hang() : reply),
      (thrown) => failureOf(thrown, endpoint, name),
    );
    if (!('error' in outcome)) {
      limiter.release(turn, 'answered');
      return outcome;
    }
    limiter.release(turn, outcome.retry === 'rate' ? 'refused' : 'failed', outcome.wait);
    if (outcome.retry === 'rate' && outcome.wait) await shared.pace?.pause(endpoint.url, outcome.wait);
    signal?.throwIfAborted();
    return outcome;
  }

  function hang(): Failure {
    const cause = `no answer in ${timeout} s`;
    const message = `${name} timed out: ${cause}. If the model is just slow, raise its timeout.`;
    return { error: new ProviderError('outage', message), cause, retry: 'outage' };
  }

  function warn({ feature, details = 'the model does not take it' }: { feature: string; details?: string }): void {
    if (warned.has(feature) || (feature === 'temperature' && settings.temperature === undefined)) return;
    warned.add(feature);
    const message = `${name} did not use its ${feature.replace(/.*\./, '')} as set: ${details.replace(/\.$/, '')}.`;
    emit({ type: 'run.warning', message, lasting: true });
  }

  function replyOf(answer: WireReply, retries: number, unbound: boolean): ModelReply {
    const { message, finish, model, usage, warnings = [] } = answer;
    warnings.forEach(warn);
    return { message, finish, model, usage: { ...usage, cost: costOf(answer) }, retries, ...(unbound && { unbound }) };
  }

  async function generate(asked: ModelRequest): Promise<ModelReply> {
    const { signal } = asked;
    signal?.throwIfAborted();
    const request: WireRequest = {
      ...asked,
      temperature: settings.temperature ?? asked.temperature,
      maxTokens: settings.max_output_tokens ?? asked.maxTokens,
      stream: settings.stream,
      ...learnt,
    };
    if (refusedSchemas.size > 0 && asked.schema && refusedSchemas.has(hashOf(asked.schema))) request.schema = undefined;
    const changes: Partial<WireRequest> = {};
    let answeredBefore = limiter.answered;
    let retries = 0;
    let used = 0;
    for (;;) {
      const outcome = await attempt(request);
      if (!('error' in outcome)) {
        const { schema: _, ...lasting } = changes;
        Object.assign(learnt, lasting);
        if ('schema' in changes) refusedSchemas.add(hashOf(asked.schema));
        return replyOf(outcome, retries, request.schema !== asked.schema);
      }
      const remedy = remedyFor(outcome, request, settings);
      if (remedy) {
        Object.assign(request, Object.assign(changes, remedy));
        continue;
      }
      if (!outcome.retry || max_retries === 0) throw outcome.error;
      // While others get through, a 429 is a queue and no outage.
      const queued = outcome.retry === 'rate' && limiter.answered > answeredBefore;
      answeredBefore = limiter.answered;
      if (!queued && used >= max_retries) throw outcome.error;
      const backoff = Math.min(FIRST_DELAY[outcome.retry] * 2 ** used, LONGEST_DELAY) * (1 - Math.random() / 4);
      const delay = Math.ceil(outcome.wait ?? backoff);
      if (!queued) used++;
      retries++;
      emit({ type: 'model.retry', model: name, attempt: retries, delay_ms: delay, cause: outcome.cause });
      await sleep(delay, undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }

  const warmer = new CacheWarmer();
  return {
    generate(request) {
      // Every trial of a run may listen to one signal.
      if (request.signal) setMaxListeners(0, request.signal);
      return warmer.send(request.system, request.signal, () => generate(request));
    },
  };
}
