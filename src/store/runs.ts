import { randomBytes } from 'node:crypto';
import { UsageError } from '../core/errors.ts';
import { oneAtATime } from '../core/in-turn.ts';
import type { Pack, Tree } from '../core/pack.ts';
import type { Arm, Case, Plan, RunKind } from '../core/plan.ts';
import type { RunStatus } from '../core/report.ts';
import { tagged } from '../core/scenario.ts';
import { blobOf, getBlobs, putBlobs } from './blobs.ts';
import { fromJson } from './damage.ts';
import { heartbeat, isAlive, self } from './owner.ts';
import type { Database, Tables } from './schema.ts';

export interface RunHead {
  id: string;
  kind: RunKind;
  agent: string;
  created_at: string;
  status: RunStatus;
}

export interface Run<Settings = object> extends RunHead {
  plan: Plan<Settings>;
}

/** A plan as stored: its packs and workspaces are in `blobs`, by hash. */
type StoredPlan = Omit<Plan, 'arms' | 'cases'> & {
  arms: (Omit<Arm, 'pack'> & { pack: string })[];
  cases: (Omit<Case, 'workspace'> & { workspace: string | null })[];
};

const HEAD = ['id', 'kind', 'agent', 'created_at', 'status', 'owner', 'seen_at'] as const;
function headOf({ owner, seen_at, status, kind, ...rest }: Omit<Tables['runs'], 'plan'>): RunHead {
  return {
    ...rest,
    kind: kind as RunKind,
    status: status === 'running' && !isAlive({ owner, seen_at }) ? 'interrupted' : (status as RunStatus),
  };
}

export function newRunId(): string {
  return `${new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}-${randomBytes(2).toString('hex')}`;
}

async function storePlan(db: Database, plan: Plan): Promise<string> {
  const { arms, cases } = plan;
  const stored: StoredPlan = {
    ...plan,
    arms: arms.map((arm) => ({ ...arm, pack: blobOf(arm.pack) })),
    cases: cases.map((planned) => ({ ...planned, workspace: planned.workspace && blobOf(planned.workspace) })),
  };
  const text = JSON.stringify(stored);
  await putBlobs(db, [
    ...arms.map(({ pack }) => pack),
    ...cases.flatMap(({ workspace }) => (workspace ? [workspace] : [])),
  ]);
  return text;
}

/** Stores a plan as a run that this process is playing. */
export async function createRun<Settings extends object>(
  db: Database,
  id: string,
  plan: Plan<Settings>,
): Promise<Run<Settings>> {
  const agent = plan.arms[0]?.agent.name ?? '';
  const head: RunHead = { id, kind: plan.kind, agent, created_at: new Date().toISOString(), status: 'running' };
  await db.transaction().execute(async (transaction) => {
    const row = { ...head, owner: self(), seen_at: head.created_at, plan: await storePlan(transaction, plan) };
    await transaction.insertInto('runs').values(row).execute();
  });
  return { ...head, plan };
}

const inTurn = oneAtATime();

/** Stores a plan that has grown. An earlier state never overtakes a later one. */
export function savePlan(db: Database, { id, plan }: Run): Promise<unknown> {
  return inTurn(() =>
    db.transaction().execute(async (transaction) => {
      const stored = await storePlan(transaction, plan);
      await transaction.updateTable('runs').set({ plan: stored }).where('id', '=', id).execute();
    }),
  );
}

/** Takes a run over, with the plan as it now is, unless another process is playing it. */
export async function claimRun<Claimed extends Run>(db: Database, run: Claimed): Promise<Claimed> {
  const { id, plan } = run;
  const { owner, seen_at } = await db
    .selectFrom('runs')
    .select(['owner', 'seen_at'])
    .where('id', '=', id)
    .executeTakeFirstOrThrow();
  await db.transaction().execute(async (transaction) => {
    const claim = transaction
      .updateTable('runs')
      .set({
        status: 'running',
        owner: self(),
        seen_at: new Date().toISOString(),
        plan: await storePlan(transaction, plan),
      })
      .where('id', '=', id)
      .where('owner', owner === null ? 'is' : '=', owner);
    if (isAlive({ owner, seen_at }) || (await claim.executeTakeFirst()).numUpdatedRows === 0n) {
      throw new UsageError(
        `Run ${id} is being played by process ${owner ?? 'another'}. Wait for it, or stop it first.`,
      );
    }
  });
  return run;
}

