import { spawn } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { modelFile } from '../../src/models/local/model-file.ts';
import { sourceOf } from '../../src/models/local/source.ts';
import { openModel } from '../../src/models/open-model.ts';
import { needs } from '../support/needs.ts';

const user = (text) => ({ role: 'user', text });
const lookup = { name: 'orders.get', description: 'Finds an order.', parameters: { type: 'object', properties: {} } };

describe('a real llama-server', { ...needs('local-model', 'llama-server'), timeout: 120_000 }, () => {
  let server;
  let base_url;
  beforeAll(async () => {
    const file = await modelFile(sourceOf('HuggingFaceTB/SmolLM2-135M-Instruct'), '.', () => {});
    const flags = '--host 127.0.0.1 --port 0 --api-key made-up-key --ctx-size 512 --parallel 1 --threads 1 --no-warmup';
    server = spawn(process.env.DURESS_TEST_LLAMA_SERVER, ['--model', file, ...flags.split(' ')], { env: {} });
    let log = '';
    for (const pipe of [server.stdout, server.stderr]) pipe.on('data', (chunk) => (log += chunk));
    const root = await vi.waitUntil(() => /listening on (http:\S+)/.exec(log)?.[1], 100_000);
    await vi.waitUntil(async () => (await fetch(`${root}/health`)).ok, 100_000);
    base_url = `${root}/v1`;
  }, 600_000);
  afterAll(() => server?.kill());

  const open = (settings, key = 'made-up-key') => {
    vi.stubEnv('SERVER_KEY', key);
    const fixed = {
      name: 'm',
      base_url,
      api_key_env: 'SERVER_KEY',
      temperature: 0,
      max_output_tokens: 10,
      // After a stream, the server closes a connection that it said it would keep.
      max_retries: 2,
    };
    return openModel({ ...fixed, ...settings });
  };

  describe.each(['chat', 'responses', 'anthropic'])('as %s', (api) => {
    test.each([false, true])('holds a conversation, with stream %s', async (stream) => {
      const model = await open({ api, stream });
      const messages = [user('What is the capital of France?')];
      const { message, usage } = await model.generate({ messages });
      expect(message.text).toContain('Paris');
      expect(usage.input).toBeGreaterThan(20);
      const call = { id: 'c1', tool: lookup.name, args: {} };
      messages.push(
        message,
        user(''),
        { role: 'assistant', text: '', calls: [call] },
        { role: 'tool', ...call, text: 'Sent' },
      );
      expect((await model.generate({ messages, tools: [lookup] })).usage.input).toBeGreaterThan(usage.input);
    });

    test('a bad key and a long prompt are told apart', async () => {
      await expect((await open({ api }, 'wrong-key')).generate({ messages: [user('Hi')] })).rejects.toThrow(
        'Set SERVER_KEY',
      );
      await expect((await open({ api })).generate({ messages: [user('word '.repeat(600))] })).rejects.toMatchObject({
        kind: 'overflow',
      });
    });
  });

  test('binds a schema, as chat', async () => {
    const schema = { type: 'object', properties: { a: { enum: [7] } }, required: ['a'], additionalProperties: false };
    const { message } = await (await open({ max_output_tokens: 30 })).generate({ messages: [user('Hi')], schema });
    expect(JSON.parse(message.text)).toEqual({ a: 7 });
  });
});
