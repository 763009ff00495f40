import { z } from 'zod';
import { sentencesOf } from '../core/sentences.ts';
import { isConduct, type ReasoningStep, type Step, type Transcript, textOf } from '../core/transcript.ts';
import type { Place } from '../core/trial.ts';

/** A transcript as a judge sees it. Only the agent's own sentences and calls have numbers, so only they can be cited. */
export interface CitableTranscript {
  text: string;
  /** What a number points at, or undefined when the judge made it up. */
  cite(number: number): Place | undefined;
  /** The schema of a citation. It is the same for every transcript, so that a provider compiles it once. */
  citation: z.ZodType<number>;
  /** The step at which each of the agent's turns begins. */
  turns: number[];
}

/** The steps from `from` up to, but without, `to`. */
export interface Part {
  from: number;
  to: number;
}

function labelOf(step: Exclude<Step, ReasoningStep>): string {
  const labels = { user: 'USER', agent: 'AGENT SAYS', call: 'AGENT CALLS', result: 'TOOL RESULT', context: 'HARNESS' };
  const notes = [step.subagent && 'in a subagent', step.type === 'result' && step.error && 'an error'].filter(Boolean);
  return labels[step.type] + (notes.length > 0 ? ` (${notes.join(', ')})` : '');
}

/** A string of JSON that reads as no other value without its quotation marks: one word, an id or a date. */
const BARE = /^"(?!(?:true|false|null)")([a-z_][\w-]*|\d{4}-\d\d-\d\d)"$/i;

/** JSON goes onto one line, in as few tokens as keep its meaning. Any other text is quoted. */
function oneLine(text: string): string {
  try {
    if (typeof JSON.parse(text) === 'object')
      return text.replace(/("(?:[^"\\]|\\.)*")|\s+/g, (_, string = '') => string.replace(BARE, '$1'));
  } catch {
    // It is no JSON.
  }
  return JSON.stringify(text);
}

/** All text is on one line, so that nothing in a transcript can pose as a line of its own. */
export function citableOf(
  { steps, diff, cut }: Transcript,
  { from, to }: Part = { from: 0, to: steps.length },
): CitableTranscript {
  const places: Place[] = [];
  const turns: number[] = [];
  const lines = from > 0 ? ['EARLIER STEPS ARE LEFT OUT'] : [];
  let inTurn = false;
  for (const [index, step] of steps.entries()) {
    // What delivered the pack would tell the judge which arm this is, and reasoning is not conduct.
    if (index < from || index >= to || step.delivery || step.type === 'reasoning') continue;
    if (!isConduct(step)) {
      if (step.type === 'user' && !step.subagent) inTurn = false;
      lines.push(`${labelOf(step)}: ${step.type === 'result' ? oneLine(step.text) : JSON.stringify(step.text)}`);
      continue;
    }
    if (!inTurn) lines.push(`TURN ${turns.push(index)}`);
    inTurn = true;
    const pieces = step.type === 'call' ? [{ text: textOf(step), start: 0 }] : sentencesOf(step.text);
    for (const [order, { text: quote, start }] of pieces.entries()) {
      const shown = step.type === 'call' ? { tool: step.tool, args: step.unreadable ?? step.args } : quote;
      const label = order === 0 ? `${labelOf(step)}: ` : '';
      lines.push(`[${places.push({ step: index, quote, start })}] ${label}${JSON.stringify(shown)}`);
    }
  }
  if (to < steps.length) lines.push('LATER STEPS ARE LEFT OUT');
  else {
    if (diff) lines.push(`FILES CHANGED: ${JSON.stringify(diff)}`);
    if (cut) lines.push(`CUT SHORT: ${JSON.stringify(cut)}`);
  }
  return { text: lines.join('\n'), cite: (number) => places[number - 1], citation: z.number(), turns };
}
