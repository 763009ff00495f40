import { parse, type ValueNode } from '@humanwhocodes/momoa';
import { decoded, type Fields, isRecord, shallow } from '../core/fields.ts';
import { hashOf } from '../core/hash.ts';
import type { CallStep } from '../core/transcript.ts';

export type Arguments = Pick<CallStep, 'args' | 'unreadable'>;

const PYTHON: Record<string, string> = { True: 'true', False: 'false', None: 'null' };
const STRING_OR_CONSTANT = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|\b(?:True|False|None)\b/gs;

function evaluate(node: ValueNode): unknown {
  if (node.type === 'Null') return null;
  if (node.type === 'Array') return node.elements.map(({ value }) => evaluate(value));
  if (node.type === 'NaN' || node.type === 'Infinity') throw new SyntaxError('not a number');
  if (node.type !== 'Object') return node.value;
  const members = new Map<string, unknown>();
  for (const member of node.members) {
    const [key, value] = [member.name.type === 'String' ? member.name.value : member.name.name, evaluate(member.value)];
    if (members.has(key) && hashOf(members.get(key)) !== hashOf(value)) throw new SyntaxError('a key has two values');
    members.set(key, value);
  }
  return Object.fromEntries(members);
}

/** JSON, JSON5 or a Python literal. It throws where the text has no reading, or more than one. */
function literalOf(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    // Nothing was lost, so no key came twice. This is the usual case, and much the quickest.
    if (JSON.stringify(value) === text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, '$1')) return value;
  } catch {}
  const json5 = text.replace(STRING_OR_CONSTANT, (token) => PYTHON[token] ?? token.replace(/\r?\n/g, '\\n'));
  return evaluate(parse(json5, { mode: 'json5' }).body);
}

function objectOf(value: unknown): Fields | undefined {
  if (isRecord(value)) return value;
  if (value === undefined || value === null || (Array.isArray(value) && value.length === 0)) return {};
  if (typeof value !== 'string') return undefined;
  const text = value.trim().replace(/^```(?:json)?([\s\S]*)```$/, '$1');
  try {
    return text ? objectOf(literalOf(text)) : {};
  } catch {
    return undefined;
  }
}

/** A call's arguments, from any source. What is not one object, in one reading, is kept as written. */
export function readArguments(written: unknown): Arguments {
  const args = objectOf(written);
  shallow(args ?? decoded(written), 'an argument of a tool call');
  return args ? { args } : { args: {}, unreadable: typeof written === 'string' ? written : JSON.stringify(written) };
}
