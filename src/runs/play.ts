import { UsageError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import { type Ledger, tally } from '../core/ledger.ts';
import { type Case, type Job, type Plan, sizeOf } from '../core/plan.ts';
import type { DryRun, Report, RunStatus } from '../core/report.ts';
import type { Trial } from '../core/trial.ts';
import { plural } from '../core/words.ts';
import type { Project } from '../project/project.ts';
import { withStore } from '../store/open-store.ts';
import { claimRun, createRun, endRun, keepAlive, newRunId, type Run } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { attemptBefore, findTrial, recordTrial } from '../store/trials.ts';
import { ledgerOf, reportOf } from './conclude.ts';
import { ruleOf } from './feature.ts';
import { openStage } from './open-plan.ts';
import { dryRunOf } from './plan/estimate.ts';
import type { RunOptions } from './plan/plan.ts';
import { type Executor, execute } from './pool.ts';
import { secretsOf } from './roles.ts';
import { type Played, runTrial, unjudged } from './trial/trial.ts';
import { tieToProject } from './workers/portable.ts';
import { queueExecutor } from './workers/queue.ts';

export interface Hooks {
  /** The transcript of a trial, in a plan that is `supplied`. */
  supply?(job: Job, db: Database): Played | Promise<Played>;
  /** A stored trial that stands in for playing this one. */
  reuse?(job: Job, db: Database): Trial | undefined | Promise<Trial | undefined>;
}

/** A report, or with `dryRun` the plan. */
export type Launched<Options, Details = unknown> = 'dryRun' extends keyof Options
  ? Options extends { dryRun: true }
    ? DryRun
    : Report<Details> | DryRun
  : Report<Details>;

type Controls = Pick<RunOptions, 'onEvent' | 'signal'>;

const HOPELESS_REPS = 5;

/** An arm that has not once held or failed will not be decided by spending more on it. */
export function isHopeless(planned: Case, ledger: Ledger): boolean {
  if (ledger.settled(planned) < HOPELESS_REPS) return false;
  return planned.arms.some((arm) => !planned.counts?.[arm] && tally(ledger.values(planned, arm)).n === 0);
}

async function openExecutor(
  project: Project,
  db: Database,
  id: string,
  plan: Plan,
  emit: EventSink,
  hooks: Hooks,
): Promise<Executor> {
  const here = async (): Promise<Executor> => {
    const stage = await openStage(plan, { run: id, dir: project.dir, emit, fn: project.fn });
    return {
      run: async (job, signal) =>
        runTrial(stage, job, signal, (await hooks.supply?.(job, db)) ?? unjudged(await attemptBefore(db, id, job))),
      close: stage.close,
    };
  };
  const url = plan.supplied ? undefined : project.database;
  const tie = url && tieToProject(plan);
  if (tie) emit({ type: 'run.warning', message: `These trials are played here and not by workers, since ${tie}.` });
  const { run, close } = await (url && !tie
    ? queueExecutor({ url, run: id, emit, find: (job) => findTrial(db, id, job) })
    : here());
  return { run: async (job, signal) => (await hooks.reuse?.(job, db)) ?? run(job, signal), close };
}

/** Plays a new plan, or what is left of a stored run. Nothing is stored until all that it needs has opened. */
export async function play(
  project: Project,
  db: Database,
  what: Plan | Run,
  controls: Controls,
  hooks: Hooks = {},
): Promise<Report> {
  const { onEvent: emit = () => {}, signal } = controls;
  const [id, plan] = 'id' in what ? [what.id, what.plan] : [newRunId(), what];
  const rule = await ruleOf(plan.kind);
  for (const message of plan.warnings) emit({ type: 'run.warning', message });
  const executor = await openExecutor(project, db, id, plan, emit, hooks);
  let run: Run | undefined;
  let ledger: Ledger | undefined;
  let status: RunStatus = 'interrupted';
  let stopBeating = (): void => {};
  try {
    if ('id' in what) await claimRun(db, what, secretsOf(plan));
    run = 'id' in what ? what : await createRun(db, id, plan, secretsOf(plan));
    stopBeating = keepAlive(db, id);
    const sofar = await ledgerOf(db, run);
    ledger = sofar;
    emit({ type: 'run.started', run: id, done: sofar.size, ...sizeOf(plan), supplied: plan.supplied });
    const enough = (planned: Case): boolean | number =>
      !plan.supplied && (isHopeless(planned, sofar) || (rule.enough?.(planned, sofar, plan) ?? false));
    const record = (job: Job, trial: Trial): Promise<void> => recordTrial(db, id, job, trial);
    status = await execute({ plan, ledger: sofar, enough, executor, record, emit, signal });
  } catch (error) {
    if (error instanceof UsageError && ledger?.size && !plan.supplied) {
      error.message += `\nThe run is kept, with ${plural(ledger.size, 'trial')}. Finish it with: duress resume ${id}`;
    }
    throw error;
  } finally {
    stopBeating();
    // If the store cannot be written, the run reads as interrupted once this process has gone.
    if (run) await endRun(db, id, status).catch(() => {});
    await executor.close();
    emit({ type: 'run.finished', run: id });
  }
  if (status !== 'interrupted') await rule.after?.({ project, db, run: { ...run, status }, emit });
  return reportOf(db, { ...run, status });
}

/** Runs a plan to its report. */
export async function launch<Options extends RunOptions, Details = unknown>(
  project: Project,
  plan: Plan,
  options: Options,
  hooks: Hooks = {},
): Promise<Launched<Options, Details>> {
  const launched = options.dryRun
    ? dryRunOf(plan)
    : await withStore(project, (db) => play(project, db, plan, options, hooks));
  return launched as Launched<Options, Details>;
}
