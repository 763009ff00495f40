import { compile, JSONPathNode, type JSONValue, jsonpath } from 'json-p3';
import { fieldsOf, isRecord } from '../../core/fields.ts';
import { clip } from '../../core/words.ts';

const { FilterSelector, WildcardSelector } = jsonpath.selectors;

/** An agent's answer. A stream is the list of its events. */
export interface Body {
  value: unknown;
  streamed: boolean;
}

export interface Found {
  value: unknown;
  location: (string | number)[];
}

/** Its keys and types, and the words that tell its entries apart. */
function shapeOf(value: unknown, depth = 0, key = ''): string {
  if (typeof value === 'string' && /^(?:type|kind|role|event)$/.test(key)) return JSON.stringify(clip(value, 30));
  if (typeof value !== 'object' || value === null) return value === null ? 'null' : typeof value;
  if (depth > 4) return '…';
  if (Array.isArray(value)) return `[${[...new Set(value.map((entry) => shapeOf(entry, depth + 1)))].join(' | ')}]`;
  const fields = Object.entries(value).map(([name, entry]) => `${name}: ${shapeOf(entry, depth + 1, name)}`);
  return `{${fields.join(', ')}}`;
}

export function pathError(key: string, path: string, { value, streamed }: Body, problem = 'finds nothing'): Error {
  const shape = clip(shapeOf(value), 800);
  return new Error(`agent.response.${key} (${path}) ${problem}. The ${streamed ? 'stream' : 'body'} is ${shape}`);
}

/** In a stream, a path that starts with a name is meant for each event. */
const queryOf = (path: string, { streamed }: Body) =>
  compile(streamed ? path.replace(/^\$(?=\.[^.*]|\[\s*['"])/, '$[*]') : path);

/** All that the path finds, but null. */
export function find(path: string, body: Body): Found[] {
  return queryOf(path, body)
    .query(body.value as JSONValue)
    .nodes.filter(({ value }) => value !== null);
}

/** The keys that a filter compares. One that only asks whether a key is there expects entries without it. */
const comparedKeys = (filter: string): string[] =>
  Array.from(filter.matchAll(/@(?:\.(\w+)|\[['"]([^'"]+)['"]\])[^\s&|)]*\s*[=!]=/g), ([, a, b]) => (a ?? b) as string);

/**
 * The entries of a list that may rightly be empty. Only the list itself can show that: the path must lead to it, and
 * end there or sift it by keys that its entries have. Nothing found in any other way may be a wrong path, and throws.
 */
export function findEntries(key: string, path: string, body: Body): Found[] {
  let nodes = [new JSONPathNode(body.value as JSONValue, [], body.value as JSONValue)];
  for (const segment of queryOf(path, body).segments) {
    const next = segment.resolve(nodes);
    if (next.length > 0) {
      nodes = next;
      continue;
    }
    const sifts = segment.selectors.every((own) => own instanceof FilterSelector || own instanceof WildcardSelector);
    const entries = nodes.flatMap(({ value }): unknown[] => (Array.isArray(value) ? value : []));
    const isKnown = (name: string): boolean => entries.length === 0 || entries.some((own) => name in fieldsOf(own));
    const listed = nodes.every(({ value }) => value === null || Array.isArray(value));
    if (sifts && listed && comparedKeys(segment.toString()).every(isKnown)) return [];
    throw pathError(key, path, body);
  }
  return nodes.flatMap(({ value, location }): Found[] => {
    if (!Array.isArray(value)) return value === null ? [] : [{ value, location }];
    return value.map((entry, index) => ({ value: entry, location: [...location, index] }));
  });
}

/** The body with null in place of all that was read from it. */
export function without(body: Body, read: Found[]): unknown {
  const top = [structuredClone(body.value)];
  for (const { location } of read) {
    const keys = [0, ...location];
    const last = keys.pop() as string | number;
    const parent = keys.reduce<unknown>((value, key) => Object(value)[key], top);
    if (isRecord(parent) || Array.isArray(parent)) Reflect.set(parent, last, null);
  }
  return top[0];
}
