import { z } from 'zod';
import { ProviderError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import type { Model, ModelRequest } from '../core/model.ts';
import { splitReasoning } from '../core/reasoning.ts';
import type { Prompts } from './prompts.ts';

/** A judge or an author, with the prompts that it is asked by. */
export interface Asker {
  model: Model;
  prompts: Prompts;
  emit: EventSink;
}

export function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema);
  return rest;
}

/** Reads a reply as JSON of the schema, through a code fence or words around it. */
export function readJson<T>(text: string, schema: z.ZodType<T>): { value: T } | { problem: string } {
  if (!text.trim()) return { problem: 'The reply was empty.' };
  const answer = splitReasoning(text).said;
  try {
    const parsed = schema.safeParse(JSON.parse(answer.slice(answer.indexOf('{'), answer.lastIndexOf('}') + 1)));
    return parsed.success ? { value: parsed.data } : { problem: z.prettifyError(parsed.error) };
  } catch {
    return { problem: 'The reply was not one complete JSON object.' };
  }
}

export interface Question<T> extends Omit<ModelRequest, 'messages' | 'schema' | 'tools'> {
  prompt: string;
  /** Make every key required, and nullable where it may be absent: some providers bind no other kind of schema. */
  schema: z.ZodType<T>;
  /** A flaw that is worth asking once more about. A second answer is returned even if it has one. */
  doubt?: (answer: T) => string | undefined;
}

/** Asks for JSON. A malformed or incomplete reply is asked for once more, and then is a ProviderError. */
export async function ask<T>(model: Model, prompts: Prompts, question: Question<T>): Promise<T> {
  const { prompt, schema, doubt, ...settings } = question;
  const attempt = async (text: string): Promise<ReturnType<typeof readJson<T>>> => {
    const reply = await model.generate({
      ...settings,
      schema: jsonSchemaOf(schema),
      messages: [{ role: 'user', text }],
    });
    return readJson(reply.message.text, schema);
  };
  const first = await attempt(prompt);
  const problem = 'problem' in first ? first.problem : doubt?.(first.value);
  if (!problem && 'value' in first) return first.value;
  const second = await attempt(prompts.render('ask-again', { prompt, problem }));
  if ('value' in second) return second.value;
  throw new ProviderError('malformed', `No usable reply in two tries. ${second.problem.replace(/\s+/g, ' ')}`);
}
