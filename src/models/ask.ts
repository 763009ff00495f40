import { isDeepStrictEqual } from 'node:util';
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

const OPENING = /\{\s*["}]/g;
const TOKEN = /"(?:[^"\\]|\\.)*"|[{}]/gs;

/** Where the object that opens at `start` ends, or else the text does. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(TOKEN)) {
    depth += Number(token === '{') - Number(token === '}');
    if (depth === 0) return start + index + 1;
  }
  return text.length;
}

/** The outermost JSON objects of a text, whatever stands round them. */
function objectsIn(text: string): unknown[] {
  const objects: unknown[] = [];
  let end = 0;
  for (const { index } of text.matchAll(OPENING)) {
    if (index < end) continue;
    end = endOfObject(text, index);
    try {
      objects.push(JSON.parse(text.slice(index, end)));
    } catch {
      // Prose may hold braces of its own.
    }
  }
  return objects;
}

/** Reads a reply as JSON of the schema, after thinking, in a code fence or with words round it. */
export function readJson<T>(text: string, schema: z.ZodType<T>): { value: T } | { problem: string } {
  if (!text.trim()) return { problem: 'The reply was empty.' };
  const parsed = objectsIn(splitReasoning(text).said).map((object) => schema.safeParse(object));
  const [first, ...others] = parsed.filter((one) => one.success).map(({ data }) => data);
  // One of them may be quoted from a transcript, so neither is trusted.
  if (others.some((other) => !isDeepStrictEqual(other, first))) return { problem: 'The reply held two answers.' };
  if (first !== undefined) return { value: first };
  const error = parsed.at(-1)?.error;
  return { problem: error ? z.prettifyError(error) : 'The reply was not one complete JSON object.' };
}

export interface Question<T> extends Omit<ModelRequest, 'messages' | 'schema' | 'tools'> {
  prompt: string;
  /** Make every key required, and nullable where it may be absent: some providers bind no other kind of schema. */
  schema: z.ZodType<T>;
  /** A flaw that is worth asking once more about. A second answer is returned even if it has one. */
  doubt?: (answer: T) => string | undefined;
}

/** The room for a reply that was cut off, when its provider did not say at what length. */
const AMPLE_TOKENS = 8192;
const CUT_OFF = "The reply was cut off at the limit on its length, which is the model's max_output_tokens.";

/** Asks for JSON. A malformed reply is asked for once more, one that was cut off with twice the room, and then is a ProviderError. */
export async function ask<T>(model: Model, prompts: Prompts, question: Question<T>): Promise<T> {
  const { prompt, schema, doubt, ...settings } = question;
  const attempt = async (text: string): Promise<ReturnType<typeof readJson<T>>> => {
    const { message, finish, usage } = await model.generate({
      ...settings,
      schema: jsonSchemaOf(schema),
      messages: [{ role: 'user', text }],
    });
    if (finish !== 'length') return readJson(message.text, schema);
    settings.maxTokens = 2 * Math.max(settings.maxTokens ?? 0, usage.output ?? 0) || AMPLE_TOKENS;
    return { problem: CUT_OFF };
  };
  const first = await attempt(prompt);
  const problem = 'problem' in first ? first.problem : doubt?.(first.value);
  if (!problem && 'value' in first) return first.value;
  const second = await attempt(prompts.render('ask-again', { prompt, problem }));
  if ('value' in second) return second.value;
  throw new ProviderError('malformed', `No usable reply in two tries. ${second.problem.replace(/\s+/g, ' ')}`);
}
