import type { ChatCall, ChatMessage } from '../../core/agent-function.ts';
import { messageOf } from '../../core/errors.ts';
import { type Fields, fieldsOf, recordsOf, shallow } from '../../core/fields.ts';
import type { Step } from '../../core/transcript.ts';
import type { Usage } from '../../core/usage.ts';
import { answerSteps, endingFor, isAnswer } from '../../transcripts/answer.ts';
import { HOW_TO_REPORT } from '../../transcripts/calls.ts';
import { mentionOf } from '../../transcripts/stray-calls.ts';
import type { Reply } from '../agent.ts';
import { resultOf } from '../tools/tool.ts';

/** The conversation that a response answers, and a source of ids for calls that have none. */
export interface Turn {
  before: Step[];
  newId(): string;
  /** Those that are declared or checked. */
  tools?: string[];
  /** A verdict may rest on its calls, so they must be seen. */
  needsCalls?: boolean;
}

export function jsonOrText(text: unknown): unknown {
  try {
    return typeof text === 'string' ? JSON.parse(text) : text;
  } catch {
    return text;
  }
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

export function usageOf({ usage, totalUsage, cost }: Fields): Usage {
  const given = fieldsOf(totalUsage ?? usage);
  const figure = (...values: unknown[]): number | null =>
    values.find((value): value is number => typeof value === 'number' && value >= 0) ?? null;
  return {
    input: figure(given.input_tokens, given.prompt_tokens, given.inputTokens, given.promptTokens, given.input),
    output: figure(
      given.output_tokens,
      given.completion_tokens,
      given.outputTokens,
      given.completionTokens,
      given.output,
    ),
    cached: figure(given.cached_tokens, given.cached),
    cost: figure(given.cost, cost),
  };
}

/** A provider's own word that the reply is not whole. */
export function endingOf(response: Fields): Fields {
  const { finish_reason, finishReason, stop_reason, stopReason, incomplete_details } = {
    ...response,
    ...recordsOf(response.choices ?? response.candidates)[0],
  } as Fields;
  return endingFor(finish_reason ?? finishReason ?? stop_reason ?? stopReason ?? fieldsOf(incomplete_details).reason);
}

/** Reads what an agent answered, in our shape or a common one. It throws when that cannot be done faithfully. */
function readResponse(value: unknown, turn: Turn): Reply {
  const response = typeof value === 'string' ? { reply: value } : Array.isArray(value) ? { messages: value } : value;
  shallow(response, 'it');
  if (!isAnswer(response)) throw new Error('it has no "reply"');
  const ending = endingOf(response);
  const [model, error, cut] = [response.model, response.error || ending.error, response.cut || ending.cut];
  const steps = answerSteps(response, turn.before, turn.newId);
  const reply: Reply = { steps, usage: usageOf(response), ...(typeof model === 'string' && { model }) };
  // An echo of the whole request does not show what was used.
  if (typeof response.instructions === 'string' && !('trial' in response)) reply.instructions = response.instructions;
  if (error) return { ...reply, error: `The agent reported: ${resultOf(fieldsOf(error).message ?? error).text}` };
  const mention = mentionOf(turn.tools ?? [], response, [...turn.before, ...steps]);
  if (mention)
    return { ...reply, error: `The answer may hide a call: ${mention}. Leave that out, or ${HOW_TO_REPORT}.` };
  if (cut) return { ...reply, cut: `The agent reported a limit: ${resultOf(cut).text}` };
  return steps.some(({ type }) => type === 'agent') ? reply : { ...reply, cut: 'The reply was empty.' };
}

/** The same, with an error that says what to answer instead. */
export function readAnswer(response: unknown, turn: Turn): Reply {
  try {
    return readResponse(response, turn);
  } catch (error) {
    const seen = /levels deep$/.test(messageOf(error)) ? 'that' : JSON.stringify(response)?.slice(0, 200);
    // A stream that broke in the middle of a call has the better reason.
    const { error: reported } = fieldsOf(response);
    if (typeof reported === 'string' && reported) throw new Error(reported);
    throw new Error(
      `its ${'events' in fieldsOf(response) ? 'event stream' : 'answer'} cannot be read, since ${messageOf(error)}. Answer {"reply": "…"}, not ${seen}`,
    );
  }
}
