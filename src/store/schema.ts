import { type Kysely, sql } from 'kysely';
import { UsageError } from '../core/errors.ts';

/** Columns that hold what models wrote are JSON, which has no NUL for either database to choke on. */
export interface Tables {
  schema_version: { version: number };
  /** Packs and workspaces, by the hash of their content. */
  blobs: { hash: string; body: string };
  runs: {
    id: string;
    kind: string;
    agent: string;
    created_at: string;
    status: string;
    owner: string | null;
    /** When its owner last showed that it was alive. */
    seen_at: string;
    plan: string;
  };
  trials: {
    run: string;
    case_index: number;
    rep: number;
    arm_index: number;
    attempt: number;
    id: string;
    summary: string;
    transcript: string;
  };
  /** What an agent has few of, such as its map and its audits. */
  documents: { agent: string; kind: string; key: string; updated_at: string; body: string };
  /** Each set of instructions and tools that an agent has had. */
  versions: { agent: string; version: string; seen_at: string; body: string };
  conversations: {
    agent: string;
    id: string;
    /** Shared by the copies of one conversation that were exported at different lengths. */
    origin: string | null;
    version: string;
    source: string;
    /** When it began, or else when it was imported. */
    began_at: string;
    /** 1 when personal details are hidden. */
    personal: number;
    review: string | null;
    body: string;
  };
  /** What a search of conversations reads. Those that the first release stored have no row here. */
  conversation_words: { agent: string; id: string; incomplete: number; words: string };
  /** What came by OTLP. It is removed with its conversation. `session` is a hash. */
  traces: { agent: string; trace: string; session: string | null; conversation: string | null; seen_at: string };
  spans: { agent: string; trace: string; id: string; body: string };
  findings: { agent: string; id: string; found_at: string; body: string };
  /** When workers may next call each endpoint, in milliseconds. */
  paces: { endpoint: string; next_at: number };
}

export type Database = Kysely<Tables>;

/** Each entry takes the store up one version. A released entry never changes. */
const MIGRATIONS: string[][] = [
  [
    'create table blobs (hash text primary key, body text not null)',
    `create table runs (id text primary key, kind text not null, agent text not null, created_at text not null,
       status text not null, owner text, seen_at text not null, plan text not null)`,
    `create table trials (run text not null references runs (id), case_index integer not null, rep integer not null,
       arm_index integer not null, attempt integer not null, id text not null, summary text not null,
       transcript text not null, primary key (run, case_index, rep, arm_index, attempt))`,
    `create table documents (agent text not null, kind text not null, key text not null, updated_at text not null,
       body text not null, primary key (agent, kind, key))`,
    `create table versions (agent text not null, version text not null, seen_at text not null, body text not null,
       primary key (agent, version))`,
    `create table conversations (agent text not null, id text not null, origin text, version text not null,
       source text not null, began_at text not null, personal integer not null, review text, body text not null,
       primary key (agent, id))`,
    'create index conversations_by_origin on conversations (agent, origin)',
    'create index judged_conversations on conversations (agent, id) where review is not null',
    `create table findings (agent text not null, id text not null, found_at text not null, body text not null,
       primary key (agent, id))`,
    'create table paces (endpoint text primary key, next_at double precision not null)',
  ],
  [
    'create index conversations_by_time on conversations (agent, began_at, id)',
    'create index conversations_by_version on conversations (agent, version, began_at, id)',
    `create table conversation_words (agent text not null, id text not null, incomplete integer not null,
       words text not null, primary key (agent, id),
       foreign key (agent, id) references conversations (agent, id) on delete cascade on update cascade)`,
    `create table traces (agent text not null, trace text not null, session text, conversation text,
       seen_at text not null, primary key (agent, trace),
       foreign key (agent, conversation) references conversations (agent, id) on delete cascade)`,
    'create index traces_by_session on traces (agent, session)',
    'create index traces_by_conversation on traces (agent, conversation, seen_at)',
    `create table spans (agent text not null, trace text not null, id text not null, body text not null,
       primary key (agent, trace, id),
       foreign key (agent, trace) references traces (agent, trace) on delete cascade)`,
  ],
];

export const SCHEMA_VERSION = MIGRATIONS.length;

async function versionOf(db: Database, name: string): Promise<number> {
  const { version = 0 } = (await db.selectFrom('schema_version').select('version').executeTakeFirst()) ?? {};
  if (version <= SCHEMA_VERSION) return version;
  throw new UsageError(
    `${name}: a newer Duress wrote this store (version ${version}; this one reads ${SCHEMA_VERSION}). Upgrade Duress.`,
  );
}

/** Brings a store up to date in one transaction. One from a newer version is refused untouched. */
export async function migrate(db: Database, name: string): Promise<void> {
  // A store that is up to date is only read, since it may be read-only.
  const version = await versionOf(db, name).catch((error) => {
    if (error instanceof UsageError) throw error;
    return sql`create table if not exists schema_version (version integer not null)`.execute(db);
  });
  if (version === SCHEMA_VERSION) return;
  await db.transaction().execute(async (transaction) => {
    for (const statement of MIGRATIONS.slice(await versionOf(transaction, name)).flat())
      await sql.raw(statement).execute(transaction);
    await transaction.deleteFrom('schema_version').execute();
    await transaction.insertInto('schema_version').values({ version: SCHEMA_VERSION }).execute();
  });
}
