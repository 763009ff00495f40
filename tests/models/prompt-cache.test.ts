import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CacheWarmer } from '../../src/models/http/cache-warmer.ts';
import { connect, DIALECTS } from './dialects.ts';

// A model whose price does not rise with the length of the prompt.
const anthropic = { ...DIALECTS.anthropic, name: 'anthropic/claude-sonnet-4-6' };
const long = (word) => `${word} `.repeat(2000);

test('of requests that start together, one for each system prompt writes the cache and the rest read it', async () => {
  const cache = new Set();
  const { ask } = await connect(anthropic, async ({ body }) => {
    const { text } = body.system[0];
    const kind = cache.has(text) ? 'cache_read_input_tokens' : 'cache_creation_input_tokens';
    await sleep(30);
    cache.add(text);
    return { body: { ...anthropic.reply({ text: 'Hi' }), usage: { input_tokens: 0, output_tokens: 0, [kind]: 1e6 } } };
  });
  const replies = await Promise.all(['red', 'green', 'red', 'green', 'red'].map((arm) => ask({ system: long(arm) })));
  expect(replies.map(({ usage }) => usage.cached)).toEqual([0, 0, 1e6, 1e6, 1e6]);
  // At a list price of $3 for a million tokens, a write costs a quarter more and a read a tenth.
  expect(replies.map(({ usage }) => usage.cost)).toEqual([3.75, 3.75, 0.3, 0.3, 0.3]);
});

test('OpenAI gets one cache key for each system prompt', async () => {
  const openai = DIALECTS['openai responses'];
  const { ask, requests } = await connect(openai, () => ({ body: openai.reply({ text: 'Hi' }) }));
  for (const system of ['red', 'green', 'red']) await ask({ system });
  const [red, green, again] = requests.map(({ body }) => body.prompt_cache_key);
  expect(again).toBe(red);
  expect(green).not.toBe(red);
});

test.each([
  ['is too short to be cached', 'Be brief.', () => new Promise(() => {}), 0],
  ['fails', long('red'), () => Promise.reject(new Error('Outage')), 0],
  ['hangs', long('red'), () => new Promise(() => {}), 5000],
])('the others go on when the first request %s', async (_, system, first, wait) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const warmer = new CacheWarmer();
  const second = vi.fn(async () => {});
  warmer.send(system, undefined, first).catch(() => {});
  warmer.send(system, undefined, second);
  await vi.advanceTimersByTimeAsync(wait);
  expect(second).toHaveBeenCalled();
});
