import { type Document, isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseAllDocuments, visit } from 'yaml';
import { messageOf, UsageError } from './errors.ts';

export const MAX_FILE_BYTES = 5_000_000;
const MAX_NESTING = 64;
const MAX_ALIASES = 10_000;
/** Aliases multiply, so the size that counts is the size with them written out. */
const MAX_VALUES = 2_000_000;

export type Path = readonly PropertyKey[];

/** A value, and a way to name the place of any part of it, such as `scenarios/a.yaml:12`. */
export interface Located {
  value: unknown;
  place(path: Path): string;
}

export function within({ value, place }: Located, key: string | number): Located {
  return { value: (value as Record<string, unknown>)[key], place: (path) => place([key, ...path]) };
}

/** The entries of a list. Any other value has none. */
export function itemsOf(list: Located): Located[] {
  return Array.isArray(list.value) ? list.value.map((_, index) => within(list, index)) : [];
}

/** Reads YAML or JSON text: an entry for each document in it that is not empty. */
export function parseDocuments(text: string, file: string): Located[] {
  refuseDeepText(text, file);
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'silent' });
  return Array.from(documents).flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new UsageError(`${at(error.pos[0])}: ${error.message}. ${hintFor(error.code, text)}`);
    const value = toValue(document, file);
    return value === null ? [] : [{ value, place: (path: Path) => at(offsetOf(document, path)) }];
  });
}

function hintFor(code: string, text: string): string {
  if (/^<{7} /m.test(text)) return 'The file has a merge conflict. Keep what you want of each side, without the marks.';
  if (code === 'DUPLICATE_KEY') return 'Remove one of the two, or start a new entry.';
  if (code === 'TAB_AS_INDENT') return 'Indent with spaces.';
  if (/^```/m.test(text)) return 'Remove the ``` lines of the Markdown fence.';
  if (/(?:^ *-?|:)\u00a0/m.test(text)) return 'The file has no-break spaces, as pasted text may. Use plain ones.';
  return 'Check the indentation and brackets, and put quotes round text that holds ": " or starts with a sign.';
}

const WORDING_KEYS = ['expect', 'says', 'hears'];

function toValue(document: Document, file: string): unknown {
  let aliases = 0;
  visit(document, {
    Alias() {
      if (++aliases > MAX_ALIASES) throw new UsageError(`${file}: more than ${MAX_ALIASES} aliases. Split the file.`);
    },
    Scalar(_key, node, path) {
      if (typeof node.value !== 'number') return;
      const pair = path.at(-1);
      // An id such as 007, one too long for a float, and the answer 1.0 would all change as numbers.
      const isWording = isPair(pair) && WORDING_KEYS.includes(String(pair.key));
      if (isWording || /^(0\d+|\d{16,})$/.test(node.source ?? '')) node.value = node.source;
    },
  });
  try {
    const value: unknown = document.toJS({ maxAliasCount: -1 });
    refuseLargeValue(value);
    return value;
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}`);
  }
}

const TOO_DEEP = `nested more than ${MAX_NESTING} levels deep. Flatten it.`;

/** The parser recurses, so text that would overflow its stack is refused before it starts. */
function refuseDeepText(text: string, file: string): void {
  let depth = 0;
  for (const [sign] of text.matchAll(/[[\]{}]/g)) {
    depth = Math.max(0, depth + ('[{'.includes(sign) ? 1 : -1));
    if (depth > MAX_NESTING * 8) throw new UsageError(`${file}: ${TOO_DEEP}`);
  }
  if (/^(?: {1000}|[ ]*(?:[-?] +){500})/m.test(text)) throw new UsageError(`${file}: ${TOO_DEEP}`);
}

function refuseLargeValue(root: unknown): void {
  let values = 0;
  const walk = (value: unknown, depth: number): void => {
    if (depth > MAX_NESTING) throw new Error(TOO_DEEP);
    values += typeof value === 'string' ? 1 + value.length / 100 : 1;
    if (values > MAX_VALUES) throw new Error(`its aliases expand to more than ${MAX_VALUES} values. Use fewer.`);
    if (typeof value === 'object' && value) for (const child of Object.values(value)) walk(child, depth + 1);
  };
  walk(root, 0);
}

/** Where the deepest part of `path` that exists begins. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = isNode(node) ? (node.range?.[0] ?? 0) : 0;
  for (const key of path) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && `${item.key.value}` === key) : undefined;
    const marker: unknown = isSeq(node) ? node.items[key as number] : pair?.key;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : marker;
  }
  return offset;
}
