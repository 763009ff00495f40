import { UsageError } from '../core/errors.ts';
import { isHopeless } from '../core/ledger.ts';
import { type Case, type Job, type Plan, partsOf, sizeOf } from '../core/plan.ts';
import type { RunStatus } from '../core/report.ts';
import { withReferences } from '../core/secrets.ts';
import { rowOf, type Trial } from '../core/trial.ts';
import { charge } from '../core/usage.ts';
import { plural } from '../core/words.ts';
import { claimRun, createRun, endRun, keepAlive, newRunId, type Run, savePlan } from '../store/runs.ts';
import { markLost, recordTrial } from '../store/trials.ts';
import { resultsOf } from './conclude.ts';
import type { Context } from './context.ts';
import { ANY, type Feature, type Planned, type Progress } from './feature.ts';
import { openPlan } from './open-plan.ts';
import { pool, type Stop, type Task } from './pool.ts';
import { Schedule } from './schedule.ts';
import { playJob } from './trial/trial.ts';
import { tieToProject } from './workers/portable.ts';

/** Where trials are played and stored: in this process, or by workers. */
export interface Player {
  play(job: Job, signal: AbortSignal): Promise<Trial>;
  close(): Promise<void>;
}

async function openPlayer(context: Context, run: string, { plan, supply }: Planned): Promise<Player> {
  const url = plan.supplied ? undefined : context.project.database;
  const tie = url && tieToProject(plan);
  if (url && !tie) return (await import('./workers/queue.ts')).queuePlayer(context, url, run);
  if (tie)
    context.emit({ type: 'run.warning', message: `These trials are played here and not by workers, since ${tie}.` });
  const opened = await openPlan(context, run, plan);
  return {
    play: async (job, signal) => playJob(opened, job, { meter: context.meter.part(), signal }, await supply?.(job)),
    close: opened.close,
  };
}

/** The one trial loop: play what the feature wants, let it add cases, and go on until it adds none. */
async function playAll<Settings extends object>(
  context: Context,
  feature: Feature<never, Settings>,
  progress: Progress<Settings>,
  { play, reuse }: Player & Pick<Planned, 'reuse'>,
): Promise<Stop | null> {
  const { run, plan, ledger } = progress;
  const db = await context.store();
  const reps = (planned: Case): number =>
    plan.supplied ? ANY : isHopeless(planned, ledger) ? 0 : (feature.reps?.(planned, progress) ?? ANY);
  const schedule = new Schedule(plan, ledger, reps);

  const taskFor =
    (job: Job): Task =>
    async (signal) => {
      context.emit({ type: 'trial.started', id: partsOf(plan, job).key.id });
      const reused = await reuse?.(job);
      if (reused) await recordTrial(db, run.id, job, reused);
      const trial = reused ?? (await play(job, signal));
      const row = rowOf(trial);
      const retried = ledger.isRetried(row);
      ledger.add(row);
      schedule.finished(job, retried);
      context.emit({ type: 'trial.finished', trial: row });
      await feature.onTrial?.(trial, run, context);
      const again = async (): Promise<void> => {
        await markLost(db, run.id, job, row);
        if (retried) return;
        ledger.reopen(row);
        schedule.finished(job, true);
      };
      return row.outage ? { cause: row.reason, again } : undefined;
    };

  for (let cases = -1; cases < plan.cases.length; ) {
    cases = plan.cases.length;
    const stop =
      (await pool(context, plan.concurrency, (running) => {
        const job = schedule.take(running);
        return job && taskFor(job);
      })) ?? (plan.supplied ? null : await feature.next?.(progress, context));
    if (stop) return stop;
  }
  return null;
}

/** Plays a new plan, or what is left of a stored run. Nothing is stored until all that it needs has opened. */
export async function play<Settings extends object>(
  context: Context,
  feature: Feature<never, Settings>,
  planned: Planned<Settings>,
  resumed?: Run<Settings>,
): Promise<Run<Settings>> {
  const { project, meter, emit } = context;
  const stored = <T>(value: T): T => withReferences(value, project.secrets, process.env);
  const id = resumed?.id ?? newRunId();
  // A new run answers for all that the command has spent so far.
  const spent = structuredClone(resumed ? planned.plan.spent : meter.spend);
  const plan: Plan<Settings> = { ...stored(planned.plan), spent };
  plan.cases = [...plan.cases];
  meter.takeOutsideTrials();
  for (const message of plan.warnings) emit({ type: 'run.warning', message });
  const db = await context.store();
  const player = await openPlayer(context, id, { ...planned, plan });
  let progress: Progress<Settings> | undefined;
  let status: RunStatus = 'interrupted';
  let stopBeating = (): void => {};
  try {
    const run = resumed ? await claimRun(db, { ...resumed, plan }) : await createRun(db, id, plan);
    stopBeating = keepAlive(db, id);
    const grow: Progress<Settings>['grow'] = async (cases, settings) => {
      plan.cases.push(...stored(cases));
      plan.settings = { ...plan.settings, ...stored(settings) };
      charge(plan.spent, meter.takeOutsideTrials());
      await savePlan(db, run);
    };
    progress = { ...(await resultsOf(db, run)), run, grow };
    if (resumed) meter.part().charge(progress.ledger.spend);
    emit({ type: 'run.started', run: id, done: progress.ledger.size, ...sizeOf(plan), supplied: plan.supplied });
    const stop = await playAll(context, feature, progress, { ...player, reuse: planned.reuse });
    status = stop === 'outage' ? 'interrupted' : (stop ?? 'finished');
    return { ...run, status };
  } catch (error) {
    if (error instanceof UsageError && (progress?.ledger.size || plan.room) && !plan.supplied) {
      error.message += `\nThe run is kept, with ${plural(progress?.ledger.size ?? 0, 'trial')}. Finish it with: duress resume ${id}`;
    }
    throw error;
  } finally {
    stopBeating();
    // If the store cannot be written, the run reads as interrupted once this process has gone.
    plan.warnings = [...new Set([...plan.warnings, ...context.caveats])];
    if (feature.next || context.caveats.size > 0) await progress?.grow([], {}).catch(() => {});
    if (progress) await endRun(db, id, status).catch(() => {});
    await player.close();
    emit({ type: 'run.finished', run: id });
  }
}
