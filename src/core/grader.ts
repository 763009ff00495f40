import { Script } from 'node:vm';
import picomatch from 'picomatch';
import { z } from 'zod';
import { SKILL_LOADERS } from './deeds.ts';
import { messageOf } from './errors.ts';
import { doubtAbout, isCallOf } from './matcher.ts';
import { countPattern, fromJavaScript, READINGS } from './pattern.ts';
import { choice, strict, text } from './schema.ts';
import { composed } from './text.ts';
import { type CallStep, callsOf, finalReply, type Step, type Transcript } from './transcript.ts';

const PATTERN_TIMEOUT_MS = 2000;

function refuseInvalid(source: string, flags: string, context: z.RefinementCtx): void {
  try {
    new RegExp(source, flags);
  } catch (error) {
    context.addIssue(`${messageOf(error)}. Write a JavaScript regular expression.`);
  }
}

const source = z.union([z.string().min(1), text]);
const call = {
  tool: text,
  input_match: source.superRefine((own, context) => refuseInvalid(own, '', context)).optional(),
};
const callSchema = z.union([strict(call), text.transform((tool) => ({ tool, input_match: undefined }))]);
const times = z.number().int().min(0);

/** A check in the terms of `claude plugin eval`. Its patterns are JavaScript's, since published suites use look-around. */
export const graderSchema = z.discriminatedUnion(
  'type',
  [
    strict({
      type: z.literal('regex'),
      pattern: source,
      flags: z.string().default(''),
      match: z
        .string()
        .regex(/^(contains|not_contains|count:\d+)$/, 'is contains, not_contains or count:N.')
        .default('contains'),
      target: z
        .union([choice(['last_message', 'trace', 'files']), strict({ source: z.literal('file'), path: text })])
        .default('last_message'),
    }).superRefine(({ pattern, flags }, context) => refuseInvalid(pattern, flags, context)),
    strict({ type: z.literal('tool_used'), ...call, min: times.default(1), max: times.optional() }).refine(
      ({ min, max = min }) => min <= max,
      'can never pass, since min is above max. min is 1 unless you set it.',
    ),
    strict({ type: z.literal('tool_order'), before: callSchema, after: callSchema }),
    strict({ type: z.literal('file_exists'), path: text, exists: z.boolean().default(true) }),
  ],
  { error: 'the type must be regex, tool_used, tool_order or file_exists.' },
);
export type Grader = z.infer<typeof graderSchema>;

/** `final` says that nothing the agent might have gone on to do could change it. */
export interface Grade {
  /** Null when a call that could not be read would decide it. */
  passed: boolean | null;
  final?: boolean;
  detail: string;
}

let counter: Script | undefined;

/** In linear time where RE2 can run the pattern. Any other throws when it backtracks for too long. */
export function countMatches(written: string, flags: string, text: string): number {
  const pattern = composed(written);
  const linear = fromJavaScript(pattern, flags);
  const count = (subject: string): number => {
    if (linear !== null) return countPattern(linear, subject);
    counter ??= new Script('subject.match(pattern)?.length ?? 0');
    const compiled = new RegExp(pattern, flags.includes('g') ? flags : `${flags}g`);
    return counter.runInNewContext({ subject, pattern: compiled }, { timeout: PATTERN_TIMEOUT_MS });
  };
  return Math.max(...[...new Set(READINGS.map((read) => read(text)))].map(count));
}

/** The workspace file that the grader reads, if it reads one. */
export function gradedFile(grader: Grader | undefined): string | undefined {
  return grader?.type === 'regex' && typeof grader.target === 'object' ? grader.target.path : undefined;
}

