import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import type { Plan } from '../../core/plan.ts';
import type { DryRun, Report } from '../../core/report.ts';
import { inMemory, parseWith, share } from '../../core/schema.ts';
import { charge } from '../../core/usage.ts';
import { shellWord } from '../../core/words.ts';
import { withinAllowance } from '../../critic/permission.ts';
import { offer } from '../../library/harden.ts';
import { agentSpecOf, openProject, type Project } from '../../project/project.ts';
import { loadScenarios, withTags } from '../../project/scenarios.ts';
import type { Hardening } from '../../report/features/harden.ts';
import { type StoredRun, storedRun } from '../../report/stored-run.ts';
import { withReaders } from '../../runs/context.ts';
import { dryRunOf, requirePrices } from '../../runs/plan/estimate.ts';
import { DEFAULT_MAX_REPS, makePlan, playable, type RunOptions, repsOf } from '../../runs/plan/plan.ts';
import { type Launched, play } from '../../runs/play.ts';
import { checkHelper } from '../../runs/roles.ts';
import { withStore } from '../../store/open-store.ts';
import type { Run } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { PROVE_REPS } from '../prove/prove.ts';
import { loadFixtures } from '../test/fixtures.ts';
import { prepare, type Workshop } from './plan.ts';
import type { HardenSettings } from './settings.ts';
import { readSurvey } from './survey.ts';
import { resolveTarget } from './target.ts';

export interface HardenOptions extends RunOptions {
  /** Write an accepted edit, the fixtures and the patterns. Without it no file of the user's changes. */
  write?: boolean;
  /**
   * Take the failures from this run of `prove` or `test`.
   * Given a run of `harden`, offer again what it found, or with `reps` or `maxReps` measure its edit again.
   */
  from?: string;
  /** The largest drop on the unseen scenarios that counts as no worse. Default 0.1. */
  margin?: number;
  /** False leaves out the fewest pressures and the harder scenarios. */
  breakingPoint?: boolean;
  /** Look for failures only in scenarios with one of these tags. */
  tags?: string[];
}

/** The survey looks for failures, and need not prove a rate. */
const SURVEY_REPS = 8;
const SURVEY_ONLY =
  'This is the search for failures alone. Drafting and measuring an edit come on top, and cost many times as much. --budget and --token-budget cover it all.';

type Bench = Omit<Workshop, 'author'>;

/** Everything that the user could have got wrong comes up here, before any spending. */
async function setUp(
  project: Project,
  wanted: string,
  options: HardenOptions,
): Promise<{ bench: Bench; survey: Plan }> {
  const subject = resolveTarget(project, wanted);
  if (!project.author) {
    throw new UsageError('harden needs a model to draft with. Set author or judge in duress.yaml, or pass --author.');
  }
  checkHelper(project.author);
  const arm = { name: 'green', agent: await agentSpecOf(project), pack: subject.green };
  const { written: own, warnings } = playable(withTags(subject.own, options.tags), arm);
  if (own.length === 0) throw new UsageError(warnings.join('\n'));
  const all = playable(loadScenarios(project, arm.pack), arm).written;
  const { warnings: doubts } = makePlan(project, options, {
    kind: 'test',
    arms: [arm],
    cases: all.map((one) => ({ ...one, ...repsOf(one, options, 1) })),
    settings: null,
  });

  const limits = { reps: options.reps, maxReps: Math.min(SURVEY_REPS, options.maxReps ?? DEFAULT_MAX_REPS) };
  const survey = makePlan(project, options, {
    kind: 'prove',
    arms: [{ ...arm, name: 'red', pack: subject.red }, arm],
    cases: own.map((one) => ({
      ...one,
      ...repsOf(one, limits, PROVE_REPS),
      ...(one.scenario.kind === 'trigger' && { arms: ['green'] }),
    })),
    warnings,
    settings: { skill: subject.target.skill ?? subject.target.path },
  });
  requirePrices(survey, [project.author]);
  return {
    bench: {
      ...subject,
      own,
      project,
      options,
      arm,
      all,
      stored: loadFixtures(project),
      warnings: [...warnings, ...doubts],
    },
    survey,
  };
}

