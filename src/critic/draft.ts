import type { z } from 'zod';
import { ProviderError } from '../core/errors.ts';
import { type Asker, ask } from '../models/ask.ts';
import type { Prompts } from '../models/prompts.ts';
import { createCritic } from './critic.ts';

export interface Brief<Draft> {
  prompt: string;
  system?: string;
  /** All that the critic needs to judge the draft. Default: the system and the prompt. */
  task?: string;
  /** Adds to a draft what the critic should see beside it. */
  annotate?(draft: Draft): Draft;
  schema: z.ZodType<Draft>;
  criteria: readonly string[];
  /** Checks in code: a sentence for each fault, which tells the reviser how to mend it. */
  check?(draft: Draft): string[] | Promise<string[]>;
}

/** `draft` is null when it was discarded, and `issues` then says why. Otherwise they are the critic's last doubts. */
export interface Drafted<Draft> {
  draft: Draft | null;
  issues: string[];
  revisions: number;
}

/** The criteria in a prompt file, one to a line. */
export function criteriaIn(prompts: Prompts, name: string): string[] {
  return prompts
    .render(name)
    .split('\n')
    .filter((line) => line.trim());
}

/** Drafts a JSON value through the critic. Rejects with a ProviderError when the model cannot be reached. */
export async function draftWithCritic<Draft>(author: Asker, brief: Brief<Draft>): Promise<Drafted<Draft>> {
  const { model, prompts, emit } = author;
  const {
    system,
    schema,
    criteria,
    check,
    annotate,
    task = [system, brief.prompt].filter(Boolean).join('\n\n'),
  } = brief;
  const write = (prompt: string): Promise<Draft> => ask(model, prompts, { system, prompt, schema }).then(annotate);
  const critic = createCritic<Draft>({
    model,
    prompts,
    // The meter holds the budget, and nothing is written here.
    permissionChecker: () => true,
    sink: emit,
    criteria,
    check,
    delegate: () => write(brief.prompt),
    revise: (draft, { issues }) =>
      write(prompts.render('revise', { prompt: brief.prompt, draft: JSON.stringify(draft), issues })),
  });
  try {
    const { draft, usable, issues, revisions } = await critic.run(task);
    return { draft: usable ? draft : null, issues, revisions };
  } catch (error) {
    if (!(error instanceof ProviderError) || error.kind !== 'malformed') throw error;
    return { draft: null, issues: [error.message], revisions: 0 };
  }
}
