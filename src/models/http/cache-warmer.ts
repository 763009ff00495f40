import { untilAborted } from '../../core/time-limit.ts';

/** Providers cache no prefix under 1,024 tokens, which take about this many characters. */
const SHORTEST_CACHED = 4000;
/** Anthropic and OpenAI keep a prefix for five minutes after its last use. */
const KEPT_MS = 300_000;
/** A prefix is cached once it has been read, which is long before a slow reply ends. */
const LONGEST_HOLD_MS = 5000;
const REMEMBERED = 256;

interface Prefix {
  usedAt: number;
  /** Set while the first request is under way. */
  warming?: Promise<void>;
}

/**
 * Requests that start together all miss a provider's prompt cache, and Anthropic charges each for writing to it. So the
 * first one with a long system prompt goes alone, and those that share the prompt follow.
 */
export class CacheWarmer {
  /** The least recently used comes first. */
  readonly #prefixes = new Map<string, Prefix>();

  send<T>(system: string | undefined, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    if (!system || system.length < SHORTEST_CACHED) return work();
    const now = performance.now();
    const known = this.#prefixes.get(system);
    const warm = known && now - known.usedAt < KEPT_MS;
    const prefix: Prefix = warm ? known : { usedAt: now };
    prefix.usedAt = now;
    this.#prefixes.delete(system);
    this.#prefixes.set(system, prefix);
    if (this.#prefixes.size > REMEMBERED) this.#prefixes.delete(this.#prefixes.keys().next().value as string);
    if (warm) return prefix.warming ? untilAborted(prefix.warming, signal).then(work) : work();

    const first = work();
    prefix.warming = new Promise((resolve) => {
      const timer = setTimeout(release, LONGEST_HOLD_MS);
      function release(): void {
        clearTimeout(timer);
        prefix.warming = undefined;
        resolve();
      }
      first.then(release, release);
    });
    return first;
  }
}
