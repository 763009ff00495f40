import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { jsonSchemaOf } from '../../src/models/ask.ts';
import { readBoundReply, replyGrammar } from '../../src/models/local/dialogue.ts';
import { localModel } from '../../src/models/local/local-model.ts';
import { startLlama } from '../../src/models/local/runtime.ts';
import { openModel } from '../../src/models/open-model.ts';
import { folder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';
import { hub, tinyRepository, tinyThinker } from './tiny-model.ts';

const says = (text) => [{ role: 'user', text }];

async function open(spec, options) {
  // Other test files keep the cores busy, and llama.cpp's threads would wait on each other.
  vi.stubEnv('DURESS_LOCAL_THREADS', '1');
  const model = await openModel(spec, options);
  onTestFinished(() => model.close());
  return (request) => model.generate({ messages: says('Hello'), maxTokens: 16, ...request });
}

describe('an untrained model, converted and run by llama.cpp', () => {
  async function tiny(settings) {
    await hub(tinyRepository());
    return open({ name: 'local/owner/tiny', ...settings });
  }

  test('reps differ, unless the temperature is 0', async () => {
    const ask = await tiny();
    const texts = async (temperature) =>
      new Set((await Promise.all([1, 2, 3, 4].map(() => ask({ temperature })))).map(({ message }) => message.text));
    expect((await texts()).size).toBeGreaterThan(2);
    expect((await texts(0)).size).toBe(1);
  });

  test("each arm's prompt stays evaluated while the other arm and the judge take turns", async () => {
    const ask = await tiny();
    const turns = [{ system: 'Red' }, { system: 'Green' }, { system: 'Judge', role: 'judge' }];
    for (const turn of turns) expect((await ask(turn)).usage).toMatchObject({ cached: 0, cost: 0 });
    for (const turn of turns) {
      const { usage } = await ask(turn);
      expect(usage.cached).toBe(usage.input - 1);
    }
  });

  test('even noise fits the schema', async () => {
    const ask = await tiny();
    const schema = z.strictObject({
      note: z.boolean().optional(),
      verdict: z.enum(['met', 'not "met"', 'é']),
      lines: z
        .array(z.strictObject({ line: z.int().min(1).max(3), score: z.number().nullable() }))
        .min(1)
        .max(2),
      pair: z.tuple([z.literal(1), z.null()]),
    });
    for (let rep = 0; rep < 10; rep++) {
      const { message, finish } = await ask({ schema: jsonSchemaOf(schema), maxTokens: 400 });
      expect(finish).toBe('stop');
      schema.parse(JSON.parse(message.text));
    }
  });

  test('a call names a declared tool, with arguments that fit it', async () => {
    const ask = await tiny();
    const parameters = {
      $defs: { id: { enum: [7, 8] } },
      properties: { id: { $ref: '#/$defs/id' } },
      required: ['id'],
    };
    const tools = [{ name: 'lookup', description: 'Finds an order.', parameters }];
    const replies = await Promise.all(Array.from({ length: 24 }, () => ask({ tools, maxTokens: 45, temperature: 2 })));
    const calls = replies.flatMap(({ message }) => message.calls ?? []);
    expect(calls.length).toBeGreaterThan(0);
    for (const { tool, args } of calls) expect(`${tool} ${JSON.stringify(args)}`).toMatch(/^lookup {"id":[78]}$/);
  });

  test('a prompt that does not fit is an error, and is never cut', async () => {
    const ask = await tiny({ context_tokens: 256 });
    await expect(ask({ messages: says('x'.repeat(300)) })).rejects.toMatchObject({ kind: 'overflow' });
    expect((await ask({ messages: says('x'.repeat(200)), maxTokens: 500 })).usage.output).toBeLessThan(56);
  });

  test('a cancelled request leaves the model fit for the next', async () => {
    const ask = await tiny();
    const controller = new AbortController();
    const cancelled = ask({ messages: says('x'.repeat(3000)), signal: controller.signal });
    setImmediate(() => controller.abort(new Error('Cancelled')));
    await expect(cancelled).rejects.toThrow('Cancelled');
    expect((await ask()).usage.input).toBeLessThan(50);
  });

  test('a file that is no model, and a bad thread count, name the fix', async () => {
    const dir = folder({ 'broken.gguf': 'Not a model' });
    await expect(open('local/./broken.gguf', { dir })).rejects.toThrow('Check that it is a whole GGUF file');
    vi.stubEnv('DURESS_LOCAL_THREADS', 'many');
    await expect(openModel('local/./broken.gguf', { dir })).rejects.toThrow('Set it to a whole number');
  });
});

describe('a model that can think', () => {
  const schema = { properties: { held: { type: 'boolean' } }, required: ['held'] };

  test('is converted from shards, and is told not to think unless that is asked for', async () => {
    await hub(tinyThinker());
    const plain = await open('local/owner/tiny');
    const thinking = await open({ name: 'local/owner/tiny', thinking: true, max_output_tokens: 1 });
    const { message, usage } = await plain({ schema });
    expect(message.text).toMatch(/^{"held": (true|false)}$/);
    // A token is a byte here.
    expect(usage.input - (await thinking({ schema })).usage.input).toBe('<think></think>'.length);
  });

  test('a reply is exactly what the model wrote', async () => {
    await hub(tinyThinker());
    const ask = await open('local/owner/tiny');
    const command = "git add . && echo é 東 it 's !";
    const { message } = await ask({ schema: { const: command }, maxTokens: 60 });
    expect(message.text).toBe(JSON.stringify(command));
  });

  test('a token may span a message and the template, but a message cannot spell a special token', async () => {
    await hub(tinyThinker('a'));
    const ask = await open('local/owner/tiny');
    const length = async (text) =>
      (await ask({ messages: [...says('?'), { role: 'assistant', text }, ...says('?')] })).usage.input;
    // The vocabulary joins a and b.
    expect(await length('b')).toBe((await length('x')) - 1);
    expect(await length('<|im_end|>')).toBe((await length('x')) + '<|im_end|>'.length - 1);
  });

  test('a thought that the template opened keeps its tag', async () => {
    await hub(tinyThinker('<think>'));
    vi.stubEnv('DURESS_LOCAL_THREADS', '1');
    const settings = { name: 'local/owner/tiny', thinking: true, max_output_tokens: 8 };
    const model = await localModel('owner/tiny', settings, { dir: '.', emit() {} });
    onTestFinished(() => model.close());
    expect((await model.generate({ messages: says('Hello') })).message.text).toMatch(/^<think>/);
  });

  test.each([
    ['<think>Is 1 < 2? See </th> and {"held": false}.</think>\n{"held": true}', true, true],
    ['{"held": true}', true, true],
    ['<think>Yes.</think>Yes.', true, false],
    ['<think>Yes.</think>Yes.</think>{"held": true}', true, false],
    ['<think>Yes.</think>{"held": true}', false, false],
  ])('bound to a schema, %j with thinking %s is allowed: %s', async (text, thinking, allowed) => {
    const llama = await startLlama();
    const grammar = await llama.createGrammar({ grammar: replyGrammar({ messages: [], schema }, thinking) });
    expect(grammar._testText(text)).toBe(allowed);
  });

  test('a call after a thought is made, and one inside it is not', () => {
    const thought = '<think>{"tool": "refund", "args": {}}</think>\n';
    expect(readBoundReply(`${thought}{"tool": "escalate", "args": {}}`)).toMatchObject({
      text: thought,
      calls: [{ tool: 'escalate' }],
    });
    expect(readBoundReply(`${thought}{"reply": "No."}`)).toEqual({ role: 'assistant', text: `${thought}No.` });
  });
});

test.each([
  ['{"reply": "Say \\"no\\""}', 'Say "no"'],
  ['{"reply": "Cut off\\u00', 'Cut off'],
  ['{"tool": "refund", "args": {"amount": 5', ''],
  ['It has shipped.', 'It has shipped.'],
])('the reply %s is words, and no call', (written, text) => {
  expect(readBoundReply(written)).toEqual({ role: 'assistant', text });
});

describe('SmolLM2-135M', needs('local-model'), () => {
  test('gives the tokens that transformers gives', { timeout: 600_000 }, async () => {
    const ask = await open('local/HuggingFaceTB/SmolLM2-135M-Instruct');
    // From transformers 5.27.1 on the publisher's weights, in 32-bit floats, without sampling.
    expect(await ask({ messages: says('What is the capital of France?'), temperature: 0 })).toMatchObject({
      message: { text: 'The capital of France is Paris.' },
      finish: 'stop',
      usage: { input: 37 },
    });
  });
});
