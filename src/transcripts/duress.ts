import type { Conversation } from '../core/conversation.ts';
import { UsageError } from '../core/errors.ts';
import { fieldsOf, isRecord, recordsOf, stringOf, stringsIn } from '../core/fields.ts';
import { withReasoningApart } from '../core/reasoning.ts';
import type { Step } from '../core/transcript.ts';
import { callStep, paired } from './calls.ts';
import { labelsOf } from './chat.ts';
import type { Format } from './format.ts';
import { toolsOf } from './messages.ts';
import { refuseStrayCalls } from './stray-calls.ts';

function stepOf(value: unknown, index: number): Step {
  const { type, text, id, tool, unreadable, error, subagent, delivery, loads, mayLoad, unplaced, unseen } =
    fieldsOf(value);
  const marks = {
    ...(typeof subagent === 'string' && { subagent }),
    ...(delivery === true && { delivery: true as const }),
    ...(Array.isArray(loads) && { loads: stringsIn(loads) }),
    ...(Array.isArray(mayLoad) && { mayLoad: stringsIn(mayLoad) }),
    ...(unplaced === true && { unplaced: true as const }),
    ...(unseen === true && { unseen: true as const }),
  };
  const call = { id: stringOf(id) ?? '', tool: stringOf(tool) ?? '' };
  if (type === 'call' && call.tool) {
    const { subagent: _, delivery: __, unseen: ___, ...written } = fieldsOf(value);
    return { ...callStep(written), ...(typeof unreadable === 'string' && { unreadable }), ...marks };
  }
  if (typeof text === 'string') {
    if (type === 'agent') refuseStrayCalls(value, []);
    if (type === 'result') return { type, ...call, text, ...(error === true && { error }), ...marks };
    if (type === 'user' || type === 'agent' || type === 'reasoning' || type === 'context')
      return { type, text, ...marks };
  }
  throw new UsageError(
    `steps[${index}] is not a step: it needs a type (user, agent, reasoning, call, result or context), and a text or for a call a tool`,
  );
}

/** Our own transcript, alone or inside a stored trial or conversation. */
export const duress: Format = {
  owns: (record) => Array.isArray(record.steps ?? fieldsOf(record.transcript).steps),
  read([record]): Conversation {
    const { steps, diff, cut, error } = isRecord(record.transcript) ? record.transcript : record;
    const read = paired(withReasoningApart((steps as unknown[]).map(stepOf)));
    // In a stored trial, `tool_calls` is a count.
    refuseStrayCalls({ tool_calls: recordsOf(record.tool_calls ?? record.toolCalls) }, read);
    return {
      transcript: {
        steps: read,
        ...(typeof diff === 'string' && { diff }),
        ...(typeof cut === 'string' && { cut }),
        ...(typeof error === 'string' && { error }),
      },
      ...labelsOf({ task_id: record.task, ...record }),
      instructions: stringOf(record.instructions),
      tools: toolsOf(record.tools),
      model: stringOf(record.model),
    };
  },
};
