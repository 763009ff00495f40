import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import type { Arm, Plan } from '../../core/plan.ts';
import { inMemory, parseWith, share } from '../../core/schema.ts';
import { withSecrets } from '../../core/secrets.ts';
import { type Fixture, loadFixtures } from '../../project/fixtures.ts';
import type { Project } from '../../project/project.ts';
import { loadScenarios, type Written, withTags } from '../../project/scenarios.ts';
import { agentSpecOf } from '../../runs/arms.ts';
import type { RunOptions } from '../../runs/context.ts';
import { requirePrices } from '../../runs/plan/estimate.ts';
import { DEFAULT_MAX_REPS, makePlan, playable, repsOf } from '../../runs/plan/plan.ts';
import { PROVE_REPS } from '../../runs/proof.ts';
import { checkHelper } from '../../runs/roles.ts';
import type { Run } from '../../store/runs.ts';
import { isLean } from './measures.ts';
import type { HardenSettings } from './settings.ts';
import { resolveTarget, type Subject } from './target.ts';

export interface HardenOptions extends RunOptions {
  /** Write an accepted edit, the fixtures and the patterns. Without it no file of the user's changes. */
  write?: boolean;
  /**
   * Take the failures from this run of `prove`, `test` or `stress`.
   * Given a run of `harden`, offer again what it found, or with `reps` or `maxReps` measure its edit again.
   */
  from?: string;
  /** The largest drop on the unseen scenarios that counts as no worse. Default 0.3, or 0.1 with `reps`. Given, every scenario is played. */
  margin?: number;
  /** Whether to find the fewest pressures and the harder scenarios. By default, not beside an edit in a lean run. */
  breakingPoint?: boolean;
  /** Look for failures only in scenarios with one of these tags. */
  tags?: string[];
}

/** The survey looks for failures, and need not prove a rate. */
const SURVEY_REPS = 8;
/** A scenario that fails most of the time shows it in so many. */
export const GLANCE_REPS = 2;

/** What is hardened, and all that it can be measured on. */
export interface Setup extends Subject {
  options: HardenOptions;
  arm: Arm;
  /** Every scenario of the project that this agent can play. */
  all: Written[];
  stored: Fixture[];
  /** The failures come from a stress run, whose scenarios are in no file. */
  stressed: boolean;
  warnings: string[];
}

const checkMargin = (options: HardenOptions): unknown =>
  parseWith(z.object({ margin: share.optional() }), inMemory(options, 'options'));

/** Everything that the user could have got wrong comes up here, before any spending. */
export async function setUp(
  project: Project,
  wanted: string,
  options: HardenOptions,
  earlier?: Run,
): Promise<{ setup: Setup; glance?: Plan; survey: Plan }> {
  checkMargin(options);
  const stressed = earlier?.kind === 'stress' ? withSecrets(earlier, project.secrets, process.env) : undefined;
  const source = `run ${stressed?.id}`;
  const conversations = stressed?.plan.cases.map(({ scenario }) => ({
    scenario,
    file: project.dir,
    source,
    suite: false,
  }));
  if (conversations?.length === 0) throw new UsageError(`Run ${earlier?.id} has no conversation. Name another run.`);
  const subject = resolveTarget(project, wanted, conversations);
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
    settings: {},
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
  requirePrices(survey, [project.author, project.judge ?? project.author]);
  const reps = Math.min(GLANCE_REPS, limits.maxReps);
  const glance = (): Plan =>
    makePlan(project, options, {
      kind: 'test',
      arms: [{ ...arm, name: 'current' }],
      cases: own.map((one) => ({ ...one, ...repsOf(one, { reps }, reps) })),
      warnings,
      settings: {},
    });
  return {
    glance: isLean(options) && !options.breakingPoint ? glance() : undefined,
    setup: {
      ...subject,
      own,
      options,
      arm,
      all,
      stored: loadFixtures(project),
      stressed: !!stressed,
      warnings: [...warnings, ...doubts],
    },
    survey,
  };
}

/** The trials that tested an earlier run's edit, afresh and with other reps. Null when none are asked for. */
export function measureAgain(
  project: Project,
  wanted: string,
  run: Run<HardenSettings>,
  options: HardenOptions,
): Plan | null {
  checkMargin(options);
  const { id, plan } = withSecrets(run, project.secrets, process.env);
  const { settings } = plan;
  const { target, green } = resolveTarget(project, wanted, []);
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
      settings: {
        ...settings,
        ...(options.reps && { screened: false }),
        ...(options.margin !== undefined && { lean: false }),
        purposes,
        margin: options.margin ?? settings.margin,
      },
    },
  );
}
