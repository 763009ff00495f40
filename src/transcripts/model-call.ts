import { decoded, type Fields, fieldsOf, isRecord, stringOf } from '../core/fields.ts';
import type { ToolDefinition } from '../core/model.ts';
import { readArguments } from './arguments.ts';
import { replyMessages, requestMessages, requestPrompt, requestTools } from './chat.ts';
import { contentText } from './content.ts';
import { isAnyMessage, isMessage, splitInstructions, toolsOf } from './messages.ts';
import type { Exchange } from './span.ts';
import { spanSteps } from './span-steps.ts';
import { callsWithin } from './stray-calls.ts';

const SPEAKER_LINE = /^(?:system|developer|user|human|assistant|ai|tool): /gim;

/** LangChain's integration lists a tool's definition among the messages. */
function isDefinition(message: unknown): message is { content: Fields } {
  return (
    isMessage(message) && message.role === 'tool' && !message.tool_call_id && toolsOf([message.content]) !== undefined
  );
}

/** The messages of a request, or its one text. */
function askedIn(value: unknown): unknown[] | string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.length === 1 && typeof value[0] === 'string' ? value[0] : value.flat();
  if (isMessage(value)) return [value];
  const request = fieldsOf(value);
  const { prompt, input, query, question, message, contents, task, args } = request;
  const asked = requestMessages(request) ?? (Array.isArray(prompt) ? prompt : undefined);
  return asked
    ? askedIn(asked)
    : (stringOf(prompt, input, query, question, message, contents, task, [args].flat()[0]) ?? []);
}

function answeredIn(value: unknown, unplaced: string[]): unknown[] {
  const printed = typeof value === 'string' && value.startsWith("{'role'") && readArguments(value).args;
  const { content, completion, tool_calls } = fieldsOf(value);
  const reply = isMessage(printed) ? printed : isMessage(content) ? content : value;
  const messages = replyMessages(reply);
  if (messages.length > 0 || !isRecord(reply)) return messages;
  if (tool_calls) return [{ role: 'assistant', content: content ?? completion, tool_calls }];
  for (const [path] of callsWithin(reply)) unplaced.push(`a model's output holds a tool call at "${path}"`);
  // Structured output is still what the agent said.
  return Object.keys(reply).length > 0 ? replyMessages(JSON.stringify(reply)) : [];
}

export interface Recorded extends Exchange {
  prompt?: string;
  tools?: ToolDefinition[];
  flat?: true;
}

/** One call to a model. A span may record each side in several ways, which are given best first. */
export function readExchange(inputs: unknown[], outputs: unknown[]): Recorded {
  const unplaced: string[] = [];
  const [requests, replies] = [inputs.map(decoded), outputs.map(decoded)];
  const readings = requests.map(askedIn).filter((asked) => asked.length > 0);
  const asked = readings.find((own) => Array.isArray(own) && own.some(isAnyMessage)) ?? readings[0] ?? [];
  const flat = typeof asked === 'string';
  if (flat && (asked.match(SPEAKER_LINE)?.length ?? 0) > 1) unplaced.push('several turns are recorded as one text');
  const messages = flat ? [{ role: 'user', content: asked }] : asked;
  const spoken = messages.filter((message) => !isDefinition(message));
  const { instructions, steps: input } = splitInstructions(spanSteps(spoken, unplaced));
  const reply = replies.find((own) => own !== undefined && own !== null && own !== '' && contentText(own) !== '[]');
  const bodies = [...requests.map(fieldsOf), { ...fieldsOf(reply), system: undefined }];
  const beside = bodies.map(requestPrompt).find(Boolean);
  const prompts = beside && !instructions?.includes(beside) ? [beside, instructions] : [instructions];
  return {
    input,
    output: spanSteps(answeredIn(reply, unplaced), unplaced),
    prompt: prompts.filter(Boolean).join('\n\n') || undefined,
    tools:
      bodies.map(requestTools).find(Boolean) ?? toolsOf(messages.filter(isDefinition).map(({ content }) => content)),
    ...(flat && { flat }),
    ...(unplaced.length > 0 && { unplaced }),
  };
}
