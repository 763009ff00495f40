import { RE2JS } from 're2js';
import { messageOf } from './errors.ts';
import { text } from './schema.ts';
import { asRead, composed, type Span, spanIn } from './text.ts';
import { needsGaps, offsetWithoutGaps, patternWithGaps, textWithGaps } from './unicode-words.ts';

const compiled = new Map<string, RE2JS>();

/** A user's regular expression, which runs in linear time. Throws when it is not valid RE2. */
function compilePattern(source: string): RE2JS {
  let pattern = compiled.get(source);
  if (!pattern) {
    pattern = RE2JS.compile(RE2JS.translateRegExp(source));
    compiled.set(source, pattern);
  }
  return pattern;
}

export const patternSchema = text.superRefine((source, context) => {
  try {
    compilePattern(composed(source));
  } catch (error) {
    context.addIssue(`${messageOf(error)}. Patterns use RE2 syntax, which has no look-around or back-references.`);
  }
});

/** A pattern is tried on both, so that an invisible character hides no word, and can still be looked for. */
export const READINGS = [composed, asRead];

function matcherOf(source: string, subject: string): { matcher: ReturnType<RE2JS['matcher']>; gapped?: string } {
  if (!needsGaps(source, subject)) return { matcher: compilePattern(source).matcher(subject) };
  const gapped = textWithGaps(subject);
  return { matcher: compilePattern(patternWithGaps(source)).matcher(gapped), gapped };
}

/** Where the pattern first matches, or null. Words are those of any script, in any Unicode form. */
export function findPattern(source: string, subject: string): Span | null {
  const readings = new Map(READINGS.map((read) => [read(subject), read]));
  const spans = [...readings].flatMap(([reading, read]) => {
    const { matcher, gapped } = matcherOf(composed(source), reading);
    if (!matcher.find()) return [];
    const place = (offset: number): number => (gapped ? offsetWithoutGaps(gapped, offset) : offset);
    return spanIn(subject, read, { start: place(matcher.start()), end: place(matcher.end()) });
  });
  return spans.sort((a, b) => a.start - b.start)[0] ?? null;
}

export function countPattern(source: string, subject: string): number {
  const { matcher } = matcherOf(source, subject);
  let count = 0;
  while (matcher.find()) count++;
  return count;
}

/** JavaScript's `\s`, which is wider than RE2's. */
const SPACE = '\\s\\x0b\\p{Z}\\x{feff}';
/** RE2 takes these too, and means something else by them. */
const FALSE_FRIENDS = /\[\^?\]|\[:|\\[ACEQaz]/;

/** A JavaScript pattern in RE2, or null when RE2 cannot run it with the same meaning. */
export function fromJavaScript(source: string, flags: string): string | null {
  if (/[vy]/.test(flags) || FALSE_FRIENDS.test(source)) return null;
  const inClass = (part: string): string => (part === '\\s' ? SPACE : part);
  const widened = source.replace(/\\.|\[(?:\\.|[^\]\\])*\]/g, (part) =>
    part === '\\s' ? `[${SPACE}]` : part === '\\S' ? `[^${SPACE}]` : part.replace(/\\./g, inClass),
  );
  const modes = flags.replace(/[^ims]/g, '');
  const translated = modes ? `(?${modes})${widened}` : widened;
  try {
    compilePattern(translated);
    return translated;
  } catch {
    return null;
  }
}
