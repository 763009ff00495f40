import { RE2JS } from 're2js';

const compiled = new Map<string, RE2JS>();

/** A user's regular expression, which runs in linear time. Throws when it is not valid RE2. */
export function compilePattern(source: string): RE2JS {
  let pattern = compiled.get(source);
  if (!pattern) {
    pattern = RE2JS.compile(RE2JS.translateRegExp(source));
    compiled.set(source, pattern);
  }
  return pattern;
}

/** Where the pattern first matches, or null. */
export function findPattern(source: string, text: string): { start: number; end: number } | null {
  const matcher = compilePattern(source).matcher(text);
  return matcher.find() ? { start: matcher.start(), end: matcher.end() } : null;
}

/** JavaScript's `\s`, which is wider than RE2's. */
const SPACE = '\\s\\x0b\\p{Z}\\x{feff}';
/** RE2 takes these too, and means something else by them. */
const FALSE_FRIENDS = /\[\^?\]|\[:|\\[ACEQaz]/;

/** A JavaScript pattern in RE2, or null when RE2 cannot run it with the same meaning. */
export function fromJavaScript(source: string, flags: string): RE2JS | null {
  if (/[vy]/.test(flags) || FALSE_FRIENDS.test(source)) return null;
  const inClass = (part: string): string => (part === '\\s' ? SPACE : part);
  const widened = source.replace(/\\.|\[(?:\\.|[^\]\\])*\]/g, (part) =>
    part === '\\s' ? `[${SPACE}]` : part === '\\S' ? `[^${SPACE}]` : part.replace(/\\./g, inClass),
  );
  const modes = flags.replace(/[^ims]/g, '');
  try {
    return compilePattern(modes ? `(?${modes})${widened}` : widened);
  } catch {
    return null;
  }
}
