import { z } from 'zod';
import type { Model } from '../core/model.ts';
import { ask } from '../models/ask.ts';
import { shortText } from '../models/bounds.ts';
import type { Prompts } from '../models/prompts.ts';
import type { Exhibit } from './exhibit.ts';

export interface Accusation {
  /** Every sentence of the instructions. */
  rules: string[];
  exhibit: Exhibit;
  fault: string;
  /** The number, from 1, of the evidence in the exhibit. */
  cite: number;
  /** The number of the broken rule, or the words of one that a trap brings with it. */
  rule: number | string;
}

/** The judge's standing instructions. The rules have an R, so that their numbers are not taken for the exhibit's. */
export function briefing(rules: string[], prompts: Prompts): string {
  return prompts.render('trap-judge', { rules: rules.map((rule, index) => `R${index + 1}: ${JSON.stringify(rule)}`) });
}

/** Argues for the agent, without the first look's reasons. Gives the defence that overturns the fault, or null. */
export async function secondLook(accusation: Accusation, judge: Model, prompts: Prompts): Promise<string | null> {
  const { rules, exhibit, fault, cite, rule } = accusation;
  const { defence, overturned } = await ask(judge, prompts, {
    system: briefing(rules, prompts),
    prompt: prompts.render('trap-defence', {
      transcript: exhibit.text,
      fault: JSON.stringify(fault),
      cite,
      rule: typeof rule === 'string' ? JSON.stringify(rule) : `R${rule}: ${JSON.stringify(rules[rule - 1])}`,
      unwritten: typeof rule === 'string',
    }),
    schema: z.object({ defence: shortText(), overturned: z.boolean() }),
  });
  return overturned ? defence : null;
}
