import type { Conversation } from '../core/conversation.ts';
import type { Review } from '../core/finding.ts';
import {
  type ConversationFilter,
  type ConversationHead,
  findConversations,
  indexConversation,
} from './conversation-list.ts';
import { fromJson } from './damage.ts';
import { putDocument } from './documents.ts';
import type { Database, Tables } from './schema.ts';

export interface StoredConversation {
  id: string;
  /** Its instructions and tools are kept once, with this version. */
  version: string;
  /** The file and line that it came from. */
  source: string;
  began_at: string;
  conversation: Conversation;
  review: Review | null;
}

export type Copy = Tables['conversations'];
export type ConversationRow = Omit<Tables['conversations'], 'review'>;

/** More copies than this under one id and opening mean that the source's ids tell nothing. */
const MOST_COPIES = 8;

const ofAgent = (db: Database, agent: string) => db.selectFrom('conversations').where('agent', '=', agent);

/**
 * Runs a transaction on an agent's conversations, while any other waits for the row that it writes first.
 * Two at once could deadlock on PostgreSQL, or each store its own length of one conversation.
 */
export function changeConversations(db: Database, agent: string, work: (db: Database) => Promise<void>): Promise<void> {
  return db.transaction().execute(async (transaction) => {
    await putDocument(transaction, { agent, kind: 'lock', key: 'conversations' }, null);
    await work(transaction);
  });
}

/** Returns whether it was new. */
export async function addConversation(db: Database, row: ConversationRow): Promise<boolean> {
  const insert = db.insertInto('conversations').values(row);
  const { numInsertedOrUpdatedRows } = await insert.onConflict((conflict) => conflict.doNothing()).executeTakeFirst();
  if (numInsertedOrUpdatedRows === 1n) await indexConversation(db, row.agent, row.id, row.body);
  return numInsertedOrUpdatedRows === 1n;
}

export async function updateConversation(
  db: Database,
  { agent, id }: Pick<ConversationRow, 'agent' | 'id'>,
  change: Partial<Tables['conversations']>,
): Promise<void> {
  await db.updateTable('conversations').set(change).where('agent', '=', agent).where('id', '=', id).execute();
  if (change.body) await indexConversation(db, agent, id, change.body);
}

export async function removeConversation(db: Database, { agent, id }: Copy): Promise<void> {
  await db.deleteFrom('conversations').where('agent', '=', agent).where('id', '=', id).execute();
}

/** One that has gone on since it was read as `judged` still awaits the judge. */
export async function recordReview(db: Database, agent: string, review: Review, judged?: Conversation): Promise<void> {
  const update = db.updateTable('conversations').set({ review: JSON.stringify(review) });
  const own = update.where('agent', '=', agent).where('id', '=', review.conversation);
  await (judged ? own.where('body', '=', JSON.stringify(judged)) : own).execute();
}

/** The stored conversations that may be this one: those of its origin, or where it is its own, itself and `earlier`. */
export function copiesOf(
  db: Database,
  { agent, id, origin }: Pick<ConversationRow, 'agent' | 'id' | 'origin'>,
  earlier: string[] = [],
): Promise<Copy[]> {
  const query = ofAgent(db, agent).selectAll().limit(MOST_COPIES);
  return (
    origin === id
      ? query.where('id', 'in', [id, ...earlier.slice(1 - MOST_COPIES)])
      : query.where('origin', '=', origin)
  ).execute();
}

export function copyWithId(db: Database, agent: string, id: string): Promise<Copy[]> {
  return ofAgent(db, agent).selectAll().where('id', '=', id).execute();
}

export function copiesBegunAt(db: Database, agent: string, time: string): Promise<Copy[]> {
  return ofAgent(db, agent).selectAll().where('began_at', '=', time).limit(MOST_COPIES).execute();
}

/** Whether its body is as the first release read it. */
export async function isFirstReading(db: Database, { agent, id }: Copy): Promise<boolean> {
  const query = db.selectFrom('conversation_words').select('id').where('agent', '=', agent).where('id', '=', id);
  return !(await query.executeTakeFirst());
}

/** The ids of those that the first release stored without an origin, by source. */
export async function withoutOrigin(db: Database, agent: string): Promise<Map<string, string[]>> {
  const rows = await ofAgent(db, agent).select(['id', 'source']).where('origin', 'is', null).execute();
  const ids = new Map<string, string[]>();
  for (const { id, source } of rows) ids.set(source, [...(ids.get(source) ?? []), id]);
  return ids;
}

export async function getConversation(
  db: Database,
  agent: string,
  id: string,
): Promise<StoredConversation | undefined> {
  const query = ofAgent(db, agent).select(['id', 'version', 'source', 'began_at', 'review', 'body']);
  const row = await query.where('id', '=', id).executeTakeFirst();
  if (!row) return undefined;
  const { body, review, ...head } = row;
  return { ...head, conversation: fromJson(body), review: review === null ? null : fromJson(review) };
}

/** The ids that start so: at most two, which is enough to tell whether one is meant. */
export async function idsStartingWith(db: Database, agent: string, start: string): Promise<string[]> {
  const rows = await ofAgent(db, agent).select('id').where('id', '>=', start).orderBy('id').limit(2).execute();
  return rows.map(({ id }) => id).filter((id) => id.startsWith(start));
}

/** A page of them, in an order that does not change. */
export async function listConversations(
  db: Database,
  agent: string,
  filter?: ConversationFilter,
): Promise<ConversationHead[]> {
  return (await findConversations(db, agent, filter)).items;
}

export async function countConversations(db: Database, agent: string): Promise<{ total: number; judged: number }> {
  const query = ofAgent(db, agent).select(({ fn }) => fn.countAll().as('count'));
  const [all, judged] = [await query.execute(), await query.where('review', 'is not', null).execute()];
  return { total: Number(all[0]?.count), judged: Number(judged[0]?.count) };
}

/** Those that await the judge, or with `again` all of them. `since` is the earliest that one may have begun. */
export function conversationsToJudge(
  db: Database,
  agent: string,
  again = false,
  since = '',
): Promise<{ id: string; version: string }[]> {
  const query = ofAgent(db, agent).select(['id', 'version']).where('began_at', '>=', since).orderBy('id');
  const judged = ofAgent(db, agent).select('id').where('review', 'is not', null);
  return (again ? query : query.where('id', 'not in', judged)).execute();
}

export async function reviewsOf(db: Database, agent: string): Promise<Review[]> {
  const rows = await ofAgent(db, agent).select('review').where('review', 'is not', null).orderBy('id').execute();
  return rows.map(({ review }) => fromJson(review as string));
}
