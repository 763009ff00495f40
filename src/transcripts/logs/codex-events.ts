import { type Fields, fieldsOf, stringOf } from '../../core/fields.ts';
import { thought } from '../../core/reasoning.ts';
import { UNMEASURED } from '../../core/usage.ts';
import { codexUsage, itemSteps } from './codex-items.ts';
import { type Log, spoken, textIn } from './log.ts';

/** Reads the events of `codex exec --json`. They hold neither the user's words, the model's name nor subagents. */
export function codexLog(events: readonly Fields[]): Log {
  const log: Log = { steps: [], usage: UNMEASURED, ended: false };
  const started = new Set<unknown>();
  let error: string | undefined;
  for (const event of events) {
    const item = fieldsOf(event.item);
    if (event.type === 'thread.started') log.session = stringOf(event.thread_id);
    else if (event.type === 'turn.started') {
      // Item ids start again in each turn.
      started.clear();
      log.ended = false;
    } else if (event.type === 'error') error = stringOf(event.message);
    else if (event.type === 'turn.failed') {
      error = stringOf(fieldsOf(event.error).message, error, 'the turn failed');
      log.ended = true;
    } else if (event.type === 'turn.completed') {
      Object.assign(log, { usage: codexUsage(event.usage), ended: true });
      error = undefined;
    } else if (/^item\.(started|completed)$/.test(String(event.type)) && item.type !== 'error') {
      const { calls, results } = itemSteps(item);
      error = undefined;
      if (!started.has(item.id)) log.steps.push(...calls);
      if (event.type === 'item.started') started.add(item.id);
      else if (item.type === 'reasoning') log.steps.push(...thought(item.text));
      else log.steps.push(...results, ...(item.type === 'agent_message' ? spoken('agent', textIn(item)) : []));
    }
  }
  return error ? { ...log, error } : log;
}
