import { UsageError } from '../core/errors.ts';
import { type Fields, numberOf, stringOf } from '../core/fields.ts';
import { labelsOf } from './chat.ts';
import type { Format } from './format.ts';
import { fromMessages, isAnyMessage, isMessage } from './messages.ts';
import { DATE_ORDERS, instantOf } from './time.ts';

/** Marks a row that cannot be trusted. Its conversation is skipped whole, since one with a hole would mislead a judge. */
export const FAULT = '$fault';

/** The keys and headings that place a message, the surest first, as `plainKey` writes them. */
export const ROW_KEYS = {
  conversation_id:
    'conversationid conversation convid sessionid session threadid thread chatid dialogueid dialogid ticketid ' +
    'caseid interactionid transcriptid',
  turn: 'turn turnindex turnid turnidx messageindex sequence seq position',
  timestamp: 'timestamp createdat sentat time datetime',
};

/** Without case, spaces or punctuation. */
export function plainKey(key: string): string {
  return key.toLowerCase().replace(/[^a-z\d]/g, '');
}

function placeOf(row: Fields, field: keyof typeof ROW_KEYS): unknown {
  if (field in row) return row[field];
  const values = new Map(Object.entries(row).map(([key, value]) => [plainKey(key), value]));
  return ROW_KEYS[field]
    .split(' ')
    .map((key) => values.get(key))
    .find((value) => stringOf(value));
}

/** An id that was typed in full-width digits is the same id. */
export function conversationOf(row: Fields): string | undefined {
  return stringOf(placeOf(row, 'conversation_id'))?.normalize('NFKC');
}

/** By their numbers, or else their times, where every row has one. Ties keep the order of the file. */
function inOrder(rows: Fields[]): Fields[] {
  const complete = (ranks: (number | undefined)[]): ranks is number[] => !ranks.includes(undefined);
  const span = (ranks: number[]) => ranks.reduce((a, b) => Math.max(a, b)) - ranks.reduce((a, b) => Math.min(a, b));
  // 03/04/2025 has two readings, and the right one makes for the shorter conversation.
  const times = DATE_ORDERS.map((order) => rows.map((row) => instantOf(placeOf(row, 'timestamp'), order))).filter(
    complete,
  );
  const ranks = [rows.map((row) => numberOf(placeOf(row, 'turn'))), ...times.sort((a, b) => span(a) - span(b))].find(
    complete,
  );
  const ranked = rows.map((row, index) => ({ row, rank: ranks?.[index] ?? index }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ row }) => row);
}

/** A record for each message: a bare list of them, a line for each, or the rows of a CSV file. */
export const rows: Format = {
  // The events of a log have a speaker as their `type` too.
  owns: (record) =>
    isMessage(record) || (['lc', 'parts', 'data', 'content'].some((key) => key in record) && isAnyMessage(record)),
  part: conversationOf,
  read(records) {
    const ordered = inOrder(records);
    const first = (field: string) => ordered.find((row) => row[field] !== undefined)?.[field];
    if (first(FAULT)) throw new UsageError(String(first(FAULT)));
    const timestamp = ordered.map((row) => placeOf(row, 'timestamp')).find((time) => time !== undefined);
    return {
      ...fromMessages(ordered),
      ...labelsOf({ task_id: first('task_id'), reward: first('reward'), timestamp }),
      id: conversationOf(records[0]),
      model: stringOf(first('model')),
    };
  },
};
