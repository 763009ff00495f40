import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Limiter } from '../../src/models/http/limiter.ts';
import { connect, DIALECTS } from './dialects.ts';

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function bucket(size) {
  let [tokens, filledAt] = [size, 0];
  return (now) => {
    tokens = Math.min(size, tokens + (now - filledAt) / 50);
    filledAt = now;
    return tokens >= 1 && tokens-- > 0;
  };
}

function windowed(counts) {
  const accepted = [];
  return (now) => accepted.filter((at) => counts(at, now)).length < 20 && accepted.push(now) > 0;
}

const fixed = (phase) => windowed((at, now) => Math.floor((at + phase) / 1000) === Math.floor((now + phase) / 1000));

/** The ways in which servers count 20 requests a second. */
const ENDPOINTS = {
  'a bucket of 20': () => bucket(20),
  'a bucket of 2': () => bucket(2),
  'a sliding second': () => windowed((at, now) => at > now - 1000),
  'fixed seconds, met early': () => fixed(100),
  'fixed seconds, met midway': () => fixed(500),
  'fixed seconds, met late': () => fixed(900),
};

describe('on a simulated clock', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  /** Makes 400 requests. One that is refused is told to retry after a second. */
  async function simulate(accepts, { latency, concurrency, perSecond }) {
    const limiter = new Limiter();
    const start = performance.now();
    let left = 400;
    let refusals = 0;
    async function work() {
      while (left-- > 0) {
        let turn = await limiter.acquire(perSecond);
        while (!accepts(performance.now() - start)) {
          refusals++;
          await sleep(1);
          limiter.release(turn, 'refused', 1000);
          await sleep(1000);
          turn = await limiter.acquire(perSecond);
        }
        await sleep(latency);
        limiter.release(turn, 'answered');
      }
    }
    const done = Promise.all(Array.from({ length: concurrency }, work)).then(() => performance.now());
    await vi.runAllTimersAsync();
    return { rate: 400_000 / ((await done) - start), refusals };
  }

  describe.each(Object.entries(ENDPOINTS))('%s', (_, endpoint) => {
    test.each([
      [2, 4],
      [2, 32],
      [100, 8],
      [500, 64],
    ])('is used to 85 percent, at a latency of %i ms and a concurrency of %i', async (latency, concurrency) => {
      const { rate, refusals } = await simulate(endpoint(), { latency, concurrency });
      expect(rate).toBeGreaterThanOrEqual(17);
      expect(refusals).toBeLessThan(200);
    });
  });

  test('requests_per_second is kept from the first request', async () => {
    const { rate, refusals } = await simulate(bucket(2), { latency: 2, concurrency: 32, perSecond: 20 });
    expect(refusals).toBe(0);
    expect(rate).toBeCloseTo(20, 0);
  });

  test('a long Retry-After holds back every request, and one that waits can be cancelled', async () => {
    const limiter = new Limiter();
    limiter.release(await limiter.acquire(), 'refused', 20_000);
    const cancelled = new AbortController();
    const leaving = limiter.acquire(undefined, cancelled.signal);
    const started = vi.fn();
    limiter.acquire().then(started);
    cancelled.abort(new Error('Cancelled'));
    await expect(leaving).rejects.toThrow('Cancelled');
    await vi.advanceTimersByTimeAsync(19_900);
    expect(started).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(200);
    expect(started).toHaveBeenCalled();
  });

  test('after a 429, no more run at once than the endpoint accepted', async () => {
    const limiter = new Limiter();
    const turns = await Promise.all(Array.from({ length: 8 }, () => limiter.acquire()));
    for (const turn of turns.slice(3)) limiter.release(turn, 'refused');
    const started = vi.fn();
    limiter.acquire().then(started);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(started).not.toHaveBeenCalled();
    limiter.release(turns[0], 'failed');
    await vi.advanceTimersByTimeAsync(0);
    expect(started).toHaveBeenCalled();
  });
});

test('no request is lost to 429s while others get through, whatever max_retries is', async () => {
  const { compatible } = DIALECTS;
  const unlucky = ({ body }) => body.messages[0].content === 'unlucky';
  let refusals = 0;
  const { ask } = await connect(
    compatible,
    async (request) => {
      if (!unlucky(request) || ++refusals > 4) return { body: compatible.reply({ text: 'Hi' }) };
      return { ...compatible.errors.rate, headers: { 'retry-after-ms': '20' } };
    },
    { max_retries: 1 },
  );
  let done = false;
  const reply = ask({ messages: [{ role: 'user', text: 'unlucky' }] }).finally(() => {
    done = true;
  });
  while (!done) await ask();
  expect(await reply).toMatchObject({ message: { text: 'Hi' }, retries: 4 });
});
