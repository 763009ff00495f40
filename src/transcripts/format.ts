import type { Conversation } from '../core/conversation.ts';
import type { Fields } from '../core/fields.ts';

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
  /** Its conversations are made of spans, so an id and a time name one, whatever is read of it. */
  traced?: true;
  /** An event log. Its writer adds kinds of event often, so once it is recognised it owns any record with a type. */
  log?: true;
  /** Whether a record of a log is only its writer's bookkeeping, which is dropped unread. */
  idle?(record: Fields): boolean;
}
