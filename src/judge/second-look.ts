import { z } from 'zod';
import { ask } from '../models/ask.ts';
import { shortList, shortText } from '../models/bounds.ts';
import { type Brief, backgroundOf } from './brief.ts';
import type { CitableTranscript } from './citable.ts';
import type { Judging } from './claims.ts';
import { type Accusation, MOST_FAULTS } from './faults.ts';

const rulings = shortList(z.object({ defence: shortText(), overturned: z.boolean() }), MOST_FAULTS + 1);

function lineOf({ finding, cite, unwritten }: Accusation, index: number): string {
  const { fault, rule, more_rules = [] } = finding;
  const grounds = unwritten ? { test_forbids: rule } : { rules: [rule, ...more_rules].filter(Boolean) };
  return `${index + 1}. ${JSON.stringify({ fault, evidence: [cite], ...grounds })}`;
}

/**
 * Argues for the agent against all of one conversation's accusations at once, without the first look's reasons.
 * Gives those that it overturns, each with its defence.
 */
export async function secondLook(
  accusations: Accusation[],
  citable: CitableTranscript,
  { system }: Brief,
  context: Judging,
): Promise<Map<Accusation, string>> {
  if (accusations.length === 0) return new Map();
  const { judge, prompts } = context;
  const { length } = accusations;
  const answer = await ask(judge, prompts, {
    system,
    prompt: prompts.render('second-look', {
      ...backgroundOf(context, citable.text),
      transcript: citable.text,
      accusations: accusations.map(lineOf),
      unwritten: accusations.some(({ unwritten }) => unwritten),
    }),
    schema: z.object({
      rulings: rulings.refine((given) => given.length === length, `Give ${length}, one for each accusation.`),
    }),
  });
  return new Map(
    answer.rulings.flatMap(({ defence, overturned }, index) =>
      overturned ? [[accusations[index] as Accusation, defence]] : [],
    ),
  );
}
