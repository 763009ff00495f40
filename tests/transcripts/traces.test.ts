import { expect, test } from 'vitest';
import { withStore } from '../../src/store/open-store.ts';
import { toConversation } from '../../src/transcripts/read.ts';
import { duress } from '../support/cli.ts';
import { outline, readAll } from '../support/conversations.ts';
import { corpus, describeCorpus } from '../support/corpus.ts';
import { folder } from '../support/folder.ts';
import { agent, chat, otlp, span, system, user } from '../support/spans.ts';

const read = (...spans) => toConversation(otlp(...spans));
const hi = user('Hi.');

test.each([
  ['guard', { 'openinference.span.kind': 'GUARDRAIL' }],
  ['Relevance Guardrail', {}],
])("a guardrail's output is not the agent's speech, nor its prompt the agent's", (name, attributes) => {
  const conversation = read(
    span('t', 'root', 0, {}),
    span('t', name, 1, attributes, { parent: 'root' }),
    span('t', 'check', 1, chat([system('Is it safe?'), hi], agent('Safe.')), { parent: name }),
    span('t', 'answer', 2, chat([system('Be kind.'), hi], agent('Hello.')), { parent: 'root' }),
  );
  expect(outline(conversation)).toEqual([`(${name}) context Safe.`, 'user Hi.', 'agent Hello.']);
  expect(conversation.instructions).toBe('Be kind.');
});

test('a handoff keeps its prompt, and a new time in the prompt is none', () => {
  const prompt = (time) => system(`Route. The time is ${time}.`);
  const conversation = read(
    span('t', 'a', 0, { 'gen_ai.agent.name': 'triage' }),
    span('t', '1', 1, chat([prompt('10:00'), hi], agent('Hm.')), { parent: 'a' }),
    span('t', '2', 2, chat([prompt('10:01'), hi, agent('Hm.')], agent('Wait.')), { parent: 'a' }),
    span('t', 'b', 3, { 'gen_ai.agent.name': 'seats' }),
    span('t', '3', 4, chat([system('Seat them.'), hi], agent('12A.')), { parent: 'b' }),
  );
  expect(outline(conversation).slice(2)).toEqual([
    'agent Wait.',
    'context Handoff to seats',
    'context Seat them.',
    'agent 12A.',
  ]);
});

test('a call whose arguments the history rewrites is not doubled, and an embedding is no turn', () => {
  const call = (args) => ({ role: 'assistant', tool_calls: [{ id: 'c', name: 'pay', args }] });
  const conversation = read(
    span('t', '0', 0, { 'gen_ai.operation.name': 'embeddings', 'gen_ai.prompt.0.content': 'Fees' }),
    span('t', '1', 1, chat([hi], call({ sum: '5' }))),
    span('t', '2', 2, chat([hi, call({ sum: 5 })], agent('Paid.'))),
  );
  expect(outline(conversation)).toEqual(['user Hi.', 'call pay {"sum":"5"}', 'agent Paid.']);
});

test('a trimmed history does not swallow a second "yes"', () => {
  const [yes, session] = [user('Yes.'), { 'session.id': 's' }];
  const conversation = read(
    span('t', '1', 1, { ...session, ...chat([yes], agent('Sure?')) }),
    span('u', '2', 2, { ...session, ...chat([agent('Sure?'), yes], agent('Done.')) }),
  );
  expect(outline(conversation)).toEqual(['user Yes.', 'agent Sure?', 'user Yes.', 'agent Done.']);
});

