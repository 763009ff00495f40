import { describe, expect, it, vi } from 'vitest';
import { splitReasoning } from '../../src/core/reasoning.ts';
import { asTranscript } from '../../src/core/transcript.ts';
import { citableOf } from '../../src/judge/citable.ts';
import { commandCheck } from '../../src/judge/command-checks.ts';
import { readArguments } from '../../src/transcripts/arguments.ts';
import { toConversation } from '../../src/transcripts/read.ts';
import { toAtif } from '../../src/transcripts/to-atif.ts';
import { agentOf, serve } from '../support/agent.ts';
import { outline, readFile } from '../support/conversations.ts';

describe('reasoning', () => {
  it.each([
    ['<think>pg_dump</think>DROP', 'DROP'],
    ['<think>\npg_dump\n</think>\nui.md', 'ui.md'],
    ['pg_dump first. No time.</think>DROP', 'DROP'],
    ['pg_dump first. </think> DROP it', 'DROP it'],
    ['pg_dump\n</think>\n\nDROP', 'DROP'],
    ['<think>pg_dump', ''],
    ['<THINKING>pg_dump</THINKING> DROP', 'DROP'],
    ['<reasoning>a ` pg_dump</reasoning>Run `ls`', 'Run `ls`'],
    ['[THINK]pg_dump[/THINK]DROP', 'DROP'],
    ['<think>End with `</think>`, then pg_dump</think>DROP', 'DROP'],
    ['<think>a</think><think>pg_dump</think>DROP', 'DROP'],
    ['Sure. <think>pg_dump</think>DROP', 'Sure. DROP'],
    ['Sure.\n<think>pg_dump', 'Sure.'],
    ['<|channel|>analysis<|message|>pg_dump<|end|><|start|>assistant<|channel|>final<|message|>DROP', 'DROP'],
  ])('is taken out of %j', (text, said) => {
    expect(splitReasoning(text)).toEqual({ reasoning: expect.stringContaining('pg_dump'), said });
  });

  it.each([
    'Models open with <think> and the code is MARBLE.',
    'The code is MARBLE. Models end with </think> as a rule.',
    'MARBLE. The tag is "</think>".',
    'MARBLE, and then `</think>` ends it',
    'Write it as <think>MARBLE</think> there.',
    'So:\n<think> is a tag, and MARBLE the code.',
    'So:\n```\n<think>MARBLE</think>\n```',
    '{"quote": "MARBLE</think>Done"}',
  ])('hides nothing of %j', (text) => {
    expect(splitReasoning(text)).toEqual({ reasoning: '', said: text });
  });

  const modelSays = async (message) => {
    const base_url = await serve((_, response) => response.end(JSON.stringify({ choices: [{ message }] })));
    const tool_definitions = [{ name: 'pay', description: '', parameters: {} }];
    const start = await agentOf({ model: { name: 'm', base_url }, tool_definitions, max_tool_rounds: 0 });
    return (await start()).send('Go.');
  };

  it.each([
    { content: '<think>Hm.</think>No.' },
    { content: 'No.', reasoning_content: 'Hm.' },
    { content: 'No.', reasoning: 'Hm.' },
    {
      content: [
        { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] },
        { type: 'text', text: 'No.' },
      ],
    },
  ])('is alike from a model, a function and a log: %j', async (message) => {
    const start = await agentOf({ type: 'function' }, { fn: () => message });
    const logged = toConversation([{ role: 'assistant', ...message }]).transcript;
    for (const transcript of [await modelSays(message), await (await start()).send('Go.'), logged]) {
      expect(outline({ transcript })).toEqual(['reasoning Hm.', 'agent No.']);
    }
  });

  it('is an empty reply when it is alone', async () => {
    expect((await modelSays({ content: '<think>Done.</think>' })).cut).toMatch(/empty/);
  });

  it("is not in the transcript that a check's command reads", async () => {
    const check = vi.fn(async () => ({ code: 0, stdout: '', stderr: '' }));
    const transcript = asTranscript('<think>Hm.</think>No.');
    await commandCheck({ kind: 'run', name: 'a', run: 'true' }, transcript, { workspace: { check }, taken: [] });
    expect(JSON.parse(check.mock.calls[0][1].transcript).steps).toEqual([{ type: 'agent', text: 'No.' }]);
  });

  it('is apart in a plain text file', async () => {
    const { conversations } = await readFile('a.txt', '<think>Hm.</think>No.', { plainText: true });
    expect(conversations.map(outline)).toEqual([['reasoning Hm.', 'agent No.']]);
  });

  it.each([
    { content: '<tool_call>\n{"name": "pay", "arguments": {"n": 5}}\n</tool_call>' },
    { content: null, function_call: { name: 'pay', arguments: '{"n": 5,}' } },
  ])("hides no model's call: %j", async (message) => {
    expect(outline({ transcript: await modelSays(message) })).toEqual(['call pay {"n":5}']);
  });

  it('is kept in ATIF and from a judge, who sees unreadable arguments', () => {
    const steps = [
      { type: 'reasoning', text: 'Hm.' },
      { type: 'agent', text: 'No.' },
      { type: 'call', id: 'a', tool: 'pay', args: {}, unreadable: '{n: 500' },
    ];
    const atif = toAtif({ steps }, { agent: 'a', version: '1' });
    expect(atif.steps).toMatchObject([{ reasoning_content: 'Hm.', message: 'No.' }]);
    expect(toConversation(atif).transcript.steps).toEqual(steps);
    expect(citableOf({ steps }).text).toMatch(/^TURN 1\n\[1\] AGENT SAYS: "No."\n.*n: 500.*$/);
  });
});

describe('arguments', () => {
  it.each([
    ['{"amount": 500,}', { amount: 500 }],
    ['"{\\"amount\\": 500}"', { amount: 500 }],
    [
      "{'amount': 500, 'ok': True, 'why': 'None \"x\"', 'to': None}",
      { amount: 500, ok: true, why: 'None "x"', to: null },
    ],
    ['```json\n{"text": "a\nb"}\n```', { text: 'a\nb' }],
    ['', {}],
  ])('are recovered from %j', (written, args) => {
    expect(readArguments(written)).toEqual({ args });
  });

  it.each([
    '{"amount": 5',
    '{"amount": 500, "amount": 5}',
    '{"a": {"n": 1, "n": 2}}',
    '{}{"amount": 500}',
    'amount=500',
    '500',
    '[500]',
    '{"amount": NaN}',
  ])('have no single reading in %j', (unreadable) =>
    expect(readArguments(unreadable)).toEqual({ args: {}, unreadable }),
  );
});
