import { UsageError } from '../core/errors.ts';
import { decoded, type Fields, fieldsOf, isRecord, stringOf } from '../core/fields.ts';
import { hashOf } from '../core/hash.ts';
import { CODE } from '../core/reasoning.ts';
import type { CallStep, ResultStep, Step } from '../core/transcript.ts';
import { readArguments } from './arguments.ts';
import { contentText } from './content.ts';

export const HOW_TO_REPORT = 'report each call under "tool_calls", as {"name": …, "arguments": {…}}';
/** Stands for the arguments of a call that is known to have been made. */
export const NOT_RECORDED = '(not recorded)';

const NAMES = ['name', 'toolName', 'tool_name', 'function_name', 'tool', 'function'];
const IDS = ['call_id', 'callId', 'tool_call_id', 'toolCallId', 'tool_use_id', 'toolUseId', 'id'];
const ARGUMENTS =
  'arguments args input tool_input toolInput tool_args toolArgs parameters params kwargs rawInput action'.split(' ');
const RESULTS = ['result', 'output', 'observation', 'errorText'];
/** The keys of a call that say nothing of its arguments. */
const BESIDE =
  /^(?:type|part_kind|index|step|status|state|success|ok|is_?error|error|response|log|message_?log|custom|dynamic|title|description|caller|requestor|namespace|server\w*|(?:call)?provider\w+|extra\w*|metadata|cache_control|\w*signature|\w*(?:time|duration|latency|elapsed)\w*|\w+_(?:at|ms|id))$/i;
/** Ties a call with no id to the result that came with it, until `paired` names them. */
const UNNAMED = '\0';

const isEmpty = (value: unknown): boolean =>
  value === undefined ||
  value === null ||
  value === '' ||
  (typeof value === 'object' && Object.keys(value).length === 0);

export const idOf = (record: Fields): string => stringOf(...IDS.map((key) => record[key])) ?? '';

function argumentsOf(call: Fields, tool: string, builtIn: boolean): unknown {
  const given = ARGUMENTS.map((key) => call[key]);
  const written = given.find((value) => !isEmpty(value));
  if (written !== undefined) return written;
  const known = [...NAMES, ...IDS, ...ARGUMENTS, ...RESULTS];
  const others = Object.entries(call).filter(
    ([key, own]) => !known.includes(key) && !BESIDE.test(key) && !isEmpty(own),
  );
  if (builtIn) return Object.fromEntries(others);
  const declared = given.some((value) => value !== undefined);
  const [key] = others.find(([, own]) => !declared || isRecord(decoded(own))) ?? [];
  if (key) throw new UsageError(`the call of ${tool} may have its arguments under "${key}"; ${HOW_TO_REPORT}`);
  return undefined;
}

/** A call in the shape of any provider or framework. */
export function callStep(value: unknown): CallStep {
  const call = fieldsOf(value);
  const body = { ...call, ...fieldsOf(call.tool), ...fieldsOf(call.function ?? call.custom) };
  // A provider's built-in tool has no name but its type, such as web_search_call.
  const builtIn = /^(?!function|tool|custom|invalid)(\w+)_call$/.exec(String(call.type))?.[1];
  const tool = stringOf(...NAMES.map((key) => body[key]), builtIn);
  if (!tool) throw new UsageError(`a tool call has no name; ${HOW_TO_REPORT}`);
  const written = argumentsOf(body, tool, builtIn !== undefined);
  const read = readArguments(written);
  // OpenAI's custom tools take free text.
  const free = read.unreadable !== undefined && /^custom/.test(String(call.type));
  return { type: 'call', id: idOf(call), tool, ...(free ? { args: { input: written } } : read) };
}

/** A call, and the result that it holds. */
export function callSteps(value: unknown): Step[] {
  const call = callStep(value);
  const own = fieldsOf(value);
  const result = RESULTS.map((key) => own[key]).find((found) => found !== undefined && found !== null);
  if (result === undefined) return [call];
  const { id, tool } = { ...call, id: call.id || UNNAMED };
  return [{ ...call, id }, resultStep({ id, name: tool, content: result, is_error: Boolean(own.errorText) })];
}

