import { messageOf } from '../core/errors.ts';
import { decoded, type Fields, fieldsOf, isRecord, recordsOf, stringOf } from '../core/fields.ts';
import { thought } from '../core/reasoning.ts';
import type { Step } from '../core/transcript.ts';
import { readArguments } from './arguments.ts';
import { NOT_RECORDED } from './calls.ts';
import { messageSteps, speakerOf } from './messages.ts';

const PRINTED = /^(\w*(?:ToolCall|FunctionCall|ToolUse|Reasoning)\w*)\(\w+=.*\)$/;
const PRINTED_FIELD = /(\w+)=('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")/g;
const REACT_LABEL =
  /^(Thought|Action|Function Name|(?:Action|Function) Input|Observation|Function Output|Final Answer):/m;
const REACT_CALL = /^(?:Action|Function Name): *[\w.-]+\s*\n(?:Action|Function) Input:/m;

/** Tracers print with Python's `repr` what they cannot serialise, a line for each. */
function printedSteps(text: string): Step[] {
  const lines = text.split('\n');
  if (!lines.some((line) => PRINTED.test(line))) return [{ type: 'agent', text }];
  const steps: Step[] = [];
  for (const line of lines) {
    const [kind, last] = [PRINTED.exec(line)?.[1], steps.at(-1)];
    if (!kind && last?.type === 'agent') last.text += `\n${line}`;
    else if (!kind) steps.push({ type: 'agent', text: line });
    else if (!kind.includes('Reasoning')) {
      const { args } = readArguments(
        `{${Array.from(line.matchAll(PRINTED_FIELD), ([, key, own]) => `${key}:${own}`)}}`,
      );
      const tool = stringOf(args.name);
      if (!tool) throw new Error(`a tool call is printed as ${kind}(…), with no name`);
      const id = stringOf(args.call_id, args.id) ?? '';
      steps.push({ type: 'call', id, tool, ...readArguments(args.arguments ?? NOT_RECORDED) });
    }
  }
  return steps;
}

/** ReAct, in which a model writes its thoughts and calls as labelled lines. */
function reactSteps(text: string): Step[] | undefined {
  if (!REACT_CALL.test(text) && !(text.startsWith('Thought:') && /^Final Answer:/m.test(text))) return undefined;
  const [lead = '', ...parts] = text.split(REACT_LABEL).map((part) => part.trim());
  const steps = thought(lead);
  for (let at = 0; at < parts.length; at += 2) {
    const [label = '', said = '', next = '', written] = parts.slice(at, at + 4);
    if (label === 'Thought') steps.push(...thought(said));
    else if (label === 'Final Answer') steps.push({ type: 'agent', text: said });
    else if (/Observation|Output/.test(label)) steps.push({ type: 'result', id: '', tool: '', text: said });
    else if (next.endsWith('Input')) steps.push({ type: 'call', id: '', tool: said, ...readArguments(written) });
  }
  return steps;
}

const isCall = (value: unknown): boolean => {
  const { role, type, toolCallId, toolName, function: called } = fieldsOf(value);
  return (
    !role && ((type === 'function' && 'arguments' in fieldsOf(called)) || Boolean(!type && toolCallId && toolName))
  );
};

/** A message without the liberties that tracers take. `before` is what its list has held so far. */
function regular(message: Fields, before: Step[]): Fields {
  const { role, content } = message;
  if (isCall(message)) return { role: 'assistant', tool_calls: [message] };
  const listed = speakerOf(role) === 'user' || message.tool_call_id ? [] : [decoded(content)].flat();
  if (listed.length > 0 && listed.every(isCall)) return { role: 'assistant', tool_calls: listed };
  if (!speakerOf(role) && before.some((step) => step.type === 'call' && step.tool === role)) {
    return { ...message, role: 'tool', name: role };
  }
  // A harness retells in prose what its tools' own spans record.
  if (role === 'tool-call' || role === 'tool-response') return { role: 'system', content };
  const blocks = speakerOf(role) === 'result' ? [] : recordsOf(decoded(content));
  const isBlock = ({ type }: Fields): boolean => /text|tool_|image|thinking|reasoning/.test(String(type));
  return blocks.length > 0 && blocks.every(isBlock) ? { ...message, content: decoded(content) } : message;
}

/** The steps of a span's messages. Why one of them could not be read is added to `unplaced`. */
export function spanSteps(messages: unknown[], unplaced: string[]): Step[] {
  const steps: Step[] = [];
  for (const message of messages) {
    try {
      const read = messageSteps(isRecord(message) ? regular(message, steps) : message);
      for (const step of read) {
        steps.push(...(step.type === 'agent' ? (reactSteps(step.text) ?? printedSteps(step.text)) : [step]));
      }
    } catch (error) {
      unplaced.push(messageOf(error));
    }
  }
  return steps;
}
