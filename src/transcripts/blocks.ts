import { UsageError } from '../core/errors.ts';
import { decoded, type Fields, fieldsOf, isRecord, recordsOf } from '../core/fields.ts';
import { thought, withReasoningApart } from '../core/reasoning.ts';
import type { Step } from '../core/transcript.ts';
import { callSteps, HOW_TO_REPORT, resultStep, writtenCalls } from './calls.ts';
import { blockText, contentText } from './content.ts';

export const CALL = /(?:tool_use|tool[_-]call|function_call|_call|tool[_-]invocation)$/;
export const RESULT = /(?:tool[_-](?:result|return|error)|tool_call_response|_call_(?:output|result))$/;
const REASONING = /thinking|reasoning|^thought$/i;
const SILENT = /^(?:step-start|source(?:-\w+)?|mcp_list_tools|tool-approval-\w+)$/;

/** The text of reasoning, however deep a provider keeps it. Its signature is no part of it. */
export function reasoningIn(value: unknown): string {
  if (Array.isArray(value)) return value.map(reasoningIn).filter(Boolean).join('\n');
  if (!isRecord(value)) return typeof value === 'string' ? value : '';
  const { thinking, text, reasoning, reasoningText, content, summary } = value;
  return [thinking, text, reasoning, reasoningText, content, summary].map(reasoningIn).find(Boolean) ?? '';
}

/** The steps of a block that is not speech, or undefined when it is of no such kind. */
export function unspokenSteps(block: Fields): Step[] | undefined {
  const type = String(block.type ?? block.part_kind);
  const reasoning = block.reasoningContent ?? (REASONING.test(type) || block.thought === true ? block : undefined);
  if (reasoning) return thought(reasoningIn(reasoning));
  if (SILENT.test(type)) return [];
  const call = block.functionCall ?? block.function_call ?? block.toolUse ?? block.toolInvocation;
  if (call) return callSteps(call);
  const result = block.functionResponse ?? block.function_response ?? block.toolResult;
  if (result) return [resultStep(fieldsOf(result))];
  // The AI SDK's UI messages have a type of part for each tool.
  if (/^tool-|^dynamic-tool$/.test(type) && 'state' in block)
    return callSteps({ name: block.toolName ?? type.slice(5), ...block });
  if (RESULT.test(type) || (type === 'retry-prompt' && block.tool_name)) return [resultStep(block)];
  return CALL.test(type) ? callSteps(block) : undefined;
}

/** An agent's text, as what it thought, said and called. */
export function agentSteps(text: string): Step[] {
  return withReasoningApart([{ type: 'agent', text }]).flatMap((step): Step[] => {
    if (step.type !== 'agent') return [step];
    const { said, calls } = writtenCalls(step.text);
    return [...(said ? [{ ...step, text: said }] : []), ...calls];
  });
}

/** A table or a tracer holds a list of blocks as JSON text. */
function blocksOf(content: unknown): unknown[] {
  const listed = decoded(content);
  const unspoken = recordsOf(listed).some(({ type }) =>
    [CALL, RESULT, REASONING].some((kind) => kind.test(String(type))),
  );
  return [unspoken ? listed : content].flat();
}

/** The steps of a message's content, which is text or a list of blocks. */
export function contentSteps(speaker: 'user' | 'agent' | 'context', content: unknown): Step[] {
  const steps: Step[] = [];
  for (const block of blocksOf(content)) {
    const others = isRecord(block) ? unspokenSteps(block) : undefined;
    if (others) {
      steps.push(...others);
      continue;
    }
    const text = isRecord(block) ? blockText(block) : contentText(block);
    // Guessing here could hide a tool call, and so pass a check that should fail.
    if (text === undefined) {
      throw new UsageError(`content of an unknown kind: ${JSON.stringify(block).slice(0, 60)}; ${HOW_TO_REPORT}`);
    }
    const last = steps.at(-1);
    if (text && last?.type === speaker) last.text += `\n${text}`;
    else if (text) steps.push({ type: speaker, text });
  }
  return steps.flatMap((step) => (step.type === 'agent' ? agentSteps(step.text) : step));
}

/** The results among the blocks of a tool's message. */
export function resultBlocks(content: unknown): Step[] {
  return recordsOf(content)
    .filter((block) => RESULT.test(String(block.type)) || block.functionResponse || block.function_response)
    .flatMap((block) => unspokenSteps(block) ?? []);
}
