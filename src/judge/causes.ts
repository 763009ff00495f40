import { z } from 'zod';
import type { Fault } from '../core/finding.ts';
import { clip } from '../core/words.ts';
import { type Asker, ask } from '../models/ask.ts';
import { shortList, shortText } from '../models/bounds.ts';

/** How many faults are sorted in one request. */
export const BATCH = 25;
/** The fault's own sentence says what went wrong. The start of its rule is enough to place it. */
const LONGEST_RULE = 40;

const answerSchema = z.object({
  causes: shortList(
    z.object({ cause: shortText(120), known: z.number(), faults: shortList(z.number(), BATCH) }),
    BATCH,
  ),
});

function lineOf({ title, rule, act }: Fault): string {
  const notes = [
    act !== 'words' && `tool ${JSON.stringify(act)}`,
    rule && `rule ${JSON.stringify(clip(rule, LONGEST_RULE))}`,
  ];
  return [JSON.stringify(title), ...notes.filter(Boolean)].join(', ');
}

/** Sorts faults by cause. Each is in exactly one, and is alone there when the model left it out or placed it twice. */
export async function causesOf<New extends Fault, Known extends Fault>(
  faults: New[],
  known: Known[],
  examples: string[],
  { model, prompts }: Pick<Asker, 'model' | 'prompts'>,
): Promise<{ known?: Known; faults: New[] }[]> {
  if (faults.length + known.length === 1) return [{ faults }];
  const { causes } = await ask(model, prompts, {
    prompt: prompts.render('causes', {
      known: known.map((fault, index) => `K${index + 1}: ${lineOf(fault)}`),
      faults: faults.map((fault, index) => `${index + 1}: ${lineOf(fault)}`),
      examples: examples.join('\n'),
    }),
    schema: answerSchema,
    temperature: 0,
  });
  const homes = faults.map((_, index) => causes.filter((cause) => cause.faults.includes(index + 1)));
  const homeOf = (index: number) => (homes[index]?.length === 1 ? homes[index][0] : undefined);
  return [
    ...causes.map((cause) => ({
      known: known[cause.known - 1],
      faults: faults.filter((_, index) => homeOf(index) === cause),
    })),
    ...faults.filter((_, index) => !homeOf(index)).map((fault) => ({ faults: [fault] })),
  ];
}
