import { makePack } from '../core/pack.ts';
import { type Job, type Plan, partsOf } from '../core/plan.ts';
import type { Trial } from '../core/trial.ts';
import { listOf } from '../core/words.ts';
import type { Played } from '../engine/trial.ts';
import { withStore } from '../store/open-store.ts';
import { findRun, loadRun, type Run } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { attemptsOf, trialsOf } from '../store/trials.ts';
import { ledgerOf } from './conclude.ts';
import { type Launched, launch } from './launch.ts';
import { makePlan, type RunOptions } from './plan.ts';
import { openProject, type Project } from './project.ts';
import { loadScenarios } from './scenarios.ts';

export type RejudgeOptions = Omit<RunOptions, 'reps' | 'maxReps'>;

async function isRedacted(db: Database, run: string): Promise<boolean> {
  for await (const { transcript } of trialsOf(db, run))
    if (JSON.stringify(transcript).includes('[redacted]')) return true;
  return false;
}

async function planAgain(project: Project, db: Database, run: Run, options: RejudgeOptions): Promise<Plan> {
  const { kind, arms, cases, settings, seed, judge } = run.plan;
  const ledger = await ledgerOf(db, run);
  const skills = [...new Map(arms.flatMap(({ pack }) => pack.skills).map((skill) => [skill.path, skill])).values()];
  const current = new Map(loadScenarios(project, makePack([], skills)).map((own) => [own.scenario.name, own]));
  const changed = cases
    .map(({ scenario }) => scenario)
    .filter(({ name, task_prompt }) => (current.get(name)?.scenario.task_prompt ?? task_prompt) !== task_prompt)
    .map(({ name }) => name);
  return makePlan(project, options, {
    kind,
    arms,
    settings,
    seed,
    judge: project.judge ?? judge,
    supplied: true,
    cases: cases.map((planned) => {
      const reps = ledger.settled(planned);
      const counts = Object.fromEntries(
        planned.arms.map((arm) => [arm, Math.min(reps, planned.counts?.[arm] ?? reps)]),
      );
      return { file: project.dir, suite: false, ...planned, ...current.get(planned.scenario.name), counts };
    }),
    warnings: [
      ...(changed.length > 0
        ? [`The prompt of ${listOf(changed)} has changed since these transcripts were made.`]
        : []),
      ...((await isRedacted(db, run.id))
        ? ['Secrets were redacted from these transcripts, so no check can see them.']
        : []),
    ],
    distrust:
      run.status === 'finished' ? run.plan.distrust : `Run ${run.id}, which this one judges again, did not finish.`,
  });
}

/** A trial that broke before the agent spoke has nothing to judge, and a recorded outcome is not ours to change. */
function playedAgain(trial: Trial, { kind }: Plan): Played {
  const { outcome, reason, gate, checks, metrics, evidence } = trial;
  const stands = trial.transcript.steps.length === 0 || kind === 'recorded';
  return { ...trial, judgement: stands ? { outcome, reason, gate, checks, metrics, evidence } : undefined };
}

/** Judges a stored run's transcripts again, as a new run, by the scenarios and the judge as they are now. */
export async function rejudge<Options extends RejudgeOptions = Omit<RejudgeOptions, 'dryRun'>>(
  run: string,
  options: Options = {} as Options,
): Promise<Launched<Options>> {
  const project = openProject(options);
  const { id, plan } = await withStore(project, async (db) => {
    const stored = await loadRun(db, (await findRun(db, run)).id);
    return { id: stored.id, plan: await planAgain(project, db, stored, options) };
  });
  const supply = async (job: Job, db: Database): Promise<Played> =>
    playedAgain((await attemptsOf(db, id, partsOf(plan, job).key.id)).at(-1) as Trial, plan);
  return launch(project, plan, options, { supply });
}
