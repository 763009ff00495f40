import { z } from 'zod';
import type { Model } from '../core/model.ts';
import { jsonSchemaOf, readJson } from '../models/ask.ts';
import type { Prompts } from '../models/prompts.ts';

// The issues come first, so that a model bound to the schema gives its reasons before its verdict.
const critiqueSchema = z.object({ issues: z.array(z.string()), verdict: z.enum(['pass', 'issues', 'fail']) });

export type Critique = z.infer<typeof critiqueSchema>;

export interface Submission {
  task: string;
  draft: unknown;
  criteria: readonly string[];
}

/** One request, never repeated. A reply that cannot be read is a `fail`: nothing is known to be right about the draft. */
export async function requestCritique(model: Model, prompts: Prompts, submission: Submission): Promise<Critique> {
  const { task, draft, criteria } = submission;
  const text = prompts.render('critic-case', {
    task,
    criteria,
    draft: typeof draft === 'string' ? draft : JSON.stringify(draft),
  });
  const { message, finish } = await model.generate({
    system: prompts.render('critic'),
    messages: [{ role: 'user', text }],
    schema: jsonSchemaOf(critiqueSchema),
  });
  const read = readJson(message.text, critiqueSchema);
  if ('value' in read) return read.value;
  const problem = finish === 'length' ? 'It reached the output limit.' : read.problem.replace(/\s+/g, ' ');
  return { verdict: 'fail', issues: [`The critique was malformed. ${problem}`] };
}
