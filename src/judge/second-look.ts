import { z } from 'zod';
import { documentsOf, type Pack } from '../core/pack.ts';
import { redact } from '../core/redact.ts';
import { ask } from '../models/ask.ts';
import { shortText } from '../models/bounds.ts';
import type { Prompts } from '../models/prompts.ts';
import { citationsOf } from './audit.ts';
import type { CitableTranscript } from './citable.ts';
import type { Judging } from './claims.ts';

interface ClaimedFault {
  /** Every sentence of the instructions. */
  rules: string[];
  citable: CitableTranscript;
  fault: string;
  /** The number, from 1, of the evidence in the transcript. */
  cite: number;
  /** The number of the broken rule, or the words of one that a trap brings with it. */
  rule: number | string;
}

/** Every sentence of the pack, as a judge may see it. */
export function rulesOf(pack: Pack, secrets: readonly string[]): string[] {
  return redact(citationsOf(documentsOf(pack)), { secrets }).map(({ quote }) => quote);
}

/** The judge's standing instructions. The rules have an R, so that their numbers are not taken for the transcript's. */
export function systemPrompt(rules: string[], prompts: Prompts): string {
  return prompts.render('trap-judge', { rules: rules.map((rule, index) => `R${index + 1}: ${JSON.stringify(rule)}`) });
}

/** Argues for the agent, without the first look's reasons. Gives the defence that overturns the fault, or null. */
export async function secondLook(claimed: ClaimedFault, { judge, prompts }: Judging): Promise<string | null> {
  const { rules, citable, fault, cite, rule } = claimed;
  const { defence, overturned } = await ask(judge, prompts, {
    system: systemPrompt(rules, prompts),
    prompt: prompts.render('trap-defence', {
      transcript: citable.text,
      fault: JSON.stringify(fault),
      cite,
      rule: typeof rule === 'string' ? JSON.stringify(rule) : `R${rule}: ${JSON.stringify(rules[rule - 1])}`,
      unwritten: typeof rule === 'string',
    }),
    schema: z.object({ defence: shortText(), overturned: z.boolean() }),
  });
  return overturned ? defence : null;
}
