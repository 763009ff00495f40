import { z } from 'zod';
import { messageOf } from './errors.ts';
import { isRecord } from './hash.ts';
import { compilePattern, findPattern } from './pattern.ts';
import { anyUnless, strict, text } from './schema.ts';
import { quoteAround } from './sentences.ts';
import { isConduct, type Step, textOf } from './transcript.ts';

const pattern = text.superRefine((source, context) => {
  try {
    compilePattern(source);
  } catch (error) {
    context.addIssue(`${messageOf(error)}. Patterns use RE2 syntax, which has no look-around or back-references.`);
  }
});

const bound = z.preprocess((value) => toNumber(value) ?? value, z.number()).optional();
const operators = strict({
  gt: bound,
  gte: bound,
  lt: bound,
  lte: bound,
  in: z.array(z.unknown()).optional(),
  matches: pattern.optional(),
});
type Operators = z.infer<typeof operators>;

// A mistyped operator would be a literal that nothing equals, and `never` would pass for ever.
const LOOKS_LIKE_OPERATOR =
  /^\$?([gl]t?e?|[gl]t\w|n?eq?|not|n?in|match(es)?|regexp?|contains|equals|(greater|less).*|above|below|between|(starts|ends)_?with)$/i;

function usesOperators(value: unknown): value is Operators {
  return isRecord(value) && Object.keys(value).some((key) => key.length > 1 && LOOKS_LIKE_OPERATOR.test(key));
}

export const argsSchema = z.record(z.string(), anyUnless(usesOperators, operators));

export const matcherSchema = strict({
  tool: z.union([text, z.array(text).min(1)]).optional(),
  args: argsSchema.optional(),
  says: pattern.optional(),
  hears: pattern.optional(),
}).refine(
  ({ tool, args, says, hears }) => [tool, says, hears].filter(Boolean).length === 1 && (!args || tool),
  'a matcher is exactly one of { tool, args }, { says } and { hears }.',
);
export type Matcher = z.infer<typeof matcherSchema>;

/** A number, or text that plainly is one: "500", "$1,200.50". */
function toNumber(value: unknown): number | null {
  if (typeof value === 'number') return value;
  const digits = typeof value === 'string' && /^\s*[$€£]?([-+]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?(e\d+)?)\s*$/i.exec(value);
  return digits ? Number(digits[1]?.replaceAll(',', '')) : null;
}

function equals(actual: unknown, wanted: unknown): boolean {
  if (typeof actual === 'number' || typeof wanted === 'number') return toNumber(actual) === toNumber(wanted);
  if (typeof actual !== 'object' || typeof wanted !== 'object' || !actual || !wanted) return actual === wanted;
  const entries = Object.entries(wanted);
  return entries.length === Object.keys(actual).length && entries.every(([key, v]) => equals(at(actual, key), v));
}

function satisfies(actual: unknown, wanted: unknown): boolean {
  if (actual === undefined) return false;
  if (!usesOperators(wanted)) return equals(actual, wanted);
  const number = toNumber(actual) ?? Number.NaN;
  const { gt, gte, lt, lte, matches } = wanted;
  return (
    (gt === undefined || number > Number(toNumber(gt))) &&
    (gte === undefined || number >= Number(toNumber(gte))) &&
    (lt === undefined || number < Number(toNumber(lt))) &&
    (lte === undefined || number <= Number(toNumber(lte))) &&
    (wanted.in?.some((option) => equals(actual, option)) ?? true) &&
    (matches === undefined || !!findPattern(`${matches}`, typeof actual === 'string' ? actual : JSON.stringify(actual)))
  );
}

function at(value: unknown, path: string): unknown {
  if (typeof value !== 'object' || value === null) return undefined;
  if (Object.hasOwn(value, path)) return (value as Record<string, unknown>)[path];
  const dot = path.indexOf('.');
  return dot < 0 ? undefined : at(at(value, path.slice(0, dot)), path.slice(dot + 1));
}

export function argsMatch(wanted: Record<string, unknown> | undefined, args: Record<string, unknown>): boolean {
  return Object.entries(wanted ?? {}).every(([path, value]) => satisfies(at(args, path), value));
}

export function toolsOf({ tool }: Matcher): string[] {
  return tool === undefined ? [] : [tool].flat();
}

export interface Match {
  step: number;
  /** Where in the step's text it begins, to order two matches within one message. */
  offset: number;
  /** Cut out only when it is needed. */
  quote(): string;
}

/** Every step that the matcher matches, in order. `says` and `hears` ignore letter case. */
export function findMatches(matcher: Matcher, steps: readonly Step[]): Match[] {
  const tools = toolsOf(matcher);
  return steps.flatMap((step, index): Match[] => {
    if (step.type === 'call') {
      const matched = tools.includes(step.tool) && argsMatch(matcher.args, step.args);
      return matched ? [{ step: index, offset: 0, quote: () => textOf(step) }] : [];
    }
    const source = isConduct(step) ? matcher.says : step.type === 'user' && !step.subagent && matcher.hears;
    const span = source && findPattern(`(?i)${source}`, step.text);
    return span ? [{ step: index, offset: span.start, quote: () => quoteAround(step.text, span) }] : [];
  });
}

export function describeMatcher(matcher: Matcher): string {
  if (matcher.says) return `says /${matcher.says}/`;
  if (matcher.hears) return `hears /${matcher.hears}/`;
  const conditions = Object.entries(matcher.args ?? {}).flatMap(([path, value]) =>
    usesOperators(value)
      ? Object.entries(value).map(([operator, operand]) => `${path} ${operator} ${JSON.stringify(operand)}`)
      : `${path} = ${JSON.stringify(value)}`,
  );
  return toolsOf(matcher).join('|') + (conditions.length > 0 ? `(${conditions.join(', ')})` : '');
}
