/** One request's turn at the endpoint. */
export interface Turn {
  at: number;
}

interface Waiter {
  /** Milliseconds that must pass before the next request. */
  gap: number;
  start(turn: Turn): void;
}

/** Below this many requests a second, the limit on concurrency and the waits between retries do the work. */
const SLOWEST_PACE = 10;
const PACE_GAINED_BY_A_REPLY = 0.05;
const REMEMBERED_MS = 5000;

/**
 * Decides when each request to one endpoint may start. It holds nothing back until a 429. Then it allows only as many
 * at once, and as many a second, as the endpoint was seen to accept, and each reply raises both a little.
 */
export class Limiter {
  /** How many requests have been answered. */
  answered = 0;
  #active = 0;
  #most = Number.POSITIVE_INFINITY;
  #pace = Number.POSITIVE_INFINITY;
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
    if (outcome === 'answered') {
      this.answered++;
      this.#most += 1 / this.#most;
      this.#pace += PACE_GAINED_BY_A_REPLY;
    } else if (outcome === 'refused') {
      this.#accepted = this.#accepted.filter((other) => other !== turn && other.at > turn.at - REMEMBERED_MS);
      this.#most = Math.max(1, Math.min(this.#most, this.#active));
      this.#pace = Math.max(SLOWEST_PACE, this.#busiestSecond());
      // One second is the least that the header can say, and is asked of the refused request alone.
      if (wait > 1000) this.#nextAt = Math.max(this.#nextAt, performance.now() + wait);
    }
    this.#admit();
  }

  #busiestSecond(): number {
    let first = 0;
    let most = 0;
    for (const [index, { at }] of this.#accepted.entries()) {
      while ((this.#accepted[first]?.at ?? at) <= at - 1000) first++;
      most = Math.max(most, index - first + 1);
    }
    return most;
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
      const turn = { at: now };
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
