import { type Fields, fieldsOf, recordsOf, stringOf, stringsIn } from '../../core/fields.ts';
import { thought } from '../../core/reasoning.ts';
import type { Step } from '../../core/transcript.ts';
import { addUsage, UNMEASURED, type Usage } from '../../core/usage.ts';
import { readArguments } from '../arguments.ts';
import { inOrder, type Log, spoken, sumOf, textIn, timeOf } from './log.ts';

/** A message is written again each time it changes, and its last form counts. */
function messagesOf(records: readonly Fields[]): Fields[] {
  const messages = new Map<unknown, Fields>();
  for (const record of records.filter(({ id }) => id)) {
    messages.set(record.id, { ...record, timestamp: (messages.get(record.id) ?? record).timestamp });
  }
  return [...messages.values()];
}

const responsesIn = (parts: unknown): string[] =>
  recordsOf(parts).flatMap(({ functionResponse }) => stringsIn(fieldsOf(functionResponse).response));

function usageOf({ tokens }: Fields): Usage {
  const { input, output, cached, thoughts, tool } = fieldsOf(tokens);
  return { input: sumOf(input, tool), output: sumOf(output, thoughts), cached: sumOf(cached), cost: null };
}

function stepsOf(message: Fields): Step[] {
  const parts = [message.content].flat();
  const thinking = parts.filter((part) => fieldsOf(part).thought);
  const thoughts = recordsOf(message.thoughts).map(({ subject, description }) => [subject, description]);
  return [
    ...thought(textIn([thoughts, thinking])),
    ...spoken('agent', textIn(parts.filter((part) => !thinking.includes(part)))),
    ...recordsOf(message.toolCalls).flatMap((call): Step[] => {
      const [id, tool, text] = [String(call.id), String(call.name), responsesIn(call.result).join('\n')];
      const failed = call.status !== 'success' || (tool === 'run_shell_command' && /^Exit Code: [1-9]/m.test(text));
      const result: Step[] = call.result ? [{ type: 'result', id, tool, text, ...(failed && { error: true }) }] : [];
      return [{ type: 'call', id, tool, ...readArguments(call.args) }, ...result];
    }),
  ];
}

/** Reads Gemini CLI's chat records, each as its lines, from the time `since` on. Its event stream shows less. */
export function geminiLog(chats: readonly Fields[][], since: number): Omit<Log, 'ended'> {
  const threads = chats.map((records) => ({
    subagent: records[0]?.kind === 'subagent' ? stringOf(records[0].sessionId) : undefined,
    answers: messagesOf(records).filter((message) => message.type === 'gemini' && timeOf(message) >= since),
  }));
  const timed = threads.flatMap(({ subagent, answers }) =>
    answers.flatMap((answer) =>
      stepsOf(answer).map((step) => ({ at: timeOf(answer), step: subagent ? { ...step, subagent } : step })),
    ),
  );
  const answers = threads.flatMap((thread) => thread.answers);
  return {
    steps: inOrder(timed),
    usage: answers.map(usageOf).reduce(addUsage, UNMEASURED),
    model: stringOf(
      threads.flatMap((thread) => (thread.subagent ? [] : thread.answers)).findLast(({ model }) => model)?.model,
    ),
  };
}

/** Every text of a chat record that the model went on to answer. The system prompt is not among them. */
export function receivedIn(records: readonly Fields[]): string[] {
  const messages = messagesOf(records);
  const answered = messages.findLastIndex(({ type }) => type === 'gemini');
  return messages
    .slice(0, Math.max(answered, 0))
    .flatMap(({ type, content }) => (type === 'user' ? [textIn(content), ...responsesIn(content)] : []));
}
