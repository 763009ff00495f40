import { type Fields, fieldsOf, stringOf } from '../../core/fields.ts';
import { thought } from '../../core/reasoning.ts';
import type { Step } from '../../core/transcript.ts';
import { addUsage, UNMEASURED, type Usage } from '../../core/usage.ts';
import { readArguments } from '../arguments.ts';
import { reasoningIn } from '../blocks.ts';
import { type Call, codexUsage, itemSteps, patchTextCalls, shellCall } from './codex-items.ts';
import { inOrder, type Log, spoken, type TimedStep, textIn, timeOf } from './log.ts';

const SHELL_TOOLS = ['exec_command', 'shell', 'shell_command', 'local_shell_call'];
/** What the harness writes in the user's name: one tagged block, or an instruction file. */
const HARNESS_TEXT = /^\s*(<([a-z_]+)[ >][\s\S]*<\/\2>\s*$|# AGENTS\.md instructions)/;

const payloadsOf = (records: readonly Fields[], type: string): Fields[] =>
  records.filter((record) => record.type === type).map(({ payload }) => fieldsOf(payload));

function callsIn(item: Fields): Call[] {
  const name = stringOf(item.name) ?? String(item.type);
  const { args: read, unreadable } = readArguments(item.arguments ?? item.input ?? item.action);
  // A custom tool's `input` is free text.
  const args = unreadable === undefined ? read : { input: unreadable };
  if (unreadable !== undefined && item.arguments !== undefined && name !== 'apply_patch') {
    return [{ tool: SHELL_TOOLS.includes(name) ? 'shell' : name, args: {}, unreadable }];
  }
  if (SHELL_TOOLS.includes(name)) return [shellCall(args.cmd ?? args.command)];
  if (name === 'apply_patch') return patchTextCalls(textIn(args.input));
  return [{ tool: name.replace(/_call$/, ''), args }];
}

function messageSteps({ role, content }: Fields): Step[] {
  if (role === 'assistant') return spoken('agent', textIn(content));
  const said = [content].flat().filter((block) => role === 'user' && !HARNESS_TEXT.test(textIn(block)));
  return spoken('user', textIn(said));
}

/** A script of the `exec` tool is shown as the commands and patches that it ran, where it ran any. */
function stepsOf(records: readonly Fields[]): TimedStep[] {
  const timed: TimedStep[] = [];
  const open = new Map<string, Call[]>();
  const direct = new Set(payloadsOf(records, 'response_item').flatMap((item) => [item.call_id, item.id]));
  const replaced = new Set<string>();
  let script: string | undefined;
  let at = 0;
  for (const record of records) {
    at = Math.max(at, timeOf(record));
    const item = fieldsOf(record.payload);
    const add = (steps: Step[], time = at): unknown => timed.push(...steps.map((step) => ({ at: time, step })));
    if (item.type === 'item_completed' && !direct.has(fieldsOf(item.item).id ?? '')) {
      const { calls, results } = itemSteps(fieldsOf(item.item));
      add(calls, Math.min(at, Number(item.started_at_ms) || at));
      add(results);
      if (script && calls.length > 0) replaced.add(script);
    }
    if (record.type !== 'response_item') continue;
    const [type, id] = [String(item.type), stringOf(item.call_id, item.id) ?? ''];
    if (type === 'message') add(messageSteps(item));
    else if (type === 'reasoning') add(thought(reasoningIn(item)));
    else if (type.endsWith('_call')) {
      const calls = callsIn(item);
      open.set(id, calls);
      script = item.name === 'exec' ? id : undefined;
      add(calls.map((call) => ({ type: 'call', id, ...call })));
    } else if (type.endsWith('_output')) {
      const text = textIn(item.output) || textIn(fieldsOf(item.output).content);
      const failed = /^(Process exited with code|Exit code:) [1-9]/m.test(text.split('Output:')[0] ?? '');
      add((open.get(id) ?? []).map(({ tool }) => ({ type: 'result', id, tool, text, ...(failed && { error: true }) })));
      if (id === script) script = undefined;
    }
  }
  return timed.filter(({ step }) => !('id' in step && replaced.has(step.id)));
}

/** Newer versions record each response's usage. Older ones keep only a running total. */
function usageOf(records: readonly Fields[]): Usage {
  const responses = payloadsOf(records, 'token_usage_record').map(({ usage }) => codexUsage(usage));
  if (responses.length > 0) return responses.reduce(addUsage);
  const last = payloadsOf(records, 'event_msg').findLast(({ type, info }) => type === 'token_count' && info);
  return codexUsage(fieldsOf(last?.info).total_token_usage);
}

/** A subagent's rollout may start with a copy of its parent's. */
function withoutCopies(rollouts: readonly Fields[][]): Fields[][] {
  const keyOf = ({ type, payload }: Fields): string | undefined => {
    const { id, call_id, response_id, item, type: kind } = fieldsOf(payload);
    const own = stringOf(id, call_id, response_id, fieldsOf(item).id);
    return own && `${type} ${kind} ${own}`;
  };
  const seen = new Set<string | undefined>();
  return rollouts.map((records) => {
    const own = records.filter((record) => !seen.has(keyOf(record)));
    for (const record of own) seen.add(keyOf(record) ?? '');
    return own;
  });
}

/**
 * Reads Codex's rollout files, each as its lines: a conversation's own, and after it any of its subagents'.
 * With `since`, only what happened from then on.
 */
export function rolloutLog(rollouts: readonly Fields[][], since = 0): Log {
  const threads = withoutCopies(rollouts).map((all, index) => {
    const records = all.filter((record) => timeOf(record) >= since);
    const id = stringOf(payloadsOf(all, 'session_meta')[0]?.id);
    const subagent = id ?? `subagent-${index}`;
    const timed = stepsOf(records).map(({ at, step }) => ({ at, step: index ? { ...step, subagent } : step }));
    return { id, records, timed };
  });
  const { id: session, records = [] } = threads[0] ?? {};
  const model = [...payloadsOf(records, 'turn_context'), ...payloadsOf(records, 'token_usage_record')].at(-1)?.model;
  const last = payloadsOf(records, 'event_msg').findLast(({ type }) => /^(task|turn)_/.test(String(type)));
  return {
    steps: inOrder(threads.flatMap(({ timed }) => timed)),
    usage: threads.map((thread) => usageOf(thread.records)).reduce(addUsage, UNMEASURED),
    model: stringOf(model),
    session,
    ended: last?.type === 'task_complete',
  };
}

/** Every text that a rollout shows the model to have been given, after Codex shortened it. */
export function receivedIn(records: readonly Fields[]): string[] {
  const items = payloadsOf(records, 'response_item');
  // What came after the model's last answer was never sent, or never answered.
  const answered = items.findLastIndex(({ role, type }) => role === 'assistant' || String(type).endsWith('_call'));
  return items
    .slice(0, Math.max(answered, 0))
    .flatMap((item) => (item.role === 'assistant' ? [] : textIn(item.output ?? item.content) || []));
}