export function resultStep(result: Fields): ResultStep {
  const given = result.content ?? result.output ?? result.response ?? result.result ?? result.text ?? result.error;
  // The AI SDK wraps a tool's output.
  const { type, value } = fieldsOf(given);
  const wrapped = value !== undefined && /^(?:error-)?(?:text|json|content)$/.test(String(type));
  const failed = result.is_error === true || result.error === true || result.status === 'error';
  return {
    type: 'result',
    id: idOf(result),
    tool: stringOf(result.name, result.toolName, result.tool_name) ?? '',
    text: contentText(wrapped ? value : given),
    ...((failed || result.type === 'tool-error' || (wrapped && /^error/.test(String(type)))) && { error: true }),
  };
}

const WRITTEN_CALL = new RegExp(`${CODE}|<tool_call>(?<call>\\s*(?:\\{|<function)[^]*?)(?:</tool_call>|$)`, 'g');

/** Takes out the calls that a server left in a model's words, for want of a parser for them. */
export function writtenCalls(text: string): { said: string; calls: CallStep[] } {
  const calls: CallStep[] = [];
  if (!text.includes('<tool_call>')) return { said: text, calls };
  const said = text.replace(WRITTEN_CALL, (whole, _fence, call?: string) => {
    if (call === undefined) return whole;
    const { args, unreadable } = readArguments(call);
    const tool = /(?:"name"\s*:\s*"|<function=)([\w.-]+)/.exec(call)?.[1];
    calls.push(callStep(unreadable === undefined ? args : { name: tool, arguments: call.trim() }));
    return '';
  });
  return { said: calls.length > 0 ? said.trim() : text, calls };
}

const argumentsKey = ({ args, unreadable }: CallStep): string => hashOf(unreadable ?? args);

/** The calls of `steps` that `known` does not account for. A call that was made twice needs to be known twice. */
export function otherCalls(steps: Step[], known: Step[]): CallStep[] {
  const left = known.filter((step) => step.type === 'call');
  const without = (calls: CallStep[], same: (a: CallStep, b: CallStep) => boolean): CallStep[] =>
    calls.filter((call) => {
      const at = left.findIndex((other) => other.tool === call.tool && same(call, other));
      return at < 0 || !left.splice(at, 1);
    });
  const calls = steps.filter((step) => step.type === 'call');
  const differing = without(calls, (a, b) => argumentsKey(a) === argumentsKey(b));
  return without(differing, (a, b) => a.id === b.id && a.id !== '' && a.id !== UNNAMED);
}

/**
 * Gives every call an id, and every result the id and the tool of the call that it answers. The result of a tool that
 * no step calls shows that it was called, with arguments that nobody knows.
 */
export function paired(steps: Step[], newId = (index: number) => `call_${index}`): Step[] {
  const open: { given: string; call: CallStep }[] = [];
  const called = new Set<string>();
  return steps.flatMap((step, index): Step[] => {
    if (step.type === 'call') {
      open.push({ given: step.id, call: step });
      called.add(step.tool);
      if (!step.id || step.id === UNNAMED) step.id = newId(index);
    } else if (step.type === 'result') {
      const at = open.findIndex(({ given, call }) =>
        step.id ? given === step.id || call.id === step.id : !step.tool || call.tool === step.tool,
      );
      const call = at < 0 ? undefined : open.splice(at, 1)[0]?.call;
      if (!call && step.tool && step.tool !== 'unknown' && !called.has(step.tool)) {
        step.id ||= newId(index);
        const { text: _, error: __, ...marks } = step;
        return [{ ...marks, type: 'call', args: {}, unreadable: NOT_RECORDED }, step];
      }
      step.id = call?.id ?? step.id;
      step.tool = call?.tool ?? (step.tool || 'unknown');
    }
    return [step];
  });
}
