import type { Span } from '../transcripts/span.ts';
import { fromJson } from './damage.ts';
import type { Database, Tables } from './schema.ts';

export type Trace = Tables['traces'];

/** The name under which trials' spans are kept, which no agent has. */
export const TRIALS = '';
/** Well below the parameters that either database takes in one statement. */
const BATCH = 100;
const DAY = 86_400_000;

const tracesOf = (db: Database, agent: string) => db.selectFrom('traces').selectAll().where('agent', '=', agent);

export function getTrace(db: Database, agent: string, trace: string): Promise<Trace | undefined> {
  return tracesOf(db, agent).where('trace', '=', trace).executeTakeFirst();
}

export function tracesOfSession(db: Database, agent: string, session: string): Promise<Trace[]> {
  return tracesOf(db, agent).where('session', '=', session).execute();
}

export async function putTrace(db: Database, { agent, trace, ...rest }: Trace): Promise<void> {
  const insert = db.insertInto('traces').values({ agent, trace, ...rest });
  await insert.onConflict((conflict) => conflict.columns(['agent', 'trace']).doUpdateSet(rest)).execute();
}

/** Returns whether any was new. Their trace must be stored. */
export async function addSpans(db: Database, agent: string, spans: Span[]): Promise<boolean> {
  const rows = spans.map((span) => ({ agent, trace: span.trace, id: span.id, body: JSON.stringify(span) }));
  let added = 0n;
  for (let at = 0; at < rows.length; at += BATCH) {
    const insert = db.insertInto('spans').values(rows.slice(at, at + BATCH));
    added +=
      (await insert.onConflict((conflict) => conflict.doNothing()).executeTakeFirst()).numInsertedOrUpdatedRows ?? 0n;
  }
  return added > 0n;
}

/** In an order that does not depend on how they came. */
export async function spansOf(db: Database, agent: string, trace: string): Promise<Span[]> {
  const query = db.selectFrom('spans').select('body').where('agent', '=', agent).where('trace', '=', trace);
  return (await query.orderBy('id').execute()).map(({ body }) => fromJson(body));
}

export async function removeTrace(db: Database, agent: string, trace: string): Promise<void> {
  await db.deleteFrom('traces').where('agent', '=', agent).where('trace', '=', trace).execute();
}

/** Removes the traces that have come to no conversation within a day. The others go with their conversation. */
export async function expireTraces(db: Database, agent: string): Promise<void> {
  const loose = db.deleteFrom('traces').where('agent', '=', agent).where('conversation', 'is', null);
  await loose.where('seen_at', '<', new Date(Date.now() - DAY).toISOString()).execute();
}
