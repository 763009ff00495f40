import { join } from 'node:path';
import { readConversations } from '../../src/transcripts/read.ts';
import { folder } from './folder.ts';

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

export async function readAll(source, options) {
  const conversations = [];
  const skipped = [];
  for await (const item of readConversations(source, options)) {
    if ('skipped' in item) skipped.push(`${item.place} ${item.skipped}`);
    else conversations.push(item.conversation);
  }
  return { conversations, skipped };
}

/** Reads a file with this name and content. */
export const readFile = (name, content, options) =>
  readAll(join(folder({ [name]: content }), name), { name, ...options });

/** A conversation's steps, a short line each. */
export const outline = ({ transcript }) =>
  transcript.steps.map((step) =>
    [
      step.subagent && `(${step.subagent})`,
      step.type,
      step.tool,
      step.text ?? step.unreadable ?? JSON.stringify(step.args),
      step.error && '!',
    ]
      .filter(Boolean)
      .join(' '),
  );
