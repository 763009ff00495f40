import type { Conversation } from '../../core/conversation.ts';
import { UsageError } from '../../core/errors.ts';
import { decoded, fieldsOf } from '../../core/fields.ts';
import { rowsIn } from '../../store/erase.ts';
import { runsUnder } from '../../store/prune.ts';
import { listRuns } from '../../store/runs.ts';
import type { Database, Tables } from '../../store/schema.ts';
import { getTrace, TRIALS, type Trace } from '../../store/spans.ts';
import { folded, loose, mentions, wordsOf } from './mentions.ts';

export interface Wanted {
  /** The only agent to search. */
  only?: string;
  ids: string[];
  /** Folded. */
  text?: string;
}

type Key<Table extends keyof Tables, Column extends keyof Tables[Table]> = Pick<Tables[Table], Column>;

/** All in a store that tells of a customer. */
export interface Quotes {
  conversations: Key<'conversations', 'agent' | 'id' | 'version' | 'source'>[];
  findings: (Key<'findings', 'agent' | 'id'> & { issue: string })[];
  documents: Key<'documents', 'agent' | 'kind' | 'key'>[];
  versions: Key<'versions', 'agent' | 'version'>[];
  /** Those of no conversation. The others go with theirs. */
  traces: Key<'traces', 'agent' | 'trace'>[];
  runs: string[];
  /** One of those runs that is still going. */
  running?: string;
  /** What tells of them: the text, their ids, and their messages that no other conversation has. Folded. */
  marks: string[];
  near: string[];
  /** The ids that named nothing. */
  unknown: string[];
}

const SHORTEST_START = 4;
/** A shorter message is one that anybody could have written. */
const SHORTEST_MESSAGE = 20;

const CONVERSATION_KEY: ('agent' | 'id')[] = ['agent', 'id'];
const versionKey = ({ agent, version }: { agent: string; version?: unknown }): string =>
  JSON.stringify([agent, version]);

/** A damaged row is searched as it stands. */
const bodyOf = ({ body }: { body: string }): Partial<Conversation> => fieldsOf(decoded(body));

const messagesOf = (row: { body: string }): string[] =>
  (bodyOf(row).transcript?.steps ?? [])
    .flatMap((step) => (step.type === 'user' || step.type === 'agent' ? folded(step.text) : []))
    .filter((text) => text.length >= SHORTEST_MESSAGE);

/** The traces with a span that holds any of these. */
async function tracesHolding(db: Database, only: string | undefined, texts: string[]): Promise<Trace[]> {
  const found = new Map<string, Trace>();
  for await (const { agent, trace, body } of texts.length > 0 ? rowsIn(db, 'spans', ['agent', 'trace', 'id']) : []) {
    if (![only ?? agent, TRIALS].includes(agent) || found.has(agent + trace)) continue;
    const words = wordsOf(body);
    const row = texts.some((text) => mentions(words, text)) && (await getTrace(db, agent, trace));
    if (row) found.set(agent + trace, row);
  }
  return [...found.values()];
}

async function conversationsFor(db: Database, { only, ids, text }: Wanted) {
  // A span may hold what its conversation leaves out.
  const traced = await tracesHolding(db, only, text === undefined ? [] : [text]);
  const conversations: Quotes['conversations'] = [];
  const near: string[] = [];
  const messages = new Set<string>();
  const named = new Map(ids.map((id) => [id, { exact: false, starting: 0 }]));
  for await (const row of rowsIn(db, 'conversations', CONVERSATION_KEY)) {
    const { agent, id, version, source, body, review } = row;
    if ((only ?? agent) !== agent) continue;
    const ownId = bodyOf(row).id;
    let isMeant = traced.some((trace) => trace.agent === agent && trace.conversation === id);
    for (const [given, found] of named) {
      if (given === id || given === ownId) found.exact = true;
      else if (given.length >= SHORTEST_START && id.startsWith(given)) found.starting++;
      else continue;
      isMeant = true;
    }
    const words = text === undefined ? '' : wordsOf(body, review);
    if (isMeant || (text !== undefined && mentions(words, text))) {
      conversations.push({ agent, id, version, source });
      for (const message of messagesOf(row)) messages.add(message);
    } else if (text !== undefined && loose(words).includes(loose(text))) near.push(id);
  }
  for (const [given, { exact, starting }] of named) {
    if (starting > (exact ? 0 : 1))
      throw new UsageError(`"${given}" may mean several conversations, so nothing was removed. Give a whole id.`);
  }
  const unknown = ids.filter((id) => !named.get(id)?.exact && !named.get(id)?.starting);
  return { conversations, near, messages, unknown };
}

