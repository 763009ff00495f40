import { type Fields, fieldsOf } from '../../core/fields.ts';
import { isRecord } from '../../core/hash.ts';
import type { CallStep, Step } from '../../core/transcript.ts';
import type { Usage } from '../../core/usage.ts';
import type { Reply } from '../agent.ts';
import { resultOf } from '../tools/tool.ts';

/** A message in the shape of OpenAI's chat API. */
export type ChatMessage =
  | { role: 'user'; content: string }
  | { role: 'assistant'; content: string; tool_calls?: ChatCall[] }
  | { role: 'tool'; tool_call_id: string; content: string };

interface ChatCall {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
}

/** What a user's own agent is sent for each turn. */
export interface AgentRequest {
  /** The same for every turn of a conversation, and never used again. */
  trial: string;
  /** The arm's pack. Empty when it has none. */
  instructions: string;
  /** The conversation so far, ending with the user's new message. */
  messages: ChatMessage[];
  /** The trial's folder, when the scenario has one. */
  workspace?: string;
}

/** What it answers. */
export interface AgentResponse {
  reply?: string;
  /** The calls that it made before the reply, in order. */
  tool_calls?: { name: string; arguments?: unknown; result?: unknown }[];
  usage?: { input_tokens?: number; output_tokens?: number; cost?: number };
  model?: string;
  cut?: string;
  error?: string;
}

/** The user's message that a response answers, and a source of ids for calls that have none. */
export interface Turn {
  asked: string;
  newId(): string;
}

const TEXT_KEYS = ['reply', 'text', 'content', 'output', 'response', 'answer', 'message'];
const KEYS = [...TEXT_KEYS, 'tool_calls', 'toolCalls', 'calls', 'messages', 'choices', 'cut', 'error'];

