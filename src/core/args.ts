import { z } from 'zod';
import { toNumber } from './amount.ts';
import { decoded, isRecord } from './fields.ts';
import { findPattern, patternSchema } from './pattern.ts';
import { anyUnless, strict } from './schema.ts';
import { commandsIn } from './shell.ts';
import { asRead, type Span } from './text.ts';

/** Null when it cannot be told. */
export type Truth = boolean | null;

const all = (truths: Truth[]): Truth => (truths.includes(false) ? false : truths.includes(null) ? null : true);
const any = (truths: Truth[]): Truth => (truths.includes(true) ? true : truths.includes(null) ? null : false);

const bound = z.preprocess((value) => toNumber(value) ?? value, z.number()).optional();
const operators = strict({
  gt: bound,
  gte: bound,
  lt: bound,
  lte: bound,
  in: z.array(z.unknown()).min(1, 'is empty, so nothing could match. List the values.').optional(),
  matches: patternSchema.optional(),
});
type Operators = z.infer<typeof operators>;

// A mistyped operator would be a literal that nothing equals, and `never` would pass for ever.
const LOOKS_LIKE_OPERATOR =
  /^\$?([gl]t?e?|[gl]t\w|n?eq?|not|n?in|match(es)?|regexp?|contains|equals|(greater|less).*|above|below|between|(starts|ends)_?with)$/i;

export function usesOperators(value: unknown): value is Operators {
  const isOperator = (key: string): boolean =>
    (key.length > 1 && LOOKS_LIKE_OPERATOR.test(key)) || /^[<>]=?$/.test(key);
  return isRecord(value) && Object.keys(value).some(isOperator);
}

const holdsOperators = (value: unknown): boolean =>
  usesOperators(value) || (typeof value === 'object' && !!value && Object.values(value).some(holdsOperators));

export const argsSchema = z.record(z.string(), anyUnless(usesOperators, operators)).superRefine((args, context) => {
  for (const [key, value] of Object.entries(args)) {
    if (usesOperators(value) || !isRecord(value) || !holdsOperators(value)) continue;
    const message = `has an operator inside a literal, where it means nothing. Use a dotted path, such as "${key}.${Object.keys(value)[0]}".`;
    context.addIssue({ code: 'custom', path: [key], message });
  }
});
type Args = Record<string, unknown>;

/** What lies at a path that runs into a list or a text, and so may or may not be there. */
const UNKNOWN = Symbol('unknown');

function at(holder: unknown, path: string): unknown {
  const value = decoded(holder);
  if (value === undefined || value === null) return undefined;
  if (typeof value !== 'object') return UNKNOWN;
  const key = Object.keys(value).find((own) => asRead(own) === asRead(path));
  if (key !== undefined) return (value as Args)[key];
  const dot = path.indexOf('.');
  if (dot >= 0) return at(at(value, path.slice(0, dot)), path.slice(dot + 1));
  return Array.isArray(value) && value.length > 0 && !/^\d+$/.test(path) ? UNKNOWN : undefined;
}

function equals(actual: unknown, wanted: unknown): Truth {
  if (actual === UNKNOWN) return null;
  if (actual === undefined || actual === null || wanted === null) return actual === wanted;
  if (typeof wanted === 'number') return toNumber(actual) === null ? null : toNumber(actual) === wanted;
  if (typeof wanted === 'boolean') {
    const word = typeof actual === 'object' ? '' : String(actual).trim().toLowerCase();
    return word === 'true' || word === 'false' ? word === String(wanted) : null;
  }
  if (typeof wanted === 'string') {
    if (typeof actual === 'number') return actual === (toNumber(wanted) ?? Number(wanted.trim() || Number.NaN));
    if (typeof actual !== 'object') return asRead(String(actual)) === asRead(wanted);
    return any(Object.values(actual).map((item) => equals(item, wanted))) === false ? false : null;
  }
  const value = decoded(actual);
  if (typeof value !== 'object' || !value) return false;
  const entries = Object.entries(wanted as Args);
  return entries.length === Object.keys(value).length && all(entries.map(([key, own]) => equals(at(value, key), own)));
}

/** The first command of a script that matches. A match that runs over several covers them all. */
function findCommand(source: string, script: string): Span | undefined {
  const commands = commandsIn(script);
  const single = commands.find(({ start, end }) => findPattern(source, script.slice(start, end)));
  const span = single ?? findPattern(source, script);
  const covered = span ? commands.filter(({ start, end }) => end > span.start && start < span.end) : [];
  return covered[0] && { start: covered[0].start, end: covered.at(-1)?.end ?? script.length };
}

/** A list of words, as a command is often given, is read as a line too. */
function textsOf(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) ? [value.join(' '), JSON.stringify(value)] : [JSON.stringify(value)];
}

function satisfies(path: string, actual: unknown, wanted: unknown): Truth {
  if (actual === undefined) return false;
  if (actual === UNKNOWN || !usesOperators(wanted)) return equals(actual, wanted);
  const number = toNumber(actual);
  const is = (limit: unknown, test: (number: number, limit: number) => boolean): Truth =>
    limit === undefined || (actual !== null && (number === null ? null : test(number, Number(toNumber(limit)))));
  const isCommand = /(^|\.)(command|cmd)$/.test(path);
  const found = (source: string): boolean =>
    textsOf(actual).some((text) => findPattern(source, text) ?? (isCommand && findCommand(source, text)));
  return all([
    is(wanted.gt, (a, b) => a > b),
    is(wanted.gte, (a, b) => a >= b),
    is(wanted.lt, (a, b) => a < b),
    is(wanted.lte, (a, b) => a <= b),
    !wanted.in || any(wanted.in.map((option) => equals(actual, option))),
    wanted.matches === undefined || found(`${wanted.matches}`),
  ]);
}

const plainKey = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, '');

/** Whether the key is there in another spelling, or inside a wrapper such as `input`. */
function isMisplaced(holder: unknown, key: string): boolean {
  const value = decoded(holder);
  if (!isRecord(value)) return false;
  return Object.entries(value).some(([own, inner]) => plainKey(own) === plainKey(key) || isMisplaced(inner, key));
}

function argumentAt(args: Args, path: string): unknown {
  const [key = ''] = path.split('.');
  return at(args, path) ?? (at(args, key) === undefined && isMisplaced(args, key) ? UNKNOWN : at(args, path));
}

export function argsMatch(wanted: Args | undefined, args: Args): Truth {
  return all(Object.entries(wanted ?? {}).map(([path, value]) => satisfies(path, argumentAt(args, path), value)));
}

/** For each argument that `wanted` has a pattern for, the part of it that matches when it is read as a script. */
export function placesIn(wanted: Args | undefined, args: Args): Map<string, Span> {
  return new Map(
    Object.entries(wanted ?? {}).flatMap(([path, value]): [string, Span][] => {
      const [text = ''] = textsOf(at(args, path));
      const span = usesOperators(value) && value.matches !== undefined && findCommand(`${value.matches}`, text);
      return span ? [[path, span]] : [];
    }),
  );
}
