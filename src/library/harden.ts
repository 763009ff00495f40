import { UsageError } from '../core/errors.ts';
import type { Plan } from '../core/plan.ts';
import type { DryRun, Report } from '../core/report.ts';
import { withSecrets } from '../core/secrets.ts';
import { featureOf } from '../features/features.ts';
import { writeChanges } from '../features/harden/changes.ts';
import { harden as feature } from '../features/harden/harden.ts';
import { isLean, LEAN_TRIALS } from '../features/harden/measures.ts';
import { type HardenOptions, measureAgain, setUp } from '../features/harden/set-up.ts';
import { sharedAs } from '../project/project.ts';
import { goOn, type Hardening, offerWords, SURVEY_ONLY, writeAgain } from '../report/features/harden.ts';
import { reportFrom, reportOf } from '../report/report.ts';
import { conclude, withSettings } from '../runs/conclude.ts';
import { type Context, withContext } from '../runs/context.ts';
import type { Feature } from '../runs/feature.ts';
import { findRun, loadRun, type Run } from '../store/runs.ts';
import { rowsOf } from '../store/trials.ts';
import { dryRun, type Launched, playPlan } from './runs.ts';

/** Writes what the run offers, or says how to. An edit from a run that cannot be trusted is never written. */
async function offer({ project, store }: Context, run: Run, wanted: string, options: HardenOptions): Promise<Report> {
  const conclusion = await conclude(await store(), feature, run);
  const { facts, result } = conclusion;
  const changes = facts.changes.filter(({ path }) => path !== facts.target || result === 'pass');
  const write = options.write && !options.dryRun && run.status !== 'interrupted';
  const saved = write
    ? await writeChanges(withSecrets(changes, project.secrets, process.env), project.dir).catch((error: unknown) => {
        if (error instanceof UsageError) error.message += writeAgain(wanted, run.id);
        throw error;
      })
    : undefined;
  const unwritten = result === 'pass' && !!saved?.changed_meanwhile.length;
  const report = reportFrom(
    conclusion,
    offerWords({ ...facts, changes }, conclusion.run, { wanted, saved, unwritten }),
  );
  return unwritten ? { ...report, result: 'inconclusive' } : report;
}

/** A glance that finds a failure is survey enough. That nothing fails takes the whole of one. */
async function findFailures(context: Context, survey: Plan, glance?: Plan): Promise<Run> {
  const run = glance && (await playPlan(context, { plan: glance }));
  if (run && run.status !== 'finished') return run;
  for await (const { outcome, contaminated } of run ? rowsOf(await context.store(), run.id) : []) {
    if (run && outcome === 'failed' && !contaminated) return run;
  }
  return playPlan(context, { plan: survey });
}

/** A survey finds the failures, and another run measures the edit that they lead to. */
async function hardenIn(context: Context, target: string, options: HardenOptions): Promise<Report | DryRun> {
  const { project, store } = context;
  const earlier = options.from
    ? await loadRun(await store(), (await findRun(await store(), options.from, sharedAs(project))).id)
    : undefined;
  if (earlier?.kind === 'harden') {
    const plan = measureAgain(project, target, withSettings(feature, earlier), options);
    if (plan && options.dryRun) return dryRun(context, { plan });
    return offer(context, plan ? await playPlan(context, { plan }) : earlier, target, options);
  }
  const { setup, glance, survey: plan } = await setUp(project, target, options, earlier);
  if (options.dryRun) {
    const first = glance ?? plan;
    const more = isLean(options) ? LEAN_TRIALS : 0;
    return dryRun(context, { plan: { ...first, warnings: [...first.warnings, SURVEY_ONLY] } }, more);
  }
  const surveyed = earlier ?? (await findFailures(context, plan, glance));
  const db = await store();
  if (!earlier && surveyed.status === 'interrupted' && !context.signal.aborted) return reportOf(db, surveyed);
  let measured: Run;
  try {
    context.signal.throwIfAborted();
    const survey = await conclude(db, (await featureOf(surveyed.kind)) as Feature, surveyed);
    measured = await playPlan(context, await feature.plan(context, { setup, survey }));
  } catch (error) {
    if (error instanceof UsageError && !earlier)
      error.message += `\nThe failures are kept. ${goOn(target, surveyed.id)}`;
    if (!context.signal.aborted) throw error;
    const headline = `Interrupted. ${goOn(target, surveyed.id)}`;
    return { ...(await reportOf(db, surveyed)), status: 'interrupted', result: 'inconclusive', headline };
  }
  return offer(context, measured, target, options);
}

/** Closes the loopholes that a skill's failures show. `target` is a skill's folder or name, or an instruction file. */
export async function harden<Options extends HardenOptions = Omit<HardenOptions, 'dryRun'>>(
  target: string,
  options: Options = {} as Options,
): Promise<Launched<Options, Hardening>> {
  return (await withContext(options, (context) => hardenIn(context, target, options))) as Launched<Options, Hardening>;
}
