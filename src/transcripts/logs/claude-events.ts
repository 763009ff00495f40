import { type Fields, fieldsOf, recordsOf, stringOf } from '../../core/fields.ts';
import { thought } from '../../core/reasoning.ts';
import type { Step } from '../../core/transcript.ts';
import { addUsage, UNMEASURED, type Usage } from '../../core/usage.ts';
import { readArguments } from '../arguments.ts';
import { type Log, OUT_OF_ROUNDS, spoken, sumOf, textIn } from './log.ts';

/** What the harness writes in the user's name. */
const HARNESS_TEXT = /^\s*(<(system-reminder|local-command-\w+|task-notification)>|\[Request interrupted)/;

function subagentOf(event: Fields): string | undefined {
  return stringOf(event.parent_tool_use_id) ?? (event.isSidechain ? stringOf(event.agentId, 'subagent') : undefined);
}

function stepsOf(event: Fields, tools: Map<string, string>): Step[] {
  const { content } = fieldsOf(event.message);
  const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : recordsOf(content);
  return blocks.flatMap((block: Fields): Step[] => {
    const type = String(block.type);
    if (type.endsWith('tool_use')) {
      const [id, tool] = [String(block.id), String(block.name)];
      tools.set(id, tool);
      return [{ type: 'call', id, tool, ...readArguments(block.input) }];
    }
    if (type.endsWith('tool_result')) {
      const id = String(block.tool_use_id);
      const error = block.is_error ? { error: true as const } : {};
      return [{ type: 'result', id, tool: tools.get(id) ?? 'unknown', text: textIn(block.content), ...error }];
    }
    if (type === 'thinking') return thought(block.thinking);
    const text = textIn(block);
    if (event.type === 'assistant') return spoken('agent', text);
    const injected = event.isSynthetic || event.isMeta || event.isCompactSummary || HARNESS_TEXT.test(text);
    return spoken(injected ? 'context' : 'user', text);
  });
}

function usageOfMessage(usage: Fields): Usage {
  const cached = sumOf(usage.cache_read_input_tokens);
  const input = sumOf(usage.input_tokens, usage.cache_creation_input_tokens, cached);
  return { input, output: sumOf(usage.output_tokens), cached, cost: null };
}

/** `modelUsage` counts subagents and earlier turns, which `usage` leaves out. */
function usageOfResult(result: Fields): Usage {
  const models = Object.values(fieldsOf(result.modelUsage)).map(fieldsOf);
  const total = (...keys: string[]): number | null => sumOf(...models.flatMap((own) => keys.map((key) => own[key])));
  const tokens = {
    input: total('inputTokens', 'cacheCreationInputTokens', 'cacheReadInputTokens'),
    output: total('outputTokens'),
    cached: total('cacheReadInputTokens'),
  };
  const usage = models.length > 0 ? tokens : usageOfMessage(fieldsOf(result.usage));
  return { ...usage, cost: sumOf(result.total_cost_usd) };
}

/** An API failure has the subtype `success`, so only `is_error` tells. */
function endingOf(result: Fields): Pick<Log, 'cut' | 'error'> {
  if (result.subtype === 'error_max_turns') return { cut: OUT_OF_ROUNDS };
  if (result.subtype === 'error_max_budget_usd') return { cut: "The reply reached Claude Code's spending limit." };
  if (!result.is_error && result.subtype === 'success') return {};
  const words = stringOf(result.result, textIn(result.errors), result.subtype) ?? 'failed';
  if (/output token maximum/.test(words)) return { cut: 'The reply reached the limit on output length.' };
  return { error: result.api_error_status ? `HTTP ${result.api_error_status}: ${words}` : words };
}

/** Reads Claude Code's `--output-format stream-json` events, or the lines of one of its session files. */
export function claudeLog(events: readonly Fields[]): Log {
  const log: Log = { steps: [], usage: UNMEASURED, ended: false };
  const tools = new Map<string, string>();
  /** Each block of a message is an event that repeats the message's usage. */
  const sinceResult = new Map<unknown, Usage>();
  let ending: Pick<Log, 'cut' | 'error'> = {};
  for (const event of events) {
    log.session = stringOf(event.session_id, event.sessionId, log.session);
    const message = fieldsOf(event.message);
    const subagent = subagentOf(event);
    if (event.type === 'result') {
      sinceResult.clear();
      Object.assign(log, { usage: usageOfResult(event), ended: true });
      ending = endingOf(event);
    } else if (event.subtype === 'api_retry') {
      ending = { error: `${event.error_status ? `HTTP ${event.error_status}` : 'no connection'}: ${event.error}` };
    } else if (message.model === '<synthetic>') {
      // The harness words its own failures as the model's.
      if (!subagent && (event.error || event.isApiErrorMessage)) ending = { error: textIn(message.content) };
    } else if (event.type === 'assistant' || event.type === 'user') {
      log.steps.push(...stepsOf(event, tools).map((step) => (subagent ? { ...step, subagent } : step)));
      if (event.type === 'user') continue;
      sinceResult.set(message.id ?? event, usageOfMessage(fieldsOf(message.usage)));
      if (subagent) continue;
      Object.assign(log, { model: stringOf(message.model, log.model), ended: false });
      ending = {};
    }
  }
  return { ...log, ...ending, usage: [...sinceResult.values()].reduce(addUsage, log.usage) };
}