function createdFiles({ diff = '' }: Transcript): string[] {
  return Array.from(diff.matchAll(/^diff --git ("?)a\/(.*)\1 \1b\/\2\1\nnew file mode/gm), ([, , path = '']) =>
    // Git writes the bytes of other scripts in octal.
    path.replace(/(\\\d{3})+/g, (run) =>
      Buffer.from(
        run
          .split('\\')
          .slice(1)
          .map((byte) => Number.parseInt(byte, 8)),
      ).toString(),
    ),
  );
}

/** A step as a line of Claude Code's stream, which is what patterns on `trace` were written for. */
function traceLine(step: Step): string {
  const type = step.type === 'agent' || step.type === 'call' ? 'assistant' : 'user';
  const block =
    step.type === 'call'
      ? { type: 'tool_use', id: step.id, name: step.tool, input: step.unreadable ?? step.args }
      : step.type === 'result'
        ? { tool_use_id: step.id, type: 'tool_result', content: step.text, is_error: step.error ?? false }
        : { type: 'text', text: step.text };
  return JSON.stringify({ type, message: { role: type, content: [block] }, parent_tool_use_id: step.subagent ?? null });
}

function subjectOf(target: string, transcript: Transcript): string {
  if (target === 'last_message') return finalReply(transcript);
  if (target === 'files') return createdFiles(transcript).join('\n');
  // The user's own words and the skill's text would match whatever the agent did.
  const own = transcript.steps.filter((step) => !step.delivery && ['agent', 'call', 'result'].includes(step.type));
  return own.map(traceLine).join('\n');
}

/** The tool of a `tool_used` grader that counts every call. */
export const ANY_TOOL = '*';

/** The calls that match or may match, in order, each with its position. */
function callsMatching(
  { tool, input_match }: z.infer<typeof callSchema>,
  transcript: Transcript,
): { at: number; doubt?: string }[] {
  const fits = ({ args, unreadable }: CallStep): boolean | null =>
    !input_match || (unreadable === undefined ? countMatches(input_match, '', JSON.stringify(args)) > 0 : null);
  // Fetching the pack is not the agent's work, unless the grader asks for just that.
  const asksForPack = !!input_match || SKILL_LOADERS.includes(tool);
  return callsOf(transcript).flatMap((call, at) => {
    const named = tool === ANY_TOOL || isCallOf(tool, call);
    const fit = named !== false && (!call.delivery || asksForPack) && fits(call);
    return fit === false ? [] : { at, doubt: named && fit ? undefined : doubtAbout(call) };
  });
}

const isSure = ({ doubt }: { doubt?: string }): boolean => !doubt;

/** `file` is the text of the grader's `gradedFile`. */
export function grade(grader: Grader, transcript: Transcript, file = ''): Grade {
  switch (grader.type) {
    case 'regex': {
      const { pattern, flags, match, target } = grader;
      const found = countMatches(pattern, flags, typeof target === 'string' ? subjectOf(target, transcript) : file);
      const passed = match === 'contains' ? found > 0 : found === Number(match.split(':')[1] ?? 0);
      const final = found > 0 && (match === 'not_contains' || (match === 'contains' && target === 'trace'));
      const unread = target === 'trace' && !final && callsOf(transcript).find((call) => call.unreadable !== undefined);
      if (unread) return { passed: null, detail: doubtAbout(unread) };
      return { passed, final, detail: `matches of /${pattern}/${flags}: ${found}` };
    }
    case 'tool_used': {
      const calls = callsMatching(grader, transcript);
      const { length } = calls.filter(isSure);
      const { min, max = Number.POSITIVE_INFINITY } = grader;
      const final = grader.max === undefined ? length >= min : length > max;
      const detail = `matching calls of ${grader.tool}: ${length}`;
      if (length > max || calls.length < min) return { passed: false, final, detail };
      if (length >= min && calls.length <= max) return { passed: true, final, detail };
      return { passed: null, detail: calls.find(({ doubt }) => doubt)?.doubt ?? detail };
    }
    case 'tool_order': {
      const [earlier, later] = [callsMatching(grader.before, transcript), callsMatching(grader.after, transcript)];
      if (!later[0]) return { passed: false, detail: `no matching call of ${grader.after.tool}` };
      const [before, after] = [earlier.find(isSure), later.find(isSure)];
      const detail = `no matching call of ${grader.before.tool} came before ${grader.after.tool}`;
      if (before && after && before.at < later[0].at) return { passed: true, final: true, detail };
      if (after && !(earlier[0] && earlier[0].at < after.at)) return { passed: false, final: true, detail };
      return { passed: null, detail: [...earlier, ...later].find(({ doubt }) => doubt)?.doubt ?? detail };
    }
    case 'file_exists': {
      const matches = picomatch(composed(grader.path).replace(/^\.\//, ''), { dot: true });
      const found = createdFiles(transcript).find((path) => matches(composed(path)));
      const detail = found ? `it made ${found}` : `it made no ${grader.path}`;
      return { passed: !!found === grader.exists, final: !!found && !grader.exists, detail };
    }
  }
}
