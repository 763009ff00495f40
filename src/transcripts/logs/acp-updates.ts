import { type Fields, fieldsOf, recordsOf, stringOf, stringsIn } from '../../core/fields.ts';
import { thought } from '../../core/reasoning.ts';
import type { CallStep, Step } from '../../core/transcript.ts';
import { spoken, textIn } from './log.ts';

/** The protocol gives each call a kind, and not always a name. */
const KINDS: Record<string, string> = {
  execute: 'shell',
  edit: 'edit',
  read: 'read',
  delete: 'delete',
  move: 'move',
  search: 'search',
  fetch: 'fetch',
};
const DELEGATES = /^(task|agent|(\w+_)?(sub)?agents?|delegate\w*)$/i;

const isChunk = ({ sessionUpdate }: Fields): boolean => /^agent_(message|thought)_chunk$/.test(String(sessionUpdate));

function callsOf(call: Fields): CallStep[] {
  const { filePath: _, ...input } = fieldsOf(call.rawInput);
  const name = stringOf(call.name, call.firstTitle) ?? 'unknown';
  const delegates = DELEGATES.test(name) || 'subagent_type' in input || 'agent_name' in input;
  const tool = delegates ? 'subagent' : (KINDS[String(call.kind)] ?? name);
  const step: CallStep = {
    type: 'call',
    id: String(call.toolCallId),
    tool,
    args: input,
    ...(delegates && { unseen: true }),
  };
  // Its title is then all that is known of it.
  if (!call.rawInput && !delegates) step.unreadable = stringOf(call.title) ?? '';
  if (!/^(edit|read|delete|move)$/.test(tool)) return [step];
  const named = [
    _,
    input.file_path,
    ...[...recordsOf(call.locations), ...recordsOf(call.content)].map(({ path }) => path),
  ];
  const paths = [...new Set(named.flatMap((path) => stringOf(path) ?? []))];
  const distinct = paths.filter((path) => !paths.some((other) => other.endsWith(`/${path}`)));
  return distinct.length > 0
    ? distinct.map((file_path) => ({ type: 'call', id: step.id, tool, args: { ...input, file_path } }))
    : [step];
}

function resultOf(call: Fields, { id, tool }: CallStep): Step[] {
  if (call.status !== 'completed' && call.status !== 'failed') return [];
  const text = textIn(recordsOf(call.content).map(({ content }) => content)) || stringsIn(call.rawOutput).join('\n');
  return [{ type: 'result', id, tool, text, ...(call.status === 'failed' && { error: true }) }];
}

/** Reads the `session/update` notifications of one reply of an agent that speaks the Agent Client Protocol. */
export function acpSteps(updates: readonly Fields[]): Step[] {
  const items: Fields[] = [];
  for (const update of updates) {
    const last = items.at(-1);
    if (isChunk(update)) {
      const goesOn = last && last.sessionUpdate === update.sessionUpdate && last.messageId === update.messageId;
      if (goesOn) last.text += textIn(update.content);
      else items.push({ ...update, text: textIn(update.content) });
    } else if (update.toolCallId !== undefined) {
      const known = items.findLast(({ toolCallId }) => toolCallId === update.toolCallId);
      // A later call may take the id of one that has ended.
      const isNew = !known || (update.sessionUpdate === 'tool_call' && /completed|failed/.test(String(known.status)));
      const changed = Object.fromEntries(Object.entries(update).filter(([, value]) => value != null));
      if (isNew) items.push({ ...changed, firstTitle: update.title });
      else Object.assign(known, changed);
    }
  }
  return items.flatMap((item) => {
    if (isChunk(item))
      return item.sessionUpdate === 'agent_thought_chunk' ? thought(item.text) : spoken('agent', String(item.text));
    const calls = callsOf(item);
    return [...calls, ...calls.flatMap((call) => resultOf(item, call))];
  });
}