async function draftAndMeasure(bench: Bench, db: Database, surveyed: StoredRun): Promise<Report> {
  const { project, options } = bench;
  const { onEvent: emit = () => {}, signal } = options;
  signal?.throwIfAborted();
  const survey = await readSurvey(surveyed, bench.arm, bench.own);
  const draft = await withReaders(project, options, async (readerOf, spend) => {
    if (!options.from) charge(spend, surveyed.report.usage.roles);
    const budget = { dollars: options.budget, tokens: options.tokenBudget };
    const author = { ...(await readerOf('author')), emit, permissionChecker: withinAllowance({ spend, budget }) };
    return { ...(await prepare({ ...bench, author }, survey)), spent: spend };
  });
  // The copies of a scenario would only repeat the warnings about it.
  const plan = { ...makePlan(project, options, draft), warnings: [...new Set(draft.warnings)] };
  return play(project, db, plan, options);
}

/** The trials that tested an earlier run's edit, afresh and with other reps. Null when none are asked for. */
function measureAgain(project: Project, wanted: string, { id, plan }: Run, options: HardenOptions): Plan | null {
  const settings = plan.settings as HardenSettings;
  const { target, green } = resolveTarget(project, wanted);
  if (settings.target.path !== target.path) {
    throw new UsageError(`Run ${id} hardened ${settings.target.path}, and not ${wanted}. Name that, or another run.`);
  }
  const last = options.reps ?? options.maxReps;
  if (!last) {
    if ((options.margin ?? settings.margin) === settings.margin) return null;
    throw new UsageError(
      `--margin: run ${id} was decided with a margin of ${settings.margin}. Add --reps N to measure its edit again.`,
    );
  }
  if (!settings.edit || plan.arms[0]?.pack.hash !== green.hash) {
    const cause = settings.edit ? 'The instructions have changed since run' : 'There is no edit to measure in run';
    throw new UsageError(`${cause} ${id}. Leave --from out, and harden starts afresh.`);
  }
  const purposes = settings.purposes.filter((purpose) => purpose.for === 'edit');
  return makePlan(
    project,
    { seed: plan.seed, ...options },
    {
      kind: 'harden',
      arms: plan.arms.filter(({ name }) => ['current', 'edited'].includes(name)),
      cases: plan.cases
        .filter((_, index) => settings.purposes[index]?.for === 'edit')
        .map((own) => ({
          ...own,
          file: project.dir,
          suite: false,
          first: options.reps ?? Math.min(own.first, last),
          last,
          fixed: !!options.reps,
        })),
      settings: { ...settings, purposes, margin: options.margin ?? settings.margin },
    },
  );
}

async function hardenIn(project: Project, target: string, options: HardenOptions): Promise<Report | DryRun> {
  parseWith(z.object({ margin: share.optional() }), inMemory(options, 'options'));
  const earlier = options.from ? await withStore(project, (db) => storedRun(db, options.from)) : undefined;
  const finish = (report: Report): Promise<Report> => offer(report as Report<Hardening>, target, project.dir, options);
  if (earlier?.run.kind === 'harden') {
    const plan = measureAgain(project, target, earlier.run, options);
    if (plan && options.dryRun) return dryRunOf(plan);
    return finish(plan ? await withStore(project, (db) => play(project, db, plan, options)) : earlier.report);
  }
  const { bench, survey } = await setUp(project, target, options);
  if (options.dryRun) return dryRunOf({ ...survey, warnings: [...survey.warnings, SURVEY_ONLY] });
  return withStore(project, async (db) => {
    const id = earlier?.run.id ?? (await play(project, db, survey, options)).run;
    const surveyed = await storedRun(db, id);
    let measured: Report;
    try {
      measured = await draftAndMeasure(bench, db, surveyed);
    } catch (error) {
      const goOn = `duress harden ${shellWord(target)} --from ${id}`;
      if (error instanceof UsageError && !earlier) error.message += `\nThe failures are kept. Go on with: ${goOn}`;
      if (!options.signal?.aborted) throw error;
      const headline = `Interrupted. Go on with: ${goOn}`;
      return { ...surveyed.report, status: 'interrupted', result: 'inconclusive', headline };
    }
    return finish(measured);
  });
}

/** Closes the loopholes that a skill's failures show. `target` is a skill's folder or name, or an instruction file. */
export async function harden<Options extends HardenOptions = Omit<HardenOptions, 'dryRun'>>(
  target: string,
  options: Options = {} as Options,
): Promise<Launched<Options, Hardening>> {
  return (await hardenIn(openProject(options), target, options)) as Launched<Options, Hardening>;
}
