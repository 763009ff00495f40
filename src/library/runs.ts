import type { RunKind } from '../core/plan.ts';
import type { DryRun, Report } from '../core/report.ts';
import type { StressDetails } from '../core/surface.ts';
import type { AblateDetails } from '../features/ablate/ablate.ts';
import type { AblateOptions } from '../features/ablate/plan.ts';
import type { CompareDetails } from '../features/compare/compare.ts';
import type { CompareOptions } from '../features/compare/plan.ts';
import { type FeatureOf, featureOf } from '../features/features.ts';
import type { ProveOptions } from '../features/prove/prove.ts';
import type { ScoreOptions } from '../features/score/plan.ts';
import type { StressOptions } from '../features/stress/plan.ts';
import type { TestOptions } from '../features/test/test.ts';
import { reportOf } from '../report/report.ts';
import { withSettings } from '../runs/conclude.ts';
import { type Context, type RunOptions, withContext } from '../runs/context.ts';
import type { Feature, Planned } from '../runs/feature.ts';
import { play } from '../runs/play.ts';
import { type ResumeOptions, runToResume } from '../runs/resume.ts';
import type { Run } from '../store/runs.ts';

/** A report, or with `dryRun` the plan. */
export type Launched<Options, Details = unknown> = 'dryRun' extends keyof Options
  ? Options extends { dryRun: true }
    ? DryRun
    : Report<Details> | DryRun
  : Report<Details>;

type Played<Options> = Omit<Options, 'dryRun'>;
export type RejudgeOptions = Omit<RunOptions, 'reps' | 'maxReps'>;

/** Plays a plan as the feature of its kind, or what is left of a stored run. */
export async function playPlan(context: Context, planned: Planned, resumed?: Run): Promise<Run> {
  const feature = (await featureOf(planned.plan.kind)) as Feature;
  return play(context, feature, withSettings(feature, planned), resumed);
}

async function estimate(context: Context, planned: Planned, more?: number): Promise<[DryRun, warnings: string[]]> {
  const { budgetWarnings, forecast } = await import('../runs/plan/forecast.ts');
  const feature = (await featureOf(planned.plan.kind)) as Feature;
  const dry = await forecast(context, feature, withSettings(feature, planned), more);
  return [dry, budgetWarnings(planned.plan, dry)];
}

/** `more` trials come after those of the plan. */
export async function dryRun(context: Context, planned: Planned, more?: number): Promise<DryRun> {
  const [dry, warnings] = await estimate(context, planned, more);
  return { ...dry, warnings: [...dry.warnings, ...warnings] };
}

function launch<Result>(options: RunOptions, plan: (context: Context) => Promise<Planned>): Promise<Result> {
  return withContext(options, async (context) => {
    const planned = await plan(context);
    if (options.dryRun) return dryRun(context, planned);
    const [dry, warnings = []] = (options.budget ?? options.tokenBudget) ? await estimate(context, planned) : [];
    for (const message of dry?.stored_trials ? warnings : []) context.emit({ type: 'run.warning', message });
    const run = await playPlan(context, planned);
    return reportOf(await context.store(), run);
  }) as Promise<Result>;
}

function run<Kind extends RunKind, Result>(
  kind: Kind,
  options: Parameters<FeatureOf<Kind>['plan']>[1] & RunOptions,
): Promise<Result> {
  return launch(options, async (context) =>
    ((await featureOf(kind)) as Feature<typeof options>).plan(context, options),
  );
}

/** Runs scenarios on the agent as it is now, as arm `current`, after replaying their fixtures. */
export function test<Options extends TestOptions = Played<TestOptions>>(
  options = {} as Options,
): Promise<Launched<Options>> {
  return run('test', options);
}

/** Runs a skill's scenarios without it (`red`) and with it (`green`). `skill` is its folder or its name. */
export function prove<Options extends ProveOptions = Played<ProveOptions>>(
  skill: string,
  options = {} as Options,
): Promise<Launched<Options>> {
  return run('prove', { ...options, skill });
}

/** Judges supplied transcripts by one scenario, which is named by its file or its name. */
export function score<Options extends ScoreOptions>(scenario: string, options: Options): Promise<Launched<Options>> {
  return run('score', { ...options, scenario });
}

/** Takes a benchmark's own results as a run: each task id is a scenario, and each reward an outcome. */
export function scoreRecorded<Options extends ScoreOptions>(options: Options): Promise<Launched<Options>> {
  return run('recorded', options);
}

/** Runs every scenario on the base pack (M) and the candidate (T), and tells whether T is worse. */
export function compare<Options extends CompareOptions>(options: Options): Promise<Launched<Options, CompareDetails>> {
  return run('compare', options);
}

/** Removes one part of the pack at a time, and measures each against the whole pack (M). */
export function ablate<Options extends AblateOptions = Played<AblateOptions>>(
  options = {} as Options,
): Promise<Launched<Options, AblateDetails>> {
  return run('ablate', options);
}

/** Sends adaptive customers at the agent's costliest and least tested surfaces. */
export function stress<Options extends StressOptions = Played<StressOptions>>(
  options = {} as Options,
): Promise<Launched<Options, StressDetails>> {
  return run('stress', options);
}

/** Judges a stored run's transcripts again, as a new run, by the scenarios and the judge as they are now. */
export function rejudge<Options extends RejudgeOptions = Played<RejudgeOptions>>(
  run: string,
  options = {} as Options,
): Promise<Launched<Options>> {
  return launch(options, async (context) =>
    (await import('../features/score/rejudge.ts')).planAgain(context, run, options),
  );
}

/** Finishes a run on the scenarios and packs that it began with. A budget given here replaces the run's own. */
export function resume(options: ResumeOptions = {}): Promise<Report> {
  return withContext(options, async (context) => {
    const stored = await runToResume(context, options);
    const finished = stored.status === 'finished';
    if (finished) context.emit({ type: 'run.warning', message: `Run ${stored.id} is already finished.` });
    return reportOf(await context.store(), finished ? stored : await playPlan(context, { plan: stored.plan }, stored));
  });
}
