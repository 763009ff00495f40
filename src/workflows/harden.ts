import { z } from 'zod';
import { UsageError } from '../core/errors.ts';
import type { Plan } from '../core/plan.ts';
import type { Report } from '../core/report.ts';
import { isTrigger } from '../core/scenario.ts';
import { inMemory, parseWith, share } from '../core/schema.ts';
import type { Spend } from '../core/usage.ts';
import { listOf, plural, shellWord } from '../core/words.ts';
import { withinAllowance } from '../critic/permission.ts';
import { checkHelper, openHelper } from '../engine/cast.ts';
import { inRole } from '../models/ask.ts';
import { createPrompts } from '../models/prompts.ts';
import { withStore } from '../store/open-store.ts';
import type { Database } from '../store/schema.ts';
import { dryRunOf, requirePrices } from './estimate.ts';
import { loadFixtures } from './fixtures.ts';
import { writeChanges } from './harden/changes.ts';
import type { Hardening } from './harden/findings.ts';
import { prepare, type Workshop } from './harden/prepare.ts';
import { readSurvey } from './harden/survey.ts';
import { resolveTarget } from './harden/target.ts';
import { type Launched, play } from './launch.ts';
import { DEFAULT_MAX_REPS, makePlan, playable, type RunOptions, repsOf } from './plan.ts';
import { agentSpecOf, openProject, type Project } from './project.ts';
import { PROVE_REPS } from './prove.ts';
import { loadScenarios, withTags } from './scenarios.ts';
import { type StoredRun, storedRun } from './stored-run.ts';

export interface HardenOptions extends RunOptions {
  /** Write an accepted edit, the fixtures and the patterns. Without it no file of the user's changes. */
  write?: boolean;
  /** Take the failures from this run of `prove` or `test`. Given a run of `harden`, offer again what it found. */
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

type Bench = Omit<Workshop, 'author'>;

/** Everything that the user could have got wrong comes up here, before any spending. */
async function setUp(
  project: Project,
  wanted: string,
  options: HardenOptions,
): Promise<{ bench: Bench; survey: Plan }> {
  parseWith(z.object({ margin: share.optional() }), inMemory(options, 'options'));
  const subject = resolveTarget(project, wanted);
  if (!project.author) {
    throw new UsageError('harden needs a model to draft with. Set author or judge in duress.yaml, or pass --author.');
  }
  checkHelper(project.author);
  const arm = { name: 'green', agent: await agentSpecOf(project), pack: subject.green };
  const { written: own, warnings } = playable(withTags(subject.own, options.tags), arm);
  if (own.length === 0) throw new UsageError(warnings.join('\n'));
  const all = playable(loadScenarios(project, arm.pack), arm).written;
  makePlan(project, options, {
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
      ...(isTrigger(one.scenario) && { arms: ['green'] }),
    })),
    warnings,
    settings: { skill: subject.target.skill ?? subject.target.path },
  });
  requirePrices(survey, [project.author]);
  return { bench: { ...subject, own, project, options, arm, all, stored: loadFixtures(project), warnings }, survey };
}

async function draftAndMeasure(bench: Bench, db: Database, surveyed: StoredRun, spend: Spend): Promise<Report> {
  const { project, options } = bench;
  const { onEvent: emit = () => {}, signal } = options;
  const survey = await readSurvey(surveyed, bench.arm, bench.own);
  const model = await openHelper(project.author ?? '', { dir: project.dir, emit });
  const author = {
    model: inRole(model, 'author', spend, signal),
    prompts: createPrompts(project.prompts),
    permissionChecker: withinAllowance({ spend, budget: { dollars: options.budget, tokens: options.tokenBudget } }),
    emit,
  };
  const draft = await prepare({ ...bench, author }, survey).finally(() => model.close?.());
  return play(project, db, makePlan(project, options, { ...draft, spent: spend }), options);
}

/** Writes what the report offers, or says how to. An edit from a run that cannot be trusted is never written. */
async function offer(
  report: Report<Hardening>,
  wanted: string,
  { dir }: Project,
  write = false,
): Promise<Report<Hardening>> {
  const found = report.details as Hardening;
  const changes = found.changes.filter(({ path }) => path !== found.target || report.result === 'pass');
  const add = (lines: string[]): Report['sections'] => [...report.sections, { title: 'Files', lines, verbatim: true }];
  const details = { ...found, changes };
  if (changes.length === 0) return { ...report, details, sections: add(['There is nothing to write.']) };
  if (!write) {
    const what = changes.some(({ path }) => path === found.target) ? 'the edit included' : 'not the edit';
    const command = `duress harden ${shellWord(wanted)} --from ${report.run} --write`;
    return {
      ...report,
      details,
      sections: add([
        `Nothing was written. To write ${plural(changes.length, 'file')} (${found.edit ? what : 'no edit'}):`,
        command,
      ]),
    };
  }
  const saved = await writeChanges(changes, dir, withinAllowance({ spend: {}, budget: {}, write }));
  const skipped = saved.changed_meanwhile;
  const lines = [
    ...saved.written.map((path) => `Wrote ${path}`),
    ...skipped.map((path) => `Left ${path} alone: it changed meanwhile. Apply the diff by hand, or run harden again.`),
  ];
  const unwritten = report.result === 'pass' &&
    skipped.length > 0 && {
      result: 'inconclusive' as const,
      headline: `Not written: ${listOf(skipped)} changed meanwhile. ${report.headline}`,
    };
  return { ...report, ...unwritten, details: { ...details, ...saved }, sections: add(lines) };
}

/** Closes the loopholes that a skill's failures show. `target` is a skill's folder or name, or an instruction file. */
export async function harden<Options extends HardenOptions = Omit<HardenOptions, 'dryRun'>>(
  target: string,
  options: Options = {} as Options,
): Promise<Launched<Options, Hardening>> {
  type Result = Launched<Options, Hardening>;
  const project = openProject(options);
  if (options.dryRun) {
    const { survey } = await setUp(project, target, options);
    const later =
      'This is the search for failures alone. Drafting and measuring an edit come on top, and cost several times as much. --budget and --token-budget cover it all.';
    return dryRunOf({ ...survey, warnings: [...survey.warnings, later] }) as Result;
  }
  const earlier = options.from ? await withStore(project, (db) => storedRun(db, options.from)) : undefined;
  if (earlier?.run.kind === 'harden') {
    const report = earlier.report as Report<Hardening>;
    const hardened = report.details?.target;
    if (hardened === resolveTarget(project, target).target.path)
      return (await offer(report, target, project, options.write)) as Result;
    throw new UsageError(`Run ${report.run} hardened ${hardened}, and not ${target}. Name that, or another run.`);
  }
  const { bench, survey } = await setUp(project, target, options);
  return withStore(project, async (db) => {
    const id = earlier?.run.id ?? (await play(project, db, survey, options)).run;
    const surveyed = await storedRun(db, id);
    try {
      options.signal?.throwIfAborted();
      const report = await draftAndMeasure(
        bench,
        db,
        surveyed,
        earlier ? {} : structuredClone(surveyed.report.usage.roles),
      );
      return await offer(
        report as Report<Hardening>,
        target,
        project,
        options.write && report.status !== 'interrupted',
      );
    } catch (error) {
      const goOn = `duress harden ${shellWord(target)} --from ${id}`;
      if (error instanceof UsageError && !earlier) error.message += `\nThe failures are kept. Go on with: ${goOn}`;
      if (!options.signal?.aborted) throw error;
      return { ...surveyed.report, result: 'inconclusive', headline: `Interrupted. Go on with: ${goOn}` };
    }
  }) as Promise<Result>;
}
