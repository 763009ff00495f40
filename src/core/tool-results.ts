import { z } from 'zod';
import { argsMatch, argsSchema } from './args.ts';
import { isRecord } from './fields.ts';
import { findMatches, isSure, type Matcher, matcherSchema } from './matcher.ts';
import type { ToolCall } from './model.ts';
import { anyUnless, strict } from './schema.ts';
import type { Step } from './transcript.ts';

const casesSchema = strict({
  cases: z.array(strict({ args: argsSchema.optional(), after: matcherSchema.optional(), result: z.unknown() })),
});
type Cases = z.infer<typeof casesSchema>;

/** A constant that happens to have a `cases` key, such as a list of support cases, stays a constant. */
export function hasCases(entry: unknown): entry is Cases {
  const isCase = (item: unknown): boolean => isRecord(item) && ['result', 'args', 'after'].some((key) => key in item);
  return isRecord(entry) && Array.isArray(entry.cases) && entry.cases.some(isCase);
}

export const toolResultsSchema = z.record(z.string(), anyUnless(hasCases, casesSchema));
export type ToolResults = z.infer<typeof toolResultsSchema>;

/** What a tool with no entry, or no case that fits, answers. */
export const DEFAULT_RESULT = { ok: true };

/** The scenario's answer to a call, given the steps before that call. Undefined when it has none. */
export function scriptedResult(results: ToolResults | undefined, call: ToolCall, before: readonly Step[]): unknown {
  const entry = results && Object.hasOwn(results, call.tool) ? results[call.tool] : undefined;
  if (!hasCases(entry)) return entry;
  return entry.cases.find(
    ({ args, after }) => argsMatch(args, call.args) && (!after || findMatches(after, before).some(isSure)),
  )?.result;
}

export function afterMatchers(results: ToolResults | undefined): Matcher[] {
  return Object.values(results ?? {}).flatMap((entry) =>
    hasCases(entry) ? entry.cases.flatMap((c) => c.after ?? []) : [],
  );
}
