import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProviderError } from '../../core/errors.ts';
import type { EventSink } from '../../core/events.ts';
import type { Model, ModelReply, ModelRequest, ModelSettings } from '../../core/model.ts';
import { TIMED_OUT, withinSeconds } from '../../core/time-limit.ts';
import { costOf, priceOf } from '../prices.ts';
import { type Endpoint, OPENAI_URL } from '../providers.ts';
import { CacheWarmer } from './cache-warmer.ts';
import { chatWire } from './chat-wire.ts';
import { type Failure, failureOf } from './failure.ts';
import { limiterFor } from './limiter.ts';
import { ollamaWire } from './ollama-wire.ts';
import { type SharedPace, shared } from './shared-pace.ts';
import type { Wire, WireReply } from './wire.ts';

const DEFAULT_TIMEOUT = 600;
const DEFAULT_RETRIES = 4;
const FIRST_DELAY = { outage: 250, rate: 1000 };
const LONGEST_DELAY = 30_000;
const CACHE_WRITE_SURCHARGE = 0.25;

async function wireFor(endpoint: Endpoint, settings: ModelSettings): Promise<Wire> {
  const { provider, url } = endpoint;
  if (provider === 'ollama') return ollamaWire(endpoint, settings.context_tokens);
  // Whatever stands in for OpenAI speaks chat completions, and seldom the newer Responses API.
  const responses = url === OPENAI_URL || url.endsWith('/responses');
  if (provider === 'compatible' || (provider === 'openai' && !responses)) return chatWire(endpoint);
  return (await import('./sdk-wire.ts')).sdkWire(endpoint);
}

/** The option to do without, when the endpoint has rejected a request that had it. */
function dispensable({ error }: Failure, request: ModelRequest): 'schema' | 'temperature' | undefined {
  if (!(error instanceof ProviderError) || error.kind !== 'rejected') return undefined;
  if (request.temperature !== undefined && /temperature/i.test(error.message)) return 'temperature';
  return request.schema && 'schema';
}

/** A model behind an HTTP API, with time limits, retries, rate limits and cost. */
export async function httpModel(endpoint: Endpoint, settings: ModelSettings, emit: EventSink): Promise<Model> {
  const { name, timeout = DEFAULT_TIMEOUT, max_retries = DEFAULT_RETRIES } = settings;
  const wire = await wireFor(endpoint, settings);
  const limiter = limiterFor(endpoint.url);
  const price = priceOf(settings);
  /** Options that the endpoint has rejected, and then answered without. */
  const unsupported: Pick<ModelRequest, 'schema' | 'temperature'> = {};

  /** It never rejects, since the limiter's turn must be handed back. The request that follows sees an abort. */
  async function waitForOthers(pace: SharedPace, signal: AbortSignal | undefined): Promise<void> {
    const wait = await pace
      .book(endpoint.url, 1000 / (settings.requests_per_second ?? Number.POSITIVE_INFINITY))
      .catch(() => 0);
    if (wait > 0) await sleep(wait, undefined, { signal }).catch(() => {});
  }

  async function attempt(request: ModelRequest): Promise<WireReply | Failure> {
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

  function priced({ cacheWrites = 0, usage, ...reply }: WireReply, retries: number): ModelReply {
    const cost = costOf(usage, price);
    const surcharge = (cacheWrites * CACHE_WRITE_SURCHARGE * (price?.input ?? 0)) / 1e6;
    return { ...reply, usage: { ...usage, cost: cost === null ? null : cost + surcharge }, retries };
  }

  async function generate(asked: ModelRequest): Promise<ModelReply> {
    const { signal } = asked;
    signal?.throwIfAborted();
    const request = {
      ...asked,
      temperature: settings.temperature ?? asked.temperature,
      maxTokens: settings.max_output_tokens ?? asked.maxTokens,
      ...unsupported,
    };
    const dropped: typeof unsupported = {};
    let answeredBefore = limiter.answered;
    let retries = 0;
    let used = 0;
    for (;;) {
      const outcome = await attempt(request);
      if (!('error' in outcome)) {
        Object.assign(unsupported, dropped);
        return priced(outcome, retries);
      }
      const option = dispensable(outcome, request);
      // A temperature that the user set is part of the experiment.
      if (option && !(option === 'temperature' && settings.temperature !== undefined)) {
        request[option] = dropped[option] = undefined;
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
