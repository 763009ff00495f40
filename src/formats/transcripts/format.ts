import type { Conversation } from '../../core/conversation.ts';
import { isRecord } from '../../core/hash.ts';

export type Fields = Record<string, unknown>;

/** One tool's way of recording conversations. A reader throws a UsageError for a record that it cannot trust. */
export interface Format {
  owns(record: Fields): boolean;
  /** Gets one record, or all the parts of a conversation in file order. */
  read(records: [Fields, ...Fields[]]): Conversation;
  /**
   * Present where a conversation is spread over many records: the key that its parts share,
   * or undefined for a part that belongs with the one before it.
   */
  part?(record: Fields): string | undefined;
  /** Joins keys into one conversation, as a session joins its traces. One part of each key is enough to name it. */
  session?(record: Fields): string | undefined;
  /** The records inside one of the tool's envelopes, or undefined when this is none. */
  unwrap?(record: Fields): unknown[] | undefined;
  /** An event log. Its writer adds kinds of event often, so once it is recognised it owns any record with a type. */
  log?: true;
}

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

export function recordsOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

/** The first value that is text or a number, as text. */
export function stringOf(...values: unknown[]): string | undefined {
  const found = values.find((value) => typeof value === 'number' || (typeof value === 'string' && value !== ''));
  return found === undefined ? undefined : String(found);
}

/** The first value that is a number, or text that spells one. */
export function numberOf(...values: unknown[]): number | undefined {
  return values
    .map((value) => (typeof value === 'string' && value.trim() ? Number(value.normalize('NFKC')) : value))
    .find((value): value is number => Number.isFinite(value));
}

/** Undoes the JSON encoding, sometimes double, in which exporters wrap values. Other text is returned as it is. */
export function decoded(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{"]/.test(value)) return value;
  try {
    return decoded(JSON.parse(value));
  } catch {
    return value;
  }
}
