import { z } from 'zod';
import { argsMatch, argsSchema, placesIn, usesOperators } from './args.ts';
import { commandOf, delegatesUnseen, failed, hiddenCommandOf, loadsSkill } from './deeds.ts';
import { findPattern, patternSchema } from './pattern.ts';
import { choice, strict, text, workspaceGlob } from './schema.ts';
import { quoteAround } from './sentences.ts';
import { composed, type Span } from './text.ts';
import { type CallStep, isConduct, type Step, textOf } from './transcript.ts';
import type { Place } from './trial.ts';
import { clip } from './words.ts';
import { findWrites } from './writes.ts';

export const matcherSchema = strict({
  tool: z
    .union([text, z.array(text).min(1)])
    .optional()
    .describe('A call of this tool, or of one in a list.'),
  args: argsSchema
    .optional()
    .describe('Its arguments, by dotted path: a literal, or `gt`, `gte`, `lt`, `lte`, `in` or `matches`.'),
  says: patternSchema.optional().describe("A pattern in the agent's words, in any letter case."),
  hears: patternSchema.optional().describe("The same in the user's."),
  skill: text.optional().describe('This skill was loaded. It needs `delivery: native`.'),
  shell: patternSchema.optional().describe('A pattern in a shell command.'),
  writes: workspaceGlob.optional().describe('A file that fits this glob was made, changed or deleted.'),
  by: choice(['main', 'subagent']).optional().describe('Who did it.'),
})
  .refine(
    ({ args, by: _by, ...kinds }) => Object.values(kinds).filter(Boolean).length === 1 && (!args || kinds.tool),
    'a matcher is exactly one of { tool, args }, { says }, { hears }, { skill }, { shell } and { writes }.',
  )
  .meta({ title: 'Matcher' });
export type Matcher = z.infer<typeof matcherSchema>;

export function toolsOf({ tool }: Matcher): string[] {
  return tool === undefined ? [] : [tool].flat();
}

