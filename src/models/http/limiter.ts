/** One request's turn at the endpoint. */
export interface Turn {
  at: number;
  /** Infinity while it is under way. */
  until: number;
  /** Whether a limit was in force when it started. */
  limited: boolean;
}

interface Waiter {
  /** Milliseconds that must pass before the next request. */
  gap: number;
  start(turn: Turn): void;
}

/** Below this many requests a second, the limit on concurrency and the waits between retries do the work. */
const SLOWEST_PACE = 10;
const PACE_GAINED_BY_A_REPLY = { searching: 0.5, settled: 0.05 };
const PACE_KEPT_AFTER_A_REFUSAL = 0.85;
const REMEMBERED_MS = 5000;

/** The most turns that overlap, when each lasts until `endOf` it. They are given in the order that they started. */
function peakOf(turns: Turn[], endOf: (turn: Turn) => number): number {
  const ends = Float64Array.from(turns, endOf).sort();
  let ended = 0;
  let peak = 0;
  for (const [index, { at }] of turns.entries()) {
    while ((ends[ended] ?? Number.POSITIVE_INFINITY) <= at) ended++;
    peak = Math.max(peak, index + 1 - ended);
  }
  return peak;
}

/**
 * Decides when each request to one endpoint may start. It holds nothing back until a 429. Then it allows only as many
 * at once, and as many a second, as the endpoint was seen to accept, and each reply raises both. A refused
 * burst says little about the steady rate, so they rise fast until a request within them is refused, and then slowly.
 */
export class Limiter {
  /** How many requests have been answered. */
  answered = 0;
  #active = 0;
  #most = Number.POSITIVE_INFINITY;
  #pace = Number.POSITIVE_INFINITY;
  #phase: 'searching' | 'settled' = 'searching';
  #cutAt = Number.NEGATIVE_INFINITY;
  #nextAt = 0;
  #accepted: Turn[] = [];
  #waiting = new Set<Waiter>();
  #timer: NodeJS.Timeout | undefined;

  /** Waits for a turn, which must be handed to `release`. */
  acquire(perSecond: number | undefined, signal: AbortSignal | undefined): Promise<Turn> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(waiter);
        this.#admit();
        reject(signal?.reason);
      };
      const waiter: Waiter = {
        gap: perSecond ? 1000 / perSecond : 0,
        start(turn) {
          signal?.removeEventListener('abort', leave);
          resolve(turn);
        },
      };
      this.#waiting.add(waiter);
      this.#admit();
      if (this.#waiting.has(waiter)) signal?.addEventListener('abort', leave, { once: true });
    });
  }

  /** `wait` is the Retry-After of a request that was refused for its rate, in milliseconds. */
  release(turn: Turn, outcome: 'answered' | 'refused' | 'failed', wait = 0): void {
    this.#active--;
    turn.until = performance.now();
    if (outcome === 'answered') {
      this.answered++;
      this.#most += this.#phase === 'searching' ? 1 : 1 / this.#most;
      this.#pace += PACE_GAINED_BY_A_REPLY[this.#phase];
    } else if (outcome === 'refused') {
      this.#accepted = this.#accepted.filter((other) => other !== turn && other.until > turn.at - REMEMBERED_MS);
      this.#most = Math.max(
        1,
        Math.min(
          this.#most,
          peakOf(this.#accepted, ({ until }) => until),
        ),
      );
      // A second that straddles two of the server's own can hold twice its limit, so a pace that failed is cut too.
      if (turn.limited && turn.at > this.#cutAt + 1000) {
        this.#pace *= PACE_KEPT_AFTER_A_REFUSAL;
        this.#cutAt = turn.at;
        this.#phase = 'settled';
      }
      const busiestSecond = peakOf(this.#accepted, ({ at }) => at + 1000);
      this.#pace = Math.max(SLOWEST_PACE, Math.min(this.#pace, busiestSecond));
      // One second is the least that the header can say, and is asked of the refused request alone.
      this.#nextAt = Math.max(this.#nextAt, turn.until + (wait > 1000 ? wait : 1000 / this.#pace));
    }
    this.#admit();
  }

  #admit(): void {
    clearTimeout(this.#timer);
    for (const waiter of this.#waiting) {
      if (this.#active >= Math.floor(this.#most)) return;
      const now = performance.now();
      if (now < this.#nextAt) {
        this.#timer = setTimeout(() => this.#admit(), Math.ceil(this.#nextAt - now));
        return;
      }
      // A timer fires a little late. Counting from when it was due keeps the pace from drifting down.
      const gap = Math.max(waiter.gap, 1000 / this.#pace);
      this.#nextAt = (now - this.#nextAt < gap / 4 ? this.#nextAt : now) + gap;
      const turn = { at: now, until: Number.POSITIVE_INFINITY, limited: Number.isFinite(this.#pace) };
      if (this.#accepted.push(turn) > 4096) this.#accepted.splice(0, 2048);
      this.#active++;
      this.#waiting.delete(waiter);
      waiter.start(turn);
    }
  }
}

const limiters = new Map<string, Limiter>();

/** All roles that call one endpoint share its limiter. */
export function limiterFor(url: string): Limiter {
  const limiter = limiters.get(url) ?? new Limiter();
  limiters.set(url, limiter);
  return limiter;
}
