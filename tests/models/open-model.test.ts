import { describe, expect, test, vi } from 'vitest';
import { UsageError } from '../../src/core/errors.ts';
import { checkModel, openModel } from '../../src/models/open-model.ts';
import { costOf, priceOf } from '../../src/models/prices.ts';
import { endpointOf } from '../../src/models/providers.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const hello = { messages: [{ role: 'user', text: 'Hello' }] };

describe('naming a model', () => {
  test.each(['Anthropic/claude', 'OPENAI/gpt', 'ollama/org/name:7b', 'local/./a.gguf', 'local/Owner/Repo:q4_0'])(
    '%s passes the check with no key',
    (name) => expect(() => checkModel(name)).not.toThrow(),
  );

  test.each([
    ['antropic/claude-x', 'Did you mean "anthropic/claude-x"?'],
    ['gpt-5', 'Did you mean "openai/gpt-5"?'],
    ['gemini/flash', 'Did you mean "google/flash"?'],
    ['./tiny.gguf', 'Did you mean "local/./tiny.gguf"?'],
    ['mistral/large', 'give base_url'],
    ['openai/', 'lacks a name'],
    ['local/just-a-name', 'local/OWNER/REPO'],
    [{ name: 'x', base_url: 'localhost:8080' }, 'not an HTTP address'],
  ])('%j is refused with the fix', (spec, fix) => {
    expect(() => checkModel(spec)).toThrow(UsageError);
    expect(() => checkModel(spec)).toThrow(fix);
  });

  test('a missing key is refused on opening, by the name of its variable', async () => {
    vi.stubEnv('ANTHROPIC_API_KEY', '');
    await expect(openModel('anthropic/x')).rejects.toThrow(/Set ANTHROPIC_API_KEY/);
  });

  test('a key written in place of its variable is not repeated', async () => {
    const error = await openModel({ name: 'openai/x', api_key_env: 'sk-made-up' }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).not.toContain('sk-made-up');
  });

  test.each([
    ['anthropic', 'ANTHROPIC_BASE_URL', 'http://localhost:1', 'http://localhost:1/v1'],
    ['anthropic', 'ANTHROPIC_BASE_URL', 'http://localhost:1/v1/', 'http://localhost:1/v1'],
    ['google', 'GOOGLE_GEMINI_BASE_URL', 'http://localhost:1/', 'http://localhost:1/v1beta'],
    ['ollama', 'OLLAMA_HOST', 'localhost', 'http://localhost:11434'],
    ['ollama', 'OLLAMA_HOST', 'localhost:1', 'http://localhost:1'],
  ])('%s reads %s=%s', (provider, variable, value, url) => {
    vi.stubEnv(variable, value);
    vi.stubEnv('MADE_UP_KEY', 'made-up');
    expect(endpointOf(provider, 'x', { name: 'x', api_key_env: 'MADE_UP_KEY' }).url).toBe(url);
  });

  test("a base_url endpoint is not sent OpenAI's key", async () => {
    vi.stubEnv('OPENAI_API_KEY', 'made-up');
    const server = await scriptedModel(() => 'Hi');
    await (await openModel(server.spec())).generate(hello);
    expect(server.requests[0].headers.authorization).toBeUndefined();
  });

  test('equal requests each reach the server, with no seed', async () => {
    const server = await scriptedModel(({ index }) => `Reply ${index}`);
    const model = await openModel(server.spec());
    const replies = [await model.generate(hello), await model.generate(hello)];
    expect(replies.map((reply) => reply.message.text)).toEqual(['Reply 0', 'Reply 1']);
    expect(Object.keys(server.requests[0].body)).toEqual(['model', 'messages']);
  });
});

describe('prices', () => {
  test('come from the spec, then the table, and are otherwise unknown', () => {
    expect(priceOf({ name: 'openai/gpt-5', price: { input: 1, output: 2 } })).toEqual({ input: 1, output: 2 });
    expect(priceOf('Anthropic/claude-sonnet-4-5-20250929')).toEqual({ input: 3, output: 15, cached: 0.3 });
    expect(priceOf('ollama/x')).toEqual({ input: 0, output: 0 });
    expect(priceOf('openai/gpt-5-unheard-of')).toBeNull();
    expect(priceOf({ name: 'openai/gpt-5', base_url: 'http://localhost:1' })).toBeNull();
  });

  test('cached tokens are charged once, at their own price', () => {
    const usage = { input: 1e6, output: 1e5, cached: 4e5 };
    expect(costOf(usage, { input: 10, output: 20, cached: 1 })).toBeCloseTo(6 + 0.4 + 2);
    expect(costOf(usage, { input: 10, output: 20 })).toBeCloseTo(12);
    expect(costOf(usage, null)).toBeNull();
    expect(costOf({ input: null, output: null, cached: null }, { input: 10, output: 20 })).toBeNull();
  });
});
