import { UsageError } from '../../core/errors.ts';
import { labelsOf } from './chat.ts';
import { type Fields, type Format, instantOf, numberOf, stringOf } from './format.ts';
import { fromMessages, isMessage } from './messages.ts';

/** Marks a row that cannot be trusted. Its conversation is skipped whole, since one with a hole would mislead a judge. */
export const FAULT = '$fault';

function conversationOf(row: Fields): string | undefined {
  return stringOf(row.conversation_id, row.session_id, row.thread_id);
}

/** By their numbers, or else their times, where every row has one. Ties keep the order of the file. */
function inOrder(rows: Fields[]): Fields[] {
  for (const rank of [(row: Fields) => numberOf(row.turn), (row: Fields) => instantOf(row.timestamp)]) {
    if (rows.every((row) => rank(row) !== undefined)) return rows.toSorted((a, b) => Number(rank(a)) - Number(rank(b)));
  }
  return rows;
}

/** A record for each message: a bare list of them, a line for each, or the rows of a CSV file. */
export const rows: Format = {
  owns: isMessage,
  part: conversationOf,
  read(records) {
    const ordered = inOrder(records);
    const first = (field: string) => ordered.find((row) => row[field] !== undefined)?.[field];
    if (first(FAULT)) throw new UsageError(String(first(FAULT)));
    return {
      ...fromMessages(ordered),
      ...labelsOf({ task_id: first('task_id'), reward: first('reward'), timestamp: first('timestamp') }),
      id: conversationOf(records[0]),
      model: stringOf(first('model')),
    };
  },
};