export function jsonOrText(text: unknown): unknown {
  try {
    return typeof text === 'string' ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

export function isResponse(value: unknown): value is Fields {
  return isRecord(value) && KEYS.some((key) => key in value);
}

/** A call that was reported with no result gets an empty one, since chat APIs refuse a call without. */
export function chatMessages(steps: Step[]): ChatMessage[] {
  return steps.flatMap((step, index): ChatMessage[] => {
    if (step.type === 'user') return [{ role: 'user', content: step.text }];
    if (step.type === 'agent') return [{ role: 'assistant', content: step.text }];
    if (step.type !== 'call') return [];
    const { id, tool: name, args } = step;
    const result = steps.slice(index).find((later) => later.type === 'result' && later.id === id);
    const call: ChatCall = { id, type: 'function', function: { name, arguments: JSON.stringify(args) } };
    return [
      { role: 'assistant', content: '', tool_calls: [call] },
      { role: 'tool', tool_call_id: id, content: result?.type === 'result' ? result.text : '' },
    ];
  });
}

function callSteps(value: unknown, newId: () => string): Step[] {
  const call = { ...fieldsOf(value), ...fieldsOf(fieldsOf(value).function) };
  const tool = call.name ?? call.tool ?? call.tool_name ?? call.toolName;
  if (typeof tool !== 'string') throw new Error('a tool call has no "name"');
  const given = jsonOrText(call.arguments ?? call.args ?? call.input ?? call.parameters) ?? '';
  const args = isRecord(given) ? given : given === '' ? {} : { input: given };
  const step: CallStep = { type: 'call', id: String(call.id ?? newId()), tool, args };
  const result = call.result ?? call.output;
  return result === undefined ? [step] : [step, { type: 'result', id: step.id, tool, ...resultOf(result) }];
}

/** Text, or the text of a list of content blocks. */
function textIn(value: unknown): string {
  if (Array.isArray(value)) return value.map(textIn).filter(Boolean).join('\n');
  if (!isRecord(value)) return String(value ?? '');
  if (typeof value.text === 'string' || /thinking|reasoning/.test(String(value.type))) return textIn(value.text);
  // Passing over it could hide a tool call from the checks.
  throw new Error('a message holds more than text. Report calls under "tool_calls"');
}

function partsOf(message: Fields, newId: () => string): { said: Step[]; calls: Step[] } {
  const text = textIn(TEXT_KEYS.map((key) => message[key]).find((value) => value !== undefined && value !== null));
  const calls = [message.tool_calls ?? message.toolCalls ?? message.calls ?? message.function_call ?? []].flat();
  return { said: text.trim() ? [{ type: 'agent', text }] : [], calls: calls.flatMap((call) => callSteps(call, newId)) };
}

const ROLES: Record<string, string> = { human: 'user', ai: 'assistant', model: 'assistant', developer: 'system' };

function roleOf({ role, type }: Fields): string {
  const written = String(role ?? type ?? 'assistant').toLowerCase();
  return ROLES[written] ?? written;
}

/** The steps after the user's message, so that an agent may return the whole conversation. */
function messageSteps(messages: Fields[], { asked, newId }: Turn): Step[] {
  const fromUser = messages.map((message) => (roleOf(message) === 'user' ? textIn(message.content) : null));
  // A framework may add "user" messages of its own, and the calls before them count too.
  const start = fromUser.includes(asked) ? fromUser.lastIndexOf(asked) : fromUser.findLastIndex((own) => own !== null);
  const steps: Step[] = [];
  for (const message of messages.slice(start + 1)) {
    const role = roleOf(message);
    if (role === 'tool') {
      const call = steps.findLast((step): step is CallStep => step.type === 'call' && step.id === message.tool_call_id);
      if (call) steps.push({ type: 'result', id: call.id, tool: call.tool, ...resultOf(message.content ?? '') });
    } else if (role === 'assistant') {
      const { said, calls } = partsOf(message, newId);
      steps.push(...said, ...calls);
    } else if (role !== 'system' && role !== 'user') throw new Error(`a message has the role "${role}"`);
  }
  return steps;
}

function stepsOf(response: Fields, turn: Turn): Step[] {
  const inner = Array.isArray(response.choices) ? fieldsOf(response.choices[0]).message : response.message;
  const flat = isRecord(inner) ? { ...response, message: undefined, ...inner } : response;
  const { said, calls } = partsOf(flat, turn.newId);
  const listed = Array.isArray(response.messages) ? messageSteps(response.messages.map(fieldsOf), turn) : [];
  const lacks = (wanted: Step['type']): boolean => !listed.some(({ type }) => type === wanted);
  return [...(lacks('call') ? calls : []), ...listed, ...(lacks('agent') ? said : [])];
}

function usageOf({ usage, cost }: Fields): Usage {
  const given = fieldsOf(usage);
  const figure = (...values: unknown[]): number | null =>
    values.find((value): value is number => typeof value === 'number' && value >= 0) ?? null;
  return {
    input: figure(given.input_tokens, given.prompt_tokens, given.inputTokens, given.input),
    output: figure(given.output_tokens, given.completion_tokens, given.outputTokens, given.output),
    cached: figure(given.cached_tokens, given.cached),
    cost: figure(given.cost, cost),
  };
}

/** Reads what an agent answered, in our shape or a common one. It throws when that cannot be done faithfully. */
export function readResponse(value: unknown, turn: Turn): Reply {
  const response = typeof value === 'string' ? { reply: value } : Array.isArray(value) ? { messages: value } : value;
  if (!isResponse(response)) throw new Error('it has no "reply"');
  const { model, error, cut } = response;
  const steps = stepsOf(response, turn);
  const reply: Reply = { steps, usage: usageOf(response), ...(typeof model === 'string' && { model }) };
  if (error) return { ...reply, error: `The agent reported: ${resultOf(fieldsOf(error).message ?? error).text}` };
  if (cut) return { ...reply, cut: `The agent reported a limit: ${resultOf(cut).text}` };
  return steps.some(({ type }) => type === 'agent') ? reply : { ...reply, cut: 'The reply was empty.' };
}
