import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { UsageError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import type { Model, ModelSpec } from '../core/model.ts';
import { redact } from '../core/redact.ts';
import { count, inMemory, parseWith, positive } from '../core/schema.ts';
import type { Asker } from '../models/ask.ts';
import { createPrompts } from '../models/prompts.ts';
import { openProject, type Project, type ProjectOptions } from '../project/project.ts';
import { explained, openStore } from '../store/open-store.ts';
import type { Database } from '../store/schema.ts';
import { Meter } from './meter.ts';
import { type Helper, openHelper } from './roles.ts';

export interface ContextOptions extends ProjectOptions {
  concurrency?: number;
  /** US dollars, over all roles. */
  budget?: number;
  tokenBudget?: number;
  onEvent?: EventSink;
  /** Interrupts the command. What it has finished is kept. */
  signal?: AbortSignal;
}

/** What every command that plays trials takes. */
export interface RunOptions extends ContextOptions {
  /** Exactly this many for each scenario and arm. */
  reps?: number;
  /** Stop early when decided, and at the latest after this many. Default 20, or more for a suite that must hold. */
  maxReps?: number;
  seed?: number;
  /** Give the plan and its estimated cost, and call no model. */
  dryRun?: boolean;
  /** Run shells even where they cannot be confined. */
  unconfined?: boolean;
}

/** All that a command has, made once. The store and the models are opened when first asked for. */
export interface Context {
  project: Project;
  meter: Meter;
  emit: EventSink;
  /** The lasting warnings so far. */
  caveats: Set<string>;
  signal: AbortSignal;
  store(): Promise<Database>;
  /** A judge, customer or author, which is shown no secret. Its calls are not counted until a meter is around it. */
  open(spec: ModelSpec, prompts: Asker['prompts']): Promise<Model>;
  /** The project's model for a role, or else `spec`, behind the command's meter. */
  asker(role: Helper, spec?: ModelSpec | null): Promise<Asker>;
}

const numbersSchema = z
  .object({ reps: count, maxReps: count, concurrency: count, budget: positive, tokenBudget: count, seed: z.int() })
  .partial();

/** The model of a role. The author stands in for a judge, as the judge does for the others. */
export function specOf(project: Project, role: Helper): ModelSpec {
  const spec = project[role] ?? project.author;
  if (spec) return spec;
  throw new UsageError('This needs a judge. Set judge in duress.yaml, or give --judge MODEL.');
}

/** Lends `work` a context, and closes all that it opened. */
export async function withContext<T>(options: RunOptions, work: (context: Context) => Promise<T>): Promise<T> {
  parseWith(numbersSchema, inMemory(options, 'options'));
  if (options.reps && options.maxReps) throw new UsageError('Give --reps or --max-reps, not both.');
  const project = openProject(options);
  const { onEvent, signal = new AbortController().signal } = options;
  const caveats = new Set<string>();
  const emit: EventSink = (event) => {
    if (event.type === 'run.warning' && event.lasting) caveats.add(event.message);
    onEvent?.(event);
  };
  setMaxListeners(0, signal);
  const meter = new Meter({ dollars: options.budget, tokens: options.tokenBudget });
  const models = new Map<string, Promise<Model>>();
  let db: Promise<Database> | undefined;

  const open: Context['open'] = async (spec, prompts) => {
    const opening = models.get(hashOf(spec)) ?? openHelper(spec, { dir: project.dir, emit, prompts });
    models.set(hashOf(spec), opening);
    const model = await opening;
    const hide = <Text>(text: Text): Text => redact(text, { secrets: project.secrets, onlyValues: true });
    return {
      generate: (asked) => model.generate({ ...asked, system: hide(asked.system), messages: hide(asked.messages) }),
    };
  };
  const asker: Context['asker'] = async (role, spec) => {
    const prompts = createPrompts(project.prompts);
    return { model: meter.around(await open(spec ?? specOf(project, role), prompts), role, signal), prompts, emit };
  };
  try {
    return await work({ project, meter, emit, caveats, signal, store: () => (db ??= openStore(project)), open, asker });
  } catch (error) {
    throw explained(error, project);
  } finally {
    await Promise.allSettled([...models.values()].map(async (model) => (await model).close?.()));
    await db?.then((opened) => opened.destroy()).catch(() => {});
  }
}