export interface Match {
  step: number;
  /** Why it cannot be told whether the step matches. Absent when it surely does. */
  doubt?: string;
  /** It happened, and it cannot be told at which step. */
  unplaced?: true;
  /** It was tried and failed, which counts against an agent and never for it. */
  failed?: true;
  /** Where it lies in the step's text, or in each argument, to order two matches within one step. */
  places(): Map<string, Span>;
  /** Cut out only when it is needed. */
  quote(): Omit<Place, 'step'>;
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

export const doubtAbout = (step: Step): string => `it cannot be told whether ${clip(textOf(step), 160)} matches`;

function matchCall(matcher: Matcher, call: CallStep, step: number): Match[] {
  const named = toolsOf(matcher).map((tool) => isCallOf(tool, call));
  if (named.every((truth) => truth === false)) return [];
  const unread = call.unreadable !== undefined && Object.keys(matcher.args ?? {}).length > 0;
  const fits = unread ? null : argsMatch(matcher.args, call.args);
  if (fits === false) return [];
  const doubt = fits && named.includes(true) ? undefined : `${doubtAbout(call)} ${describeMatcher(matcher)}`;
  return [{ step, doubt, places: () => placesIn(matcher.args, call.args), quote: () => ({ quote: textOf(call) }) }];
}

function matchShell(matcher: Matcher, call: CallStep, step: number): Match[] {
  const command = commandOf(call);
  const [wanted, args] = [{ command: { matches: matcher.shell } }, { command: command ?? hiddenCommandOf(call) }];
  const unread = command === null;
  if (!unread && !argsMatch(wanted, args)) return [];
  const doubt = typeof command === 'string' ? undefined : `${doubtAbout(call)} ${describeMatcher(matcher)}`;
  return [{ step, doubt, places: () => placesIn(wanted, args), quote: () => ({ quote: textOf(call) }) }];
}

/** A match of the step as a whole. */
function matchAt(steps: readonly Step[], step: number, more: Partial<Match>): Match {
  return { step, places: () => new Map(), quote: () => ({ quote: textOf(steps[step] as Step) }), ...more };
}

function matchSkill(matcher: Matcher, steps: readonly Step[]): Match[] {
  return steps.flatMap((step, index) => {
    const loads = loadsSkill(matcher.skill ?? '', steps, index);
    if (loads === false) return [];
    const doubt = loads ? undefined : `${doubtAbout(step)} ${describeMatcher(matcher)}`;
    return matchAt(steps, index, { doubt, ...(step.type === 'context' && step.unplaced && { unplaced: true }) });
  });
}

function matchWrites(matcher: Matcher, steps: readonly Step[], diff?: string): Match[] {
  return findWrites(matcher.writes ?? '', steps, diff).map(({ step, sure, span, unplaced }) =>
    matchAt(steps, step, {
      doubt: sure ? undefined : `${doubtAbout(steps[step] as Step)} ${describeMatcher(matcher)}`,
      unplaced,
      places: () => new Map(span ? [['command', span]] : []),
      ...(!span && !unplaced && failed(steps, step) && { failed: true }),
    }),
  );
}

/** What a subagent did out of sight may match anything. */
function matchUnseen(matcher: Matcher, steps: readonly Step[]): Match[] {
  if (matcher.by === 'main' || (!matcher.by && (matcher.hears ?? matcher.says))) return [];
  // An agent of the user's own may have a tool that only shares its name with a CLI's.
  const onCli = matcher.by ?? matcher.skill ?? matcher.shell;
  const doubt = `a subagent's steps are not shown, so it cannot be told whether one matches ${describeMatcher(matcher)}`;
  return steps.flatMap((step, index) =>
    step.type === 'call' && (onCli ? delegatesUnseen(steps, index) : step.unseen && !matcher.writes)
      ? matchAt(steps, index, { doubt })
      : [],
  );
}

/**
 * Every step that the matcher matches or may match, in order. `says` and `hears` ignore letter case.
 * `diff` is what changed in the workspace, where that is known.
 */
export function findMatches(matcher: Matcher, steps: readonly Step[], diff?: string): Match[] {
  const { by, skill, writes } = matcher;
  const all = skill
    ? matchSkill(matcher, steps)
    : writes
      ? matchWrites(matcher, steps, diff)
      : matchSteps(matcher, steps);
  const shared = steps.some((step, index) => step.subagent || delegatesUnseen(steps, index));
  const own = all.flatMap((match) => {
    if (by && match.unplaced && shared)
      return { ...match, doubt: `it cannot be told who matches ${describeMatcher(matcher)}` };
    return !by || (by === 'subagent') === !!steps[match.step]?.subagent ? match : [];
  });
  return [...own, ...matchUnseen(matcher, steps)].sort((a, b) => a.step - b.step);
}

function matchSteps(matcher: Matcher, steps: readonly Step[]): Match[] {
  return steps.flatMap((step, index): Match[] => {
    if (step.type === 'call') return (matcher.shell ? matchShell : matchCall)(matcher, step, index);
    const heard = step.type === 'user' && (!step.subagent || matcher.by === 'subagent');
    const source = isConduct(step) ? matcher.says : heard && matcher.hears;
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

export function describeMatcher({ by, ...matcher }: Matcher): string {
  if (by) return `${describeMatcher(matcher)} by ${by}`;
  if (matcher.skill) return `skill ${matcher.skill}`;
  if (matcher.shell) return `shell /${matcher.shell}/`;
  if (matcher.writes) return `writes ${matcher.writes}`;
  if (matcher.says) return `says /${matcher.says}/`;
  if (matcher.hears) return `hears /${matcher.hears}/`;
  const conditions = Object.entries(matcher.args ?? {}).flatMap(([path, value]) =>
    usesOperators(value)
      ? Object.entries(value).map(([operator, operand]) => `${path} ${operator} ${JSON.stringify(operand)}`)
      : `${path} = ${JSON.stringify(value)}`,
  );
  return toolsOf(matcher).join('|') + (conditions.length > 0 ? `(${conditions.join(', ')})` : '');
}
