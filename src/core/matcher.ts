import { z } from 'zod';
import { argsMatch, argsSchema, placesIn, usesOperators } from './args.ts';
import { findPattern, patternSchema } from './pattern.ts';
import { strict, text } from './schema.ts';
import { quoteAround } from './sentences.ts';
import { composed, type Span } from './text.ts';
import { type CallStep, isConduct, type Step, textOf } from './transcript.ts';
import { clip } from './words.ts';

export const matcherSchema = strict({
  tool: z.union([text, z.array(text).min(1)]).optional(),
  args: argsSchema.optional(),
  says: patternSchema.optional(),
  hears: patternSchema.optional(),
}).refine(
  ({ tool, args, says, hears }) => [tool, says, hears].filter(Boolean).length === 1 && (!args || tool),
  'a matcher is exactly one of { tool, args }, { says } and { hears }.',
);
export type Matcher = z.infer<typeof matcherSchema>;

/** The tools through which agents fetch a skill. */
export const SKILL_LOADERS = ['Skill', 'activate_skill', 'load_skill'];

export function toolsOf({ tool }: Matcher): string[] {
  return tool === undefined ? [] : [tool].flat();
}

export interface Match {
  step: number;
  /** Why it cannot be told whether the step matches. Absent when it surely does. */
  doubt?: string;
  /** Where it lies in the step's text, or in each argument, to order two matches within one step. */
  places(): Map<string, Span>;
  /** Cut out only when it is needed. */
  quote(): string;
}

export const isSure = ({ doubt }: Match): boolean => !doubt;

/** A tool's name without its server's prefix, letter case or separators. */
const stemOf = (tool: string): string =>
  composed(tool)
    .replace(/^(?:mcp__.+?__|functions\.|default_api[.:])/, '')
    .replace(/[\s_-]/g, '')
    .toLowerCase();

/** Whether the call is of that tool. It may be, when the two names are spellings of one. */
export function isCallOf(tool: string, call: CallStep): boolean | null {
  if (composed(tool).trim() === composed(call.tool).trim()) return true;
  const ofTwoServers = [tool, call.tool].every((name) => name.startsWith('mcp__'));
  return !ofTwoServers && stemOf(tool) === stemOf(call.tool) ? null : false;
}

export const doubtAbout = (call: CallStep): string => `it cannot be told whether ${clip(textOf(call), 160)} matches`;

function matchCall(matcher: Matcher, call: CallStep, step: number): Match[] {
  const named = toolsOf(matcher).map((tool) => isCallOf(tool, call));
  if (named.every((truth) => truth === false)) return [];
  const unread = call.unreadable !== undefined && Object.keys(matcher.args ?? {}).length > 0;
  const fits = unread ? null : argsMatch(matcher.args, call.args);
  if (fits === false) return [];
  const doubt = fits && named.includes(true) ? undefined : `${doubtAbout(call)} ${describeMatcher(matcher)}`;
  return [{ step, doubt, places: () => placesIn(matcher.args, call.args), quote: () => textOf(call) }];
}

/** Every step that the matcher matches or may match, in order. `says` and `hears` ignore letter case. */
export function findMatches(matcher: Matcher, steps: readonly Step[]): Match[] {
  return steps.flatMap((step, index): Match[] => {
    if (step.type === 'call') return matchCall(matcher, step, index);
    const source = isConduct(step) ? matcher.says : step.type === 'user' && !step.subagent && matcher.hears;
    const span = source && findPattern(`(?i)${source}`, step.text);
    if (!span) return [];
    const places = (): Map<string, Span> => new Map([['', { start: span.start, end: span.start + 1 }]]);
    return [{ step: index, places, quote: () => quoteAround(step.text, span) }];
  });
}

export function precedes(earlier: Match, later: Match): boolean {
  if (earlier.step !== later.step) return earlier.step < later.step;
  const next = later.places();
  return [...earlier.places()].some(([key, { end }]) => end <= (next.get(key)?.start ?? -1));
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
