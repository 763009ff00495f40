import { type Fields, fieldsOf, recordsOf, stringOf } from '../../core/fields.ts';
import type { CallStep, Step } from '../../core/transcript.ts';
import type { Usage } from '../../core/usage.ts';
import { readArguments } from '../arguments.ts';
import { sumOf, textIn } from './log.ts';

export type Call = Pick<CallStep, 'tool' | 'args' | 'unreadable'>;

const SHELL = /^(?:\S*\/)?(?:ba|z|da)?sh$/;
const SHELL_WORD_PART = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;

/** The command that the model wrote, without the `bash -lc` in which Codex wraps it. */
export function shellCall(command: unknown): Call {
  const wrapped = typeof command === 'string' && /^(\S+) (-l?c) (.*)$/s.exec(command);
  const unquoted = (word = ''): string =>
    word.replace(SHELL_WORD_PART, (_, single, double, one) => single ?? one ?? double.replace(/\\([$`"\\])/g, '$1'));
  const words = (wrapped ? [wrapped[1], wrapped[2], unquoted(wrapped[3])] : [command ?? ''].flat()).map(String);
  const inner = words.length === 3 && SHELL.test(words[0] ?? '') ? words[2] : undefined;
  return { tool: 'shell', args: { command: inner ?? (typeof command === 'string' ? command : words.join(' ')) } };
}

/** A patch is one call for each file, so that a matcher can name the file as it does for the other CLIs. */
function patchCalls(changes: unknown): Call[] {
  const list = Array.isArray(changes)
    ? recordsOf(changes)
    : Object.entries(fieldsOf(changes)).map(([path, change]): Fields => ({ path, ...fieldsOf(change) }));
  return list.map((change) => {
    const kind = stringOf(change.kind, fieldsOf(change.kind).type, change.type);
    const patch = stringOf(change.diff, change.unified_diff, change.content);
    return { tool: 'apply_patch', args: { file_path: change.path, kind, ...(patch && { patch }) } };
  });
}

/** The calls that the text of a patch stands for. */
export function patchTextCalls(text: string): Call[] {
  const files = text.split(/^(?=\*\*\* (?:Add File|Update File|Delete File|End Patch))/m).flatMap((part) => {
    const [, kind, path, diff] = /^\*\*\* (\w+) File: (.+)\n?([\s\S]*)/.exec(part) ?? [];
    return kind ? [{ path, kind: kind.toLowerCase(), diff }] : [];
  });
  return files.length > 0 ? patchCalls(files) : [{ tool: 'apply_patch', args: { patch: text } }];
}

/** Events write an item's type in snake case, and rollouts in Pascal case. */
function callsOf(item: Fields): Call[] {
  switch (String(item.type).replaceAll('_', '').toLowerCase()) {
    case 'commandexecution':
      return [shellCall(item.command)];
    case 'filechange':
      return patchCalls(item.changes);
    case 'mcptoolcall':
      return [{ tool: `mcp__${item.server}__${item.tool}`, ...readArguments(item.arguments) }];
    case 'websearch':
      return [{ tool: 'web_search', args: { query: item.query } }];
    case 'collabtoolcall':
      return [{ tool: String(item.tool), args: item.prompt ? { message: item.prompt } : {} }];
    default:
      return [];
  }
}

/** The calls and results of an item that is a tool's work. Any other item has none. */
export function itemSteps(item: Fields): { calls: CallStep[]; results: Step[] } {
  const calls = callsOf(item).map((call): CallStep => ({ type: 'call', id: String(item.id), ...call }));
  const output = stringOf(item.aggregated_output, item.stdout, fieldsOf(item.error).message, item.stderr);
  const text = output ?? textIn(fieldsOf(item.result).content);
  const error = item.exit_code || /^(failed|declined)$/.test(String(item.status)) ? { error: true as const } : {};
  return { calls, results: calls.map(({ id, tool }) => ({ type: 'result', id, tool, text, ...error })) };
}

/** Codex counts cached tokens within the input, and reasoning within the output. It reports no cost. */
export function codexUsage(value: unknown): Usage {
  const { input_tokens, output_tokens, cached_input_tokens } = fieldsOf(value);
  return { input: sumOf(input_tokens), output: sumOf(output_tokens), cached: sumOf(cached_input_tokens), cost: null };
}
