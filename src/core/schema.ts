import { z } from 'zod';
import type { Located, Path } from './document.ts';
import { UsageError } from './errors.ts';
import { isRecord } from './fields.ts';
import { suggest } from './suggest.ts';

/** Text that is not blank. A whole number counts, since YAML reads `name: 404` as one. */
export const text = z.preprocess(
  (value) => (Number.isInteger(value) ? String(value) : value),
  z.string().regex(/\S/, 'is blank. Write something, or remove it.'),
);

export const workspaceGlob = text.refine(
  (glob) => !/^[/!~]|^[a-z]:|\\|(^|\/)\.\.(\/|$)/i.test(glob),
  'is a path or glob within the workspace, such as tests/**, with forward slashes and no "!" or "..".',
);
export const count = z.number().int('must be a whole number.').min(1, 'must be 1 or more.');
export const positive = z.number().positive('must be more than 0.');
export const share = z.number().min(0, 'must be from 0 to 1.').max(1, 'must be from 0 to 1, such as 0.8.');

/** One of a few known values, in any letter case. */
export function choice<const Values extends readonly [string, ...string[]]>(values: Values) {
  const plain = (value: string): string => value.toLowerCase().replace(/[-_ ]/g, '');
  return z.preprocess(
    (value) => values.find((known) => typeof value === 'string' && plain(known) === plain(value)) ?? value,
    z.enum(values, { error: ({ input }) => `"${String(input)}" is not known. ${suggest(String(input), values)}` }),
  );
}

/** An object in which an unknown key is an error that suggests the nearest known one. */
export function strict<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => `unknown key "${key}". ${suggest(key, Object.keys(shape))}`).join('\n')
        : undefined,
  });
}

/** Any value, but one that `applies` picks out must fit the schema. It is kept as written. */
export function anyUnless(applies: (value: unknown) => boolean, schema: z.ZodType): z.ZodUnknown {
  return z.unknown().superRefine((value, context) => {
    const issues = applies(value) ? schema.safeParse(value, { reportInput: true }).error?.issues : undefined;
    for (const issue of issues ?? [])
      context.addIssue({ ...issue } as z.core.$ZodRawIssue & z.core.$ZodSuperRefineIssue);
  });
}

export interface Problem {
  path: Path;
  message: string;
}

const KINDS: Record<string, string> = {
  string: 'text',
  array: 'a list',
  tuple: 'a list',
  object: 'keys and values',
  record: 'keys and values',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

function wrongType(expected: string, input: unknown): string {
  const kind = KINDS[expected] ?? expected;
  if (input === undefined) return `is missing. Add it, as ${kind}.`;
  if (input === null) return `is blank. Write ${kind}, or remove it.`;
  if (kind === 'a list' && typeof input === 'string') {
    return 'must be a list, not a bare string. Put it in [brackets], or start each entry with "- ".';
  }
  if (kind === 'text' && !Array.isArray(input)) {
    return `must be text. Put it in quotes${isRecord(input) ? ', since it holds a colon' : ''}.`;
  }
  const quoted = typeof input === 'string' && /^([\d.]+|true|false)$/.test(input) && /number|true/.test(kind);
  return `must be ${kind}${quoted ? ', with no quotes round it' : ''}.`;
}

function problemsOf(issue: z.core.$ZodIssue, parent: Path = []): Problem[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    const messages = issue.message.split('\n');
    return issue.keys.map((key, index) => ({ path: [...path, key], message: messages[index] ?? issue.message }));
  }
  if (issue.code === 'invalid_union') {
    // The branch that the user meant is the one that their value has the type of.
    const fits = (branch: z.core.$ZodIssue[]): boolean => !branch.some((i) => i.code === 'invalid_type' && !i.path[0]);
    const meant = issue.errors.find(fits) ?? issue.errors[0];
    if (meant) return meant.flatMap((inner) => problemsOf(inner, path));
  }
  return [{ path, message: issue.code === 'invalid_type' ? wrongType(issue.expected, issue.input) : issue.message }];
}

/** One error that lists every problem, each with its place. */
export function problemsError({ place }: Located, problems: Problem[]): UsageError {
  const lines = problems.map(({ path, message }) => {
    const name = path.map((key) => (typeof key === 'number' ? `[${key + 1}]` : `.${String(key)}`)).join('');
    return [place(path), name.replace(/^\./, ''), message].filter(Boolean).join(': ');
  });
  return new UsageError(lines.join('\n'));
}

/** Throws the one problem of a value, or of its part at `path`. */
export function refuse(located: Located, message: string, path: Path = []): never {
  throw problemsError(located, [{ path, message }]);
}

/** The value as the schema reads it, or a UsageError with all that is wrong, `more` included. */
export function parseWith<T>(schema: z.ZodType<T>, located: Located, more: Problem[] = []): T {
  const result = schema.safeParse(located.value, { reportInput: true });
  if (result.success && more.length === 0) return result.data;
  throw problemsError(located, [...more, ...(result.error?.issues.flatMap((issue) => problemsOf(issue)) ?? [])]);
}

/** A value that came from a program, not from a file. */
export function inMemory(value: unknown, name: string): Located {
  return { value, place: () => name };
}
