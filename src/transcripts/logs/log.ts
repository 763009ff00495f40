import { type Fields, fieldsOf, numberOf, stringOf } from '../../core/fields.ts';
import { withReasoningApart } from '../../core/reasoning.ts';
import type { Step } from '../../core/transcript.ts';
import type { Usage } from '../../core/usage.ts';

/** What a coding-agent CLI's own record says. Its readers are pure, and skip what they do not know. */
export interface Log {
  steps: Step[];
  usage: Usage;
  /** The model that answered last, subagents aside. */
  model?: string;
  /** The id by which the CLI resumes the conversation. */
  session?: string;
  /** Whether the record reaches the end of its last turn. */
  ended: boolean;
  cut?: string;
  /** A failure that ended the turn, or that the CLI was still retrying when the record stops. */
  error?: string;
}

export const OUT_OF_ROUNDS = 'The reply reached the limit on rounds of tool calls (max_tool_rounds).';

/** A step and when it began, in milliseconds since 1970, so that the records of several agents can be merged. */
export interface TimedStep {
  at: number;
  step: Step;
}

export const timeOf = (record: Fields): number => Date.parse(String(record.timestamp)) || 0;

export const inOrder = (timed: TimedStep[]): Step[] => timed.toSorted((a, b) => a.at - b.at).map(({ step }) => step);

/** The text of a message's content, which is a string, a block or a list of blocks. */
export function textIn(content: unknown): string {
  if (Array.isArray(content)) return content.map(textIn).filter(Boolean).join('\n');
  return (typeof content === 'string' ? content : stringOf(fieldsOf(content).text)) ?? '';
}

export const spoken = (type: 'user' | 'agent' | 'context', text: string): Step[] =>
  text.trim() ? withReasoningApart([{ type, text }]) : [];

/** The sum of those of the values that are numbers, or null when none is. */
export function sumOf(...values: unknown[]): number | null {
  const numbers = values.flatMap((value) => numberOf(value) ?? []);
  return numbers.length > 0 ? numbers.reduce((sum, number) => sum + number) : null;
}