/** Shows that this process is still playing the run, until the function that it gives is called. */
export function keepAlive(db: Database, id: string): () => void {
  return heartbeat((seen_at) => db.updateTable('runs').set({ seen_at }).where('id', '=', id).execute());
}

/** Whether nobody has ended the run. One whose owner was killed still wants the trials that it handed out. */
export async function isWanted(db: Database, id: string): Promise<boolean> {
  return (await db.selectFrom('runs').select('status').where('id', '=', id).executeTakeFirst())?.status === 'running';
}

export async function endRun(db: Database, id: string, status: RunStatus): Promise<void> {
  await db.updateTable('runs').set({ status, owner: null }).where('id', '=', id).execute();
}

/** Newest first. */
export async function listRuns(
  db: Database,
  filter: { agent?: string; kind?: RunKind; limit?: number; offset?: number } = {},
): Promise<RunHead[]> {
  const { agent, kind, limit = 1_000_000, offset = 0 } = filter;
  let query = db
    .selectFrom('runs')
    .select(HEAD)
    .orderBy('created_at', 'desc')
    .orderBy('id', 'desc')
    .limit(limit)
    .offset(offset);
  if (agent !== undefined) query = query.where('agent', '=', agent);
  if (kind) query = query.where('kind', '=', kind);
  return (await query.execute()).map(headOf);
}

/** By run, the configuration of each stress test that had one. */
export async function stressConfigurations(db: Database, agent: string): Promise<Map<string, string>> {
  const stressed = db.selectFrom('runs').select(['id', 'plan']).where('agent', '=', agent).where('kind', '=', 'stress');
  const rows = await stressed.where('plan', 'like', '%"configuration":"%').execute();
  return new Map(
    rows.map(({ id, plan }) => [id, fromJson<Plan<{ configuration: string }>>(plan).settings.configuration]),
  );
}

/** The run whose id is, starts or ends so. With none, or `latest`, the newest: `agent`'s, if it has one. */
export async function findRun(db: Database, id = 'latest', agent?: string): Promise<RunHead> {
  const runs = await listRuns(db);
  const newest = runs.find((run) => run.agent === agent) ?? runs[0];
  if (!newest) throw new UsageError('No run is stored here yet. Start one with `duress test` or `duress prove SKILL`.');
  const [found, twin] = id === 'latest' ? [newest] : runs.filter((run) => run.id.startsWith(id) || run.id.endsWith(id));
  if (found && !twin) return found;
  const latest = runs.slice(0, 5).map((run) => `${run.id} (${run.kind})`);
  throw new UsageError(`${found ? 'More than one' : 'No'} run matches "${id}". The latest are: ${latest.join(', ')}.`);
}

/** A run with the scenarios and packs that it ran on. Its workspaces can be large, so a reader may do without. */
export async function loadRun<Settings = object>(
  db: Database,
  id: string,
  { workspaces = true } = {},
): Promise<Run<Settings>> {
  const { plan, ...head } = await db.selectFrom('runs').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
  const stored: StoredPlan = fromJson(plan);
  const blobs = await getBlobs(db, [
    ...stored.arms.map(({ pack }) => pack),
    ...(workspaces ? stored.cases.flatMap(({ workspace }) => workspace ?? []) : []),
  ]);
  const arms = stored.arms.map((arm) => ({ ...arm, pack: blobs.get(arm.pack) as Pack }));
  const cases = stored.cases.map((c) => ({
    ...c,
    scenario: tagged(c.scenario),
    workspace: (blobs.get(c.workspace ?? '') as Tree | undefined) ?? null,
  }));
  return { ...headOf(head), plan: { ...stored, arms, cases } as Plan<Settings> };
}
