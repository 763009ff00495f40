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
