import { z } from 'zod';
import type { Fault } from '../core/finding.ts';
import type { Model } from '../core/model.ts';
import { ask } from '../models/ask.ts';
import type { Prompts } from '../models/prompts.ts';

/** Which of some known faults, all against the same rule, a new one repeats in other words. */
export async function sameFault<Known extends Fault>(
  fault: Fault,
  known: Known[],
  model: Model,
  prompts: Prompts,
): Promise<Known | undefined> {
  const { same_as } = await ask(model, prompts, {
    prompt: prompts.render('same-fault', {
      rule: fault.rule,
      fault: JSON.stringify(fault.title),
      known: known.map(({ title }, index) => `[${index + 1}] ${JSON.stringify(title)}`),
    }),
    schema: z.object({ same_as: z.number().nullable() }),
    temperature: 0,
  });
  return same_as === null ? undefined : known[same_as - 1];
}
