import { type SqlBool, sql } from 'kysely';
import type { Conversation } from '../core/conversation.ts';
import { callsOf, textOf } from '../core/transcript.ts';
import { clip } from '../core/words.ts';
import { fromJson } from './damage.ts';
import type { Database } from './schema.ts';

export interface ConversationFilter {
  /** Words that must all occur, in any letter case: in what was said, in a call, or in the source's own id. */
  q?: string;
  version?: string;
  judged?: boolean;
  /** ISO 8601. `until` is not included. */
  since?: string;
  until?: string;
  /** Only among these ids. */
  among?: Set<string>;
  sort?: 'id' | 'newest' | 'oldest';
  limit?: number;
  offset?: number;
}

export interface ConversationHead {
  id: string;
  version: string;
  source: string;
  judged: boolean;
  began_at: string;
  /** The source's own id for it. */
  name: string | null;
  /** The customer's first words. */
  opening: string;
  turns: number;
  tool_calls: number;
  /** Not all of its record could be placed. */
  incomplete: boolean;
}

const OPENING = 200;
const VERSIONS = 50;

const folded = (text: string): string => text.normalize('NFKC').toLowerCase().replaceAll('\0', ' ');

/** Keeps what a search reads apart from the body, most of which is tools' results. */
export async function indexConversation(db: Database, agent: string, id: string, body: string): Promise<void> {
  const { id: name = '', transcript }: Conversation = fromJson(body);
  const said = transcript.steps.filter(({ type }) => type === 'user' || type === 'agent' || type === 'call');
  const entry = { incomplete: Number(Boolean(transcript.cut)), words: folded([name, ...said.map(textOf)].join('\n')) };
  const insert = db.insertInto('conversation_words').values({ agent, id, ...entry });
  await insert.onConflict((conflict) => conflict.columns(['agent', 'id']).doUpdateSet(entry)).execute();
}

async function headOf(db: Database, agent: string, id: string): Promise<ConversationHead[]> {
  const query = db.selectFrom('conversations').select(['version', 'source', 'began_at', 'review', 'body']);
  const rows = await query.where('agent', '=', agent).where('id', '=', id).execute();
  return rows.map(({ review, body, ...head }) => {
    const { id: name, transcript }: Conversation = fromJson(body);
    const turns = transcript.steps.filter((step) => step.type === 'user' && !step.subagent).map(textOf);
    const counts = { turns: turns.length, tool_calls: callsOf(transcript).length, incomplete: Boolean(transcript.cut) };
    return {
      id,
      ...head,
      judged: review !== null,
      name: name ?? null,
      opening: clip(turns[0] ?? '', OPENING),
      ...counts,
    };
  });
}

/** A page of those that match, and their number. Only the page's bodies are read. */
export async function findConversations(
  db: Database,
  agent: string,
  { q = '', version, judged, since, until, among, sort = 'id', limit = 100, offset = 0 }: ConversationFilter = {},
): Promise<{ items: ConversationHead[]; total: number }> {
  let query = db.selectFrom('conversations as c').where('c.agent', '=', agent);
  if (version) query = query.where('c.version', '=', version);
  if (since) query = query.where('c.began_at', '>=', since);
  if (until) query = query.where('c.began_at', '<', until);
  // Without the order, SQLite passes over the index of the judged and reads every row.
  const reviewed = db
    .selectFrom('conversations')
    .select('id')
    .where('agent', '=', agent)
    .where('review', 'is not', null)
    .orderBy('id');
  if (judged !== undefined) query = query.where('c.id', judged ? 'in' : 'not in', reviewed);
  const terms = folded(q).match(/\S+/g) ?? [];
  for (const term of terms) {
    // What the first release stored has no words of its own.
    const words = sql`coalesce((select words from conversation_words w where w.agent = c.agent and w.id = c.id), lower(c.body))`;
    query = query.where(sql<SqlBool>`${words} like ${`%${term.replace(/[!%_]/g, '!$&')}%`} escape '!'`);
  }
  const direction = sort === 'newest' ? 'desc' : 'asc';
  const sorted = (sort === 'id' ? query : query.orderBy('c.began_at', direction))
    .orderBy('c.id', direction)
    .select('c.id');
  // A search would cost as much again to count.
  const all =
    terms.length > 0 || among ? (await sorted.execute()).filter(({ id }) => among?.has(id) ?? true) : undefined;
  const page = all?.slice(offset, offset + limit) ?? (await sorted.limit(limit).offset(offset).execute());
  const total = all?.length ?? (await query.select(({ fn }) => fn.countAll().as('count')).executeTakeFirst())?.count;
  return { items: (await Promise.all(page.map(({ id }) => headOf(db, agent, id)))).flat(), total: Number(total) };
}

/** The latest versions that conversations were held under, the newest first. */
export async function versionsHeld(db: Database, agent: string): Promise<string[]> {
  const held = sql<SqlBool>`exists (select 1 from conversations c where c.agent = v.agent and c.version = v.version)`;
  const query = db.selectFrom('versions as v').select('version').where('agent', '=', agent).where(held);
  return (await query.orderBy('seen_at', 'desc').limit(VERSIONS).execute()).map(({ version }) => version);
}

/** When each judged conversation was held, and under which version. */
export function judgedConversations(
  db: Database,
  agent: string,
): Promise<{ id: string; version: string; began_at: string; incomplete: number | null }[]> {
  return db
    .selectFrom('conversations as c')
    .leftJoin('conversation_words as w', (on) => on.onRef('w.agent', '=', 'c.agent').onRef('w.id', '=', 'c.id'))
    .select(['c.id', 'c.version', 'c.began_at', 'w.incomplete'])
    .where('c.agent', '=', agent)
    .where('c.review', 'is not', null)
    .orderBy('c.id')
    .execute();
}