/** Takes out of `messages` what other conversations say too, and gives the versions that those were held with. */
async function sharedWithOthers(db: Database, going: Quotes['conversations'], messages: Set<string>) {
  const gone = new Set(going.map(({ agent, id }) => JSON.stringify([agent, id])));
  const inUse = new Set<string>();
  for await (const row of rowsIn(db, 'conversations', CONVERSATION_KEY)) {
    if (gone.has(JSON.stringify([row.agent, row.id]))) continue;
    inUse.add(versionKey(row));
    for (const message of messagesOf(row)) messages.delete(message);
  }
  return inUse;
}

/** A run goes whole, since one that lost a failed trial could pass. So does a run that rests on it. */
async function runsHolding(db: Database, only: string | undefined, holds: (...columns: string[]) => boolean) {
  const runs = (await listRuns(db)).filter(({ agent }) => (only ?? agent) === agent);
  const own = new Set(runs.map(({ id }) => id));
  const found = new Set<string>();
  for await (const { id, plan } of rowsIn(db, 'runs', ['id'])) if (own.has(id) && holds(plan)) found.add(id);
  for await (const trial of rowsIn(db, 'trials', ['run', 'case_index', 'rep', 'arm_index', 'attempt'])) {
    if (own.has(trial.run) && !found.has(trial.run) && holds(trial.summary, trial.transcript)) found.add(trial.run);
  }
  for (const { id } of found.size > 0 ? runs.toReversed() : []) {
    if ((await runsUnder(db, id)).some((under) => found.has(under))) found.add(id);
  }
  return runs.filter(({ id }) => found.has(id));
}

/** Reads the whole store, and changes nothing. */
export async function quotesOf(db: Database, wanted: Wanted): Promise<Quotes> {
  const { only, text } = wanted;
  const { conversations, near, messages, unknown } = await conversationsFor(db, wanted);
  const inUse = await sharedWithOthers(db, conversations, messages);
  const isOwn = ({ agent }: { agent: string }): boolean => (only ?? agent) === agent;

  // A finding outlives a conversation that was pruned.
  const cited = new Set<unknown>();
  for await (const row of unknown.length > 0 ? rowsIn(db, 'findings', ['agent', 'id']) : [])
    if (isOwn(row)) cited.add(fieldsOf(fieldsOf(decoded(row.body)).proof).conversation);
  const ids = [...conversations.map(({ id }) => id), ...unknown.filter((id) => cited.has(id))];
  const names = [...ids, ...(text === undefined ? [] : [text])];
  const marks = [...names, ...messages];
  const holdsAny = (texts: string[], columns: string[]): boolean => {
    const words = wordsOf(...columns);
    return texts.some((mark) => mentions(words, mark));
  };

  const runs = await runsHolding(db, only, (...columns) => holdsAny(marks, columns));
  // A prompt that only they were held with may name them, and so may its audit and its map.
  const held = new Set(conversations.map(versionKey).filter((key) => !inUse.has(key)));
  const versions: Quotes['versions'] = [];
  for await (const { agent, version, body } of rowsIn(db, 'versions', ['agent', 'version'])) {
    const theirs = held.has(versionKey({ agent, version })) && body.includes('"path":"system prompt"');
    if (isOwn({ agent }) && (theirs || holdsAny(names, [body]))) versions.push({ agent, version });
  }
  const gone = new Set(versions.map(versionKey));
  const runIds = runs.map(({ id }) => id);
  const tells = (row: { agent: string; body: string; key?: string }): boolean =>
    isOwn(row) &&
    (gone.has(versionKey({ ...row, version: fieldsOf(decoded(row.body)).version ?? row.key })) ||
      holdsAny([...names, ...runIds], [row.body]));
  const findings: Quotes['findings'] = [];
  for await (const row of rowsIn(db, 'findings', ['agent', 'id']))
    if (tells(row)) findings.push({ agent: row.agent, id: row.id, issue: String(fieldsOf(decoded(row.body)).issue) });
  const documents: Quotes['documents'] = [];
  for await (const row of rowsIn(db, 'documents', ['agent', 'kind', 'key']))
    if (row.kind !== 'lease' && tells(row)) documents.push({ agent: row.agent, kind: row.kind, key: row.key });
  const traces = (await tracesHolding(db, only, marks)).filter(({ conversation }) => conversation === null);
  return {
    conversations,
    traces: traces.map(({ agent, trace }) => ({ agent, trace })),
    findings,
    documents,
    versions,
    runs: runIds,
    running: runs.find(({ status }) => status === 'running')?.id,
    marks,
    near,
    unknown: unknown.filter((id) => !cited.has(id)),
  };
}
