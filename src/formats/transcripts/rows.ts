import { UsageError } from '../../core/errors.ts';
import { type Fields, numberOf, stringOf } from '../../core/fields.ts';
import { labelsOf } from './chat.ts';
import type { Format } from './format.ts';
import { fromMessages, isMessage } from './messages.ts';
import { DATE_ORDERS, instantOf } from './time.ts';

/** Marks a row that cannot be trusted. Its conversation is skipped whole, since one with a hole would mislead a judge. */
export const FAULT = '$fault';

function conversationOf(row: Fields): string | undefined {
  return stringOf(row.conversation_id, row.session_id, row.thread_id);
}

/** By their numbers, or else their times, where every row has one. Ties keep the order of the file. */
function inOrder(rows: Fields[]): Fields[] {
  const complete = (ranks: (number | undefined)[]): ranks is number[] => !ranks.includes(undefined);
  const span = (ranks: number[]) => ranks.reduce((a, b) => Math.max(a, b)) - ranks.reduce((a, b) => Math.min(a, b));
  // 03/04/2025 has two readings, and the right one makes for the shorter conversation.
  const times = DATE_ORDERS.map((order) => rows.map((row) => instantOf(row.timestamp, order))).filter(complete);
  const ranks = [rows.map((row) => numberOf(row.turn)), ...times.sort((a, b) => span(a) - span(b))].find(complete);
  const ranked = rows.map((row, index) => ({ row, rank: ranks?.[index] ?? index }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ row }) => row);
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
