import { UsageError } from '../../core/errors.ts';
import { sharedAs } from '../../project/project.ts';
import { type Context, type ContextOptions, withContext } from '../../runs/context.ts';
import { agentNamed } from '../../runs/subjects.ts';
import { removeRow, rewrite, whileNoneWrites } from '../../store/erase.ts';
import { withLease } from '../../store/leases.ts';
import { removeConversations, removeRuns } from '../../store/prune.ts';
import type { Database } from '../../store/schema.ts';
import { knownAgents } from '../../store/versions.ts';
import { filesHolding, forgetCorrections } from './files.ts';
import { folded } from './mentions.ts';
import { type Quotes, quotesOf } from './quotes.ts';

export interface ForgetOptions extends Pick<ContextOptions, 'dir' | 'config' | 'onEvent' | 'signal'> {
  /** Conversations, each by Duress's id or the start of it, or by its source's own id. */
  ids?: string[];
  /** Every conversation that holds this text, in any letter case. */
  matching?: string;
  /** Only this agent's. Default: all, or in a shared store the config's. */
  name?: string;
  dryRun?: boolean;
}

export interface Forgotten {
  format: 1;
  dry_run: boolean;
  removed: { conversations: string[]; findings: number; runs: string[]; versions: number; others: number };
  /** Conversations that stay, since they hold the text only within a longer word or number, or with other accents. */
  near: string[];
  /** What the conversations were imported from, and the project's files that quote them. They are left as they are. */
  files: string[];
  store: 'sqlite' | 'postgres';
  /** Whether the store was written anew, so that its free pages hold nothing. Null in a dry run. */
  wiped: boolean | null;
}

/** Less would match nearly everyone. One Han character has as many bytes. */
const FEWEST_BYTES = 3;

async function remove(db: Database, quotes: Quotes): Promise<void> {
  const { conversations, traces, findings, documents, versions, runs } = quotes;
  for (const key of traces) await removeRow(db, 'traces', key);
  for (const { agent, id } of conversations) await removeConversations(db, agent, [id]);
  for (const { agent, id } of findings) await removeRow(db, 'findings', { agent, id });
  for (const key of documents) await removeRow(db, 'documents', key);
  for (const key of versions) await removeRow(db, 'versions', key);
  await removeRuns(db, runs);
}

/** A judge that is reading a conversation would file its quotes after they were removed. */
function whileNoneJudges<T>(context: Context, db: Database, agents: string[], work: () => Promise<T>): Promise<T> {
  const { signal, emit } = context;
  let told = false;
  const onWait = (): void => {
    if (!told) emit({ type: 'run.warning', message: 'Waiting for `duress evidence` to finish.' });
    told = true;
  };
  const hold = (rest: () => Promise<T>, agent: string) => () =>
    withLease(db, { agent, job: 'evidence', signal, onWait }, rest);
  return agents.reduce(hold, work)();
}

async function forgetIn(
  context: Context,
  { ids = [], matching, name, dryRun = false }: ForgetOptions,
): Promise<Forgotten> {
  const { project } = context;
  const db = await context.store();
  const shared = Boolean(project.database);
  const only = name === undefined ? sharedAs(project) : await agentNamed(project, db, name);
  const wanted = { only, ids, text: matching === undefined ? undefined : folded(matching) };
  const erase = async (own: Database): Promise<Quotes> => {
    const quotes = await quotesOf(own, wanted);
    if (quotes.unknown.length > 0) return quotes;
    if (quotes.running) {
      throw new UsageError(
        `Run ${quotes.running} quotes it and is still going, so nothing was removed. Stop it, or wait.`,
      );
    }
    await remove(own, quotes);
    return quotes;
  };
  const agents = only ? [only] : await knownAgents(db);
  const quotes = dryRun
    ? await quotesOf(db, wanted)
    : await whileNoneJudges(context, db, agents, () => whileNoneWrites(db, shared, erase));
  // Even when nothing is found, since an earlier try may have got no further than removing it.
  const wiped = dryRun ? null : await rewrite(db, shared);
  const [unknown] = quotes.unknown;
  if (unknown !== undefined) {
    throw new UsageError(
      `There is no conversation "${unknown}", so nothing was removed. Check the id, or find it with --matching TEXT --dry-run.`,
    );
  }
  const { conversations, findings, runs, versions, documents, near } = quotes;
  for (const agent of dryRun ? [] : agents) await forgetCorrections(project.dir, db, agent, quotes);
  return {
    format: 1,
    dry_run: dryRun,
    removed: {
      conversations: conversations.map(({ id }) => id),
      findings: findings.length,
      runs,
      versions: versions.length,
      others: documents.length + quotes.traces.length,
    },
    near,
    files: filesHolding(project, quotes),
    store: shared ? 'postgres' : 'sqlite',
    wiped,
  };
}

/** Removes conversations and every quote of them from the store, all or nothing, and then from its free pages. */
export async function forget(options: ForgetOptions): Promise<Forgotten> {
  const { ids = [], matching } = options;
  if (ids.length === 0 && matching === undefined)
    throw new UsageError("Say what to forget: a conversation's id, or --matching TEXT. Add --dry-run to see it first.");
  if (matching !== undefined && Buffer.byteLength(folded(matching)) < FEWEST_BYTES)
    throw new UsageError(
      '--matching: the text is too short to tell one customer from another. Give a name or an address.',
    );
  return withContext(options, (context) => forgetIn(context, options));
}
