import type { Conversation } from '../core/conversation.ts';
import { type Fields, fieldsOf, isRecord, recordsOf, stringOf } from '../core/fields.ts';
import type { Format } from './format.ts';
import { claudeLog } from './logs/claude-events.ts';
import { codexLog } from './logs/codex-events.ts';
import { rolloutLog } from './logs/codex-rollout.ts';
import { type Log, textIn } from './logs/log.ts';
import { timeOf } from './time.ts';

function conversationOf({ steps, cut, error, usage, model, session }: Log, [first]: Fields[]): Conversation {
  const transcript = { steps, ...(cut && { cut }), ...(error && { error }) };
  return { transcript, id: session, model, usage, started_at: timeOf(first?.timestamp) };
}

const CLAUDE_EVENT = /^(?:user|assistant|system|result|stream_event|rate_limit_event)$/;

/** A history file of Claude Code's, or its `--output-format stream-json`. */
export const claudeCode: Format = {
  log: true,
  owns: (record) =>
    typeof record.type === 'string' &&
    !('role' in record) &&
    ('sessionId' in record ||
      'leafUuid' in record ||
      record.type.startsWith('file-history-') ||
      ('session_id' in record && CLAUDE_EVENT.test(record.type))),
  // A resumed session changes its id midway, so only the root of a history starts another conversation.
  part: ({ session_id, sessionId, parentUuid, isSidechain, subtype }) =>
    stringOf(session_id, parentUuid === null && !isSidechain && subtype !== 'compact_boundary' ? sessionId : undefined),
  idle: ({ type, subtype }) =>
    type === 'result' ? subtype === undefined : type !== 'user' && type !== 'assistant' && subtype !== 'api_retry',
  read: (records) => conversationOf(claudeLog(records), records),
};

const PROJECT_INSTRUCTIONS = /^# AGENTS\.md instructions.*\s*<INSTRUCTIONS>\s*([\s\S]*?)\s*<\/INSTRUCTIONS>/;

const isUsers = ({ type, payload }: Fields): boolean => type === 'response_item' && fieldsOf(payload).role === 'user';

/** Some rollouts have the user's words only as an event. */
function withUserMessages(records: Fields[]): Fields[] {
  if (records.some(isUsers)) return records;
  return records.map((record) => {
    const { type, message: content } = fieldsOf(record.payload);
    return type === 'user_message'
      ? { ...record, type: 'response_item', payload: { type: 'message', role: 'user', content } }
      : record;
  });
}

/** A file of Codex's under `sessions/`. Its instructions are the project's AGENTS.md, not Codex's own. */
export const codexRollout: Format = {
  log: true,
  owns: ({ type, payload }) =>
    isRecord(payload) && /^(?:session_meta|response_item|event_msg|turn_context)$/.test(String(type)),
  part: ({ type, payload }) => (type === 'session_meta' ? stringOf(fieldsOf(payload).id) : undefined),
  // A fork goes on with a copy of its parent's rollout, heading and all.
  session: ({ type, payload }) =>
    type === 'session_meta' ? stringOf(fieldsOf(payload).forked_from_id, fieldsOf(payload).id) : undefined,
  read(records) {
    const blocks = records.filter(isUsers).flatMap(({ payload }) => recordsOf(fieldsOf(payload).content));
    const instructions = blocks.map((block) => PROJECT_INSTRUCTIONS.exec(textIn(block))?.[1]).find(Boolean);
    return { ...conversationOf(rolloutLog([withUserMessages(records)]), records), instructions };
  },
};

/** The output of `codex exec --json`, which does not hold the user's words. */
export const codexExec: Format = {
  log: true,
  owns: ({ type }) => /^(?:thread|turn|item)\.(?:started|updated|completed|failed)$/.test(String(type)),
  part: ({ type, thread_id }) => (type === 'thread.started' ? stringOf(thread_id) : undefined),
  read: (records) => conversationOf(codexLog(records), records),
};
