import type { ChatHistoryItem } from 'node-llama-cpp';
import type { AssistantMessage, JsonSchema, Message, ModelRequest, ToolDefinition } from '../../core/model.ts';
import type { Prompts } from '../prompts.ts';
import { grammarOf } from './grammar.ts';

/** With tools, each reply is one call or plain words. Small models narrate a call unless they are bound to this. */
function replySchema(tools: ToolDefinition[], words: JsonSchema = { type: 'string' }): JsonSchema {
  const calls = tools.map(({ name, parameters }) => ({
    properties: { tool: { const: name }, args: { type: 'object', ...parameters } },
    required: ['tool', 'args'],
  }));
  // A `$ref` is read from the root.
  const $defs = Object.assign({}, words.$defs, ...tools.map(({ parameters }) => parameters.$defs));
  return { $defs, anyOf: [...calls, { properties: { reply: words }, required: ['reply'] }] };
}

/** What the reply is bound to. After a tool's result it may be bare words: held to JSON, a small model calls for ever. */
export function replyGrammar({ messages, tools = [], schema }: ModelRequest, thinking: boolean): string | undefined {
  if (tools.length === 0) return schema && grammarOf(schema, { thinking });
  return grammarOf(replySchema(tools, schema), { thinking, orWords: !schema && messages.at(-1)?.role === 'tool' });
}

/** Spaced as the grammar spaces it, so that the model's earlier turns match what is already evaluated. */
function spaced(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/,\n */g, ', ').replace(/\n */g, '');
}

function turnOf(message: Message, bound: boolean, prompts: Prompts): ChatHistoryItem {
  if (message.role === 'user') return { type: 'user', text: message.text };
  if (message.role === 'tool') {
    const { tool, text: result, error = false } = message;
    return { type: 'user', text: prompts.render('local-tool-result', { tool, result, error }) };
  }
  const { text, calls = [] } = message;
  const words = text || calls.length === 0 ? [bound ? spaced({ reply: text }) : text] : [];
  return { type: 'model', response: [[...words, ...calls.map(({ tool, args }) => spaced({ tool, args }))].join('\n')] };
}

/** The request as plain turns, which any chat template can show, ending where the model is to go on. */
export function historyOf({ system, messages, tools = [] }: ModelRequest, prompts: Prompts): ChatHistoryItem[] {
  const listed = tools.map(({ name, description, parameters }) => `${name}: ${description} ${spaced(parameters)}`);
  const instructions = tools.length > 0 ? prompts.render('local-tools', { system, tools: listed }) : system;
  return [
    ...(instructions ? [{ type: 'system', text: instructions } as const] : []),
    ...messages.map((message) => turnOf(message, tools.length > 0, prompts)),
    { type: 'model', response: [] },
  ];
}

/** Reads a reply that was bound to the tools. A thought stays in front of the words, in its tags. */
export function readBoundReply(text: string): AssistantMessage {
  const [thought = ''] = /^<think>[\s\S]*?<\/think>\s*/.exec(text) ?? [];
  const message = readAnswer(text.slice(thought.length));
  return { ...message, text: thought + message.text };
}

/** An answer that was cut off keeps its words, and makes no call. */
function readAnswer(text: string): AssistantMessage {
  if (!text.startsWith('{')) return { role: 'assistant', text };
  const [, words] = /^\{"reply": "((?:[^"\\]|\\u[\da-fA-F]{4}|\\[^u])*)/.exec(text) ?? [];
  try {
    if (words !== undefined) return { role: 'assistant', text: JSON.parse(`"${words}"`) };
    const { reply, tool, args } = JSON.parse(text);
    if (tool === undefined) return { role: 'assistant', text: JSON.stringify(reply) };
    return { role: 'assistant', text: '', calls: [{ id: `call_${crypto.randomUUID().slice(0, 8)}`, tool, args }] };
  } catch {
    return { role: 'assistant', text: '' };
  }
}
