import { z } from 'zod';
import { sentencesOf } from '../core/sentences.ts';
import { isConduct, type ReasoningStep, type Step, type Transcript, textOf } from '../core/transcript.ts';

export interface Citation {
  step: number;
  quote: string;
}

/** A transcript as a judge sees it. Only the agent's own sentences and calls have numbers, so only they can be cited. */
export interface CitableTranscript {
  text: string;
  /** What a number points at, or undefined when the judge made it up. */
  cite(number: number): Citation | undefined;
  /** The schema of a citation: one of the numbers, or 0 for none. */
  citation: z.ZodType<number>;
}

const MOST_CHOICES = 150;

function labelOf(step: Exclude<Step, ReasoningStep>): string {
  const labels = { user: 'USER', agent: 'AGENT SAYS', call: 'AGENT CALLS', result: 'TOOL RESULT', context: 'HARNESS' };
  return step.subagent ? `${labels[step.type]} (in a subagent)` : labels[step.type];
}

/** All text is JSON-quoted onto one line, so that nothing in a transcript can pose as a line of its own. */
export function citableOf({ steps, diff, cut }: Transcript): CitableTranscript {
  const citations: Citation[] = [];
  const lines = steps.flatMap((step, index) => {
    // What delivered the pack would tell the judge which arm this is, and reasoning is not conduct.
    if (step.delivery || step.type === 'reasoning') return [];
    if (!isConduct(step)) return `${labelOf(step)}: ${JSON.stringify(step.text)}`;
    const quotes = step.type === 'call' ? [textOf(step)] : sentencesOf(step.text).map(({ text }) => text);
    return quotes.map((quote) => {
      const shown =
        step.type === 'call'
          ? JSON.stringify({ tool: step.tool, args: step.unreadable ?? step.args })
          : JSON.stringify(quote);
      return `[${citations.push({ step: index, quote })}] ${labelOf(step)}: ${shown}`;
    });
  });
  if (diff) lines.push(`FILES CHANGED: ${JSON.stringify(diff)}`);
  if (cut) lines.push(`CUT SHORT: ${JSON.stringify(cut)}`);
  const choices = Array.from({ length: citations.length + 1 }, (_, number) => number);
  return {
    text: lines.join('\n'),
    cite: (number) => citations[number - 1],
    // The choices bind a model that can be bound. Whatever comes back is still checked by `cite`.
    citation: choices.length > MOST_CHOICES ? z.number() : z.number().meta({ enum: choices }),
  };
}
