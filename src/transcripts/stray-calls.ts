import { UsageError } from '../core/errors.ts';
import { decoded, type Fields, fieldsOf, isRecord, recordsOf, shallow, stringOf } from '../core/fields.ts';
import type { Step } from '../core/transcript.ts';
import { CALL, RESULT, unspokenSteps } from './blocks.ts';
import { callStep, HOW_TO_REPORT, idOf, otherCalls } from './calls.ts';

const CALLS_KEY =
  /^(?:(?:invalid|executed)_?)?(?:(?:tool|function)s?_?(?:calls?|uses?|invocations?|used|called|invoked|executions?|executed|runs|results)(?:_?made)?|calls|(?:used|called|invoked|executed)_?(?:tools|functions))$/i;
/** What was asked for, on offer or counted, as against what was done. */
const NOT_DONE =
  /^(?:request|usage|tool_?choice|tool_call_chunks|logprobs)$|expected|reference|ground_?truth|gold|schema/i;
const ON_OFFER = /available|allowed|suggest|options|reasoning|thinking|thought/i;
const DEED = /type|kind|name|action|^op|command|method|event|function|^fn$|did|done|call|execut|perform|invok/i;
/** What is said may be JSON, and is speech all the same. */
const WORDS = /^(?:reply|text|content|output(?:_text)?|response|answer|message|final_?output|delta|input|prompt|\d+)$/i;

/** Among `labels`, a tool's name with no arguments is only one more label. */
function isCall(record: Fields, labels: boolean): boolean {
  if (CALL.test(String(record.type ?? record.part_kind)) || 'toolCallId' in record) return true;
  const tool = stringOf(record.tool, record.toolName, record.tool_name, record.function_name);
  if (tool && (!labels || Object.values(record).some((own) => isRecord(decoded(own))))) return true;
  if (!stringOf(tool, record.name, record.function, record.action)) return false;
  const { parameters, input, params, kwargs } = record;
  const defines =
    'description' in record || 'properties' in fieldsOf(parameters) || fieldsOf(parameters).type === 'object';
  return (
    ['arguments', 'args', 'tool_input', 'action_input'].some((key) => key in record) ||
    [defines ? undefined : parameters, input, params, kwargs].some(isRecord)
  );
}

const isResult = ({ role, type, part_kind }: Fields): boolean =>
  [role, type].includes('tool') || role === 'function' || RESULT.test(String(type ?? part_kind));

/** An entry of a list of tools that is no mere name or definition. */
const saysMore = (tool: Fields): boolean =>
  !Object.keys(tool).every((key) =>
    /^(?:name|type|id|title|description|parameters|function|strict)$|schema/i.test(key),
  );

const decodedAt = (value: unknown, path: string): unknown =>
  typeof value === 'string' ? shallow(decoded(value), `"${path}"`) : value;

/** Everything in a value that looks like a tool call, with its path. */
export function* callsWithin(value: unknown, path = '', seen = new Set<unknown>()): Generator<[string, unknown]> {
  if (typeof value !== 'object' || value === null || seen.has(value)) return;
  seen.add(value);
  if (isRecord(value) && !value.role && isCall(value, /(?:metadata|labels|tags)$/.test(path))) yield [path, value];
  else if (!isResult(fieldsOf(value))) {
    for (const [key, own] of Object.entries(value)) {
      if (NOT_DONE.test(key) || /^(?:functionResponse|function_response|toolResult)$/.test(key)) continue;
      const place = Array.isArray(value) ? `${path}[${key}]` : path ? `${path}.${key}` : key;
      if (!CALLS_KEY.test(key)) yield* callsWithin(WORDS.test(key) ? own : decodedAt(own, place), place, seen);
      else if (own && own !== 'auto' && own !== 'none' && (typeof own !== 'number' || key !== 'calls')) {
        for (const call of [decoded(own)].flat())
          if (Object.keys(Object(call)).length > 0 || !isRecord(call)) yield [place, call];
      }
    }
  }
}

function isKnown(found: unknown, known: Step[]): boolean {
  const calls = known.filter((step) => step.type === 'call');
  if (typeof found === 'string') return calls.some(({ tool }) => tool === found);
  if (!isRecord(found)) return calls.length >= Number(found);
  const named = stringOf(found.tool, found.toolName, found.tool_name, found.name);
  try {
    const call = unspokenSteps(found)?.find((step) => step.type === 'call') ?? callStep(found);
    const bare = call.unreadable === undefined && Object.keys(call.args).length === 0;
    return bare ? isKnown(call.tool, known) : otherCalls([call], known).length === 0;
  } catch {
    // A result repeats only the id or the name of its call.
    const answers = isResult(found) || 'content' in found || !named;
    return answers && calls.some(({ id, tool }) => (named ? tool === named : id !== '' && id === idOf(found)));
  }
}

/** Each word that stands as a deed would: an entry of a list, the kind of a record, or the key of its arguments. */
function* deedsWithin(value: unknown, path = '', seen = new Set<unknown>()): Generator<[string, string, Fields]> {
  if (typeof value !== 'object' || value === null || seen.has(value) || isResult(fieldsOf(value))) return;
  seen.add(value);
  if (isRecord(value) && !value.role && isCall(value, true)) return;
  for (const [key, own] of Object.entries(value)) {
    if (NOT_DONE.test(key) || ON_OFFER.test(key) || CALLS_KEY.test(key)) continue;
    const place = Array.isArray(value) ? `${path}[${key}]` : path ? `${path}.${key}` : key;
    const isDeed = Array.isArray(value) || DEED.test(key) || (path.endsWith(']') && !WORDS.test(key));
    const word = isDeed && typeof own === 'string' && /^\s*([^\s(]+)\s*(?:\(|$)/.exec(own)?.[1];
    if (word || isRecord(own)) yield [place, word || key, fieldsOf(word ? value : own)];
    const inner = /(?:tools|functions)$/i.test(key) ? recordsOf(own).filter(saysMore) : own;
    yield* deedsWithin(WORDS.test(key) ? inner : decodedAt(inner, place), place, seen);
  }
}

/** Where a value names one of these tools as a deed, and no known call agrees with it. */
export function mentionOf(tools: string[], value: unknown, known: Step[]): string | undefined {
  for (const [place, tool, fields] of tools.length > 0 ? deedsWithin(value) : []) {
    const agrees = ([key, own]: [string, unknown]): boolean =>
      !Object.hasOwn(fields, key) || /^(?:id|type|name)$/.test(key) || String(fields[key]) === String(own);
    const isIt = (step: Step): boolean =>
      step.type === 'call' && step.tool.trim() === tool && Object.entries(step.args).every(agrees);
    if (tools.includes(tool) && !known.some(isIt)) return `"${place}" names the tool ${tool}`;
  }
}

/** Refuses a value that holds a call which is not among the steps read from it. */
export function refuseStrayCalls(value: unknown, known: Step[]): void {
  for (const [path, found] of callsWithin(value)) {
    if (isKnown(found, known)) continue;
    throw new UsageError(
      `${path ? `"${path}"` : 'it'} holds a tool call in an unknown shape or place; ${HOW_TO_REPORT}`,
    );
  }
}
