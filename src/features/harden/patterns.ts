import { isMap, isNode, isSeq, parseAllDocuments, type YAMLSeq } from 'yaml';

const KEYS = ['rationalisation_patterns', 'rationalization_patterns'];

function patternListIn(text: string, scenario: string): YAMLSeq | undefined {
  const entries = Array.from(parseAllDocuments(text)).flatMap(({ contents }): unknown[] =>
    isSeq(contents) ? contents.items : [contents],
  );
  const entry = entries.filter(isMap).find((map) => String(map.get('name')).trim() === scenario);
  return KEYS.map((key) => entry?.get(key, true) as unknown).find(isSeq);
}

/**
 * Adds to a scenario's `rationalisation_patterns` in YAML or JSON text, and leaves every other byte alone.
 * Null when the scenario has no list of its own there: it comes from an anchor, or other scenarios share it.
 */
export function addPatterns(text: string, scenario: string, patterns: string[]): string | null {
  const list = patternListIn(text, scenario);
  if (!list?.range || list.anchor) return null;
  const quoted = patterns.map((pattern) => JSON.stringify(pattern));
  const last = list.items.at(-1);
  const insert = (at: number, more: string): string => text.slice(0, at) + more + text.slice(at);
  if (!isNode(last) || !last.range) return insert(list.range[0] + 1, quoted.join(', '));
  const [start, end] = last.range;
  const leadOf = (at: number): string => text.slice(text.lastIndexOf('\n', at) + 1, at);
  if (list.flow) {
    const gap = leadOf(start).trim() ? ' ' : `\n${leadOf(start)}`;
    return insert(end, quoted.map((pattern) => `,${gap}${pattern}`).join(''));
  }
  const lineEnd = `${text}\n`.indexOf('\n', end - 1);
  return insert(lineEnd, quoted.map((pattern) => `\n${leadOf(list.range?.[0] ?? 0)}- ${pattern}`).join(''));
}
