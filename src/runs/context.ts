import { ProviderError, UsageError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import { keyVariablesOf, type Model, type ModelSpec } from '../core/model.ts';
import { secretsIn } from '../core/redact.ts';
import type { Spend } from '../core/usage.ts';
import type { Reader } from '../issues/file.ts';
import { inRole } from '../models/ask.ts';
import { createPrompts } from '../models/prompts.ts';
import type { Project } from '../project/project.ts';

type ReaderRole = 'judge' | 'author';

/** The values in the environment that must never be stored, the keys of the project's models among them. */
export function secretsOfProject({ agent, judge, customer, author }: Project): string[] {
  return secretsIn(process.env, keyVariablesOf([agent.model, judge, customer, author]));
}

/** The model of a role. Either of the two stands in for the other. */
export function specOf(project: Project, role: ReaderRole): ModelSpec {
  const spec = project[role] ?? project.author;
  if (spec) return spec;
  throw new UsageError('This needs a judge. Set judge in duress.yaml, or give --judge MODEL.');
}

/** Where a command is nothing without one answer, a model that gave none is the user's to put right. */
export function unanswered(error: unknown): never {
  if (!(error instanceof ProviderError)) throw error;
  const fix = error.kind === 'outage' ? 'Run it again later.' : 'Use a stronger model, or one with more context.';
  throw new UsageError(`The model gave no usable answer: ${error.message} ${fix}`, { cause: error });
}

/** Lends `work` the project's models, each opened when first asked for. What they use is added to `spend`. */
export async function withReaders<T>(
  project: Project,
  { onEvent: emit = () => {}, signal }: { onEvent?: EventSink; signal?: AbortSignal },
  work: (readerOf: (role: ReaderRole) => Promise<Reader>, spend: Spend) => Promise<T>,
): Promise<T> {
  const { openHelper } = await import('./roles.ts');
  const prompts = createPrompts(project.prompts);
  const opened = new Map<string, Model>();
  const spend: Spend = {};
  try {
    return await work(async (role) => {
      const spec = specOf(project, role);
      const model = opened.get(hashOf(spec)) ?? (await openHelper(spec, { dir: project.dir, emit, prompts }));
      opened.set(hashOf(spec), model);
      return { model: inRole(model, role, spend, signal), prompts };
    }, spend);
  } finally {
    for (const model of opened.values()) await model.close?.();
  }
}