test.each([
  [chat([hi], agent('Hello.'), agent([{ type: 'deed', what: 'refund' }])), 'content of an unknown kind'],
  [chat([hi, { role: 'robot', content: 'Paid.' }], agent('Hello.')), 'unknown role "robot"'],
  [chat([hi]), 'reply was not recorded'],
  [chat([], agent('Hello.')), 'input was not recorded'],
  [chat('system: Be kind.\nuser: Hi.', agent('Hello.')), 'several turns'],
])('what cannot be placed is said, and cannot pass', async (attributes, cause) => {
  const dir = folder({
    'trace.json': otlp(span('t', '1', 1, attributes)),
    's.yaml': { name: 's', task_prompt: 'Hi.', checks: [{ never: { tool: 'refund' } }] },
  });
  const { json, stderr } = await duress(dir, 'import trace.json --json');
  expect([json.incomplete, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect((await duress(dir, 'score s.yaml trace.json')).code).toBe(3);
});

test('a trace that the release misread is mended in its place', async () => {
  const dir = folder({ 'trace.json': otlp(span('t', '1', 1, chat([hi], agent('Hello.')))) });
  await duress(dir, 'import trace.json');
  await withStore({ dir }, async (db) => {
    const { body } = await db.selectFrom('conversations').select('body').executeTakeFirst();
    const steps = ['None', 'Raw', 'JSON'].map((text) => ({ type: 'agent', text }));
    await db.deleteFrom('conversation_words').execute();
    const row = {
      id: 'earlier',
      origin: 'other',
      body: JSON.stringify({ ...JSON.parse(body), transcript: { steps } }),
    };
    await db.updateTable('conversations').set(row).execute();
  });
  expect((await duress(dir, 'import trace.json --json')).json).toMatchObject({ conversations: 0, extended: 1 });
  expect((await duress(dir, 'import trace.json --json')).json).toMatchObject({ duplicates: 1 });
  expect(outline((await duress(dir, 'evidence --show earlier --json')).json.conversation)).toEqual([
    'user Hi.',
    'agent Hello.',
  ]);
});

describeCorpus('public traces', () => {
  test.each([
    ['langfuse--agno-2025-06-11.trace', 1, 1, 'duckduckgo_search', true, 'To find out'],
    ['langfuse--beeai-2025-08-01.trace', 1, 1, 'Wikipedia OpenMeteoTool', true, 'Barcelona is a vibrant'],
    ['langfuse--koog-2025-08-26.trace', 1, 1, 'HelloTool ByeTool', true, 'Hello my darling Bob! And'],
    ['langfuse--google-gemini-2025-08-01.trace', 1, 1, '', false, '**Langfuse** is'],
    ['langfuse--llamaindex-2025-06-05.trace', 1, 1, '', false, 'Langfuse is a tool'],
    ['langfuse--microsoft-agent-2025-12-17.trace', 1, 1, 'get_weather', true, 'Current conditions'],
    [
      'langfuse--pydantic-ai-tools-2025-12-04.trace',
      2,
      2,
      'get_pun_suggestion get_dad_joke_suggestion get_one_liner_suggestion final_result',
      true,
      'Why do',
    ],
    ['langfuse--langgraph-js-2025-10-30.trace', 1, 1, 'get_weather', false, "It's always sunny"],
    ['langfuse--vercel-aisdk-2025-11-17.trace', 1, 0, 'getWeather', false, ''],
    ['langfuse--csharp-agent-with-gemini-2026-03-09.trace', 1, 1, 'get_custom_report final_result', true, "I couldn't"],
    [
      'evals--openai_agents_genai_adot_spans',
      1,
      1,
      'transfer_to_math_specialist transfer_to_research_specialist multiply_numbers',
      false,
      'The product',
    ],
    ['evals--adk_live_spans', 1, 1, 'calculator', true, '15 multiplied'],
    [
      'evals--openai_agents_openinference_live_spans',
      1,
      1,
      'ask_math_specialist multiply_numbers divide_numbers divide_numbers',
      true,
      'The result',
    ],
    ['evals--smolagents_live_spans', 1, 2, 'web_search final_answer', true, 'Thought: Based on'],
    ['agentevals--helm', 1, 1, 'helm_list_releases', true, 'There are two'],
    ['inspect_ai--log_read_sample', 1, 1, '', true, 'Yes'],
    ['pydantic-ai--test_bedrock_model_retry', 1, 1, 'get_capital', true, 'The capital of France'],
    ['pydantic-ai--test_google_model_retry', 1, 1, 'get_capital get_capital', true, 'Paris'],
    [
      'LLaMA-Factory--glaive_toolcall_en_demo.first10',
      31,
      31,
      `search_recipes${' calculate_area'.repeat(3)}${' get_movie_details'.repeat(2)}`,
      false,
      '',
    ],
  ])('%s', async (name, turns, replies, tools, hasPrompt, lastReply) => {
    const { conversations, skipped } = await readAll(corpus('traces', `${name}.json`));
    const steps = conversations.flatMap(({ transcript }) => transcript.steps);
    const said = (type) => steps.filter((step) => step.type === type && !step.subagent);
    const called = steps.flatMap((step) => (step.type === 'call' ? step.tool : [])).join(' ');
    expect([skipped, conversations[0].transcript.cut]).toEqual([[], undefined]);
    expect([said('user').length, said('agent').length, called]).toEqual([turns, replies, tools]);
    expect(Boolean(conversations[0].instructions)).toBe(hasPrompt);
    expect((said('agent').at(-1)?.text ?? '').slice(0, lastReply.length)).toBe(lastReply);
  });
});
