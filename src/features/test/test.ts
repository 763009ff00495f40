import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import type { Case } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import { selectScenarios, withTags } from '../../project/scenarios.ts';
import { currentArm } from '../../runs/arms.ts';
import type { RunOptions } from '../../runs/context.ts';
import type { Facts, Feature, Results, Standing } from '../../runs/feature.ts';
import { DEFAULT_MAX_REPS, makePlan, playable, repsOf } from '../../runs/plan/plan.ts';
import { RUN_ALPHA } from '../../stats/design.ts';
import { type Hold, holdOf, repsToHold } from '../../stats/hold.ts';
import { type Replayed, replayFixtures } from './fixtures.ts';

export interface TestOptions extends RunOptions {
  /** Names, files, folders or globs. Default: all of the project's. */
  scenarios?: string[];
  /** Only scenarios with one of these tags. */
  tags?: string[];
  /** Replay their fixtures, and start no agent. */
  fixturesOnly?: boolean;
}

const settings = z.object({ fixtures: z.array(z.custom<Replayed>()).default([]) });
type Settings = z.infer<typeof settings>;

export interface TestFacts extends Facts {
  scenarios: (Standing & Hold)[];
  /** The stored failures that their scenario no longer rejects. */
  through: Replayed[];
  /** No scenario could have failed: each only prints metrics. */
  cannotFail: boolean;
}

const TEST_REPS = 5;

function holdIn(planned: Case, { ledger, plan }: Results<Settings>): Hold {
  const { first, last, sequential, scenario } = planned;
  const values = ledger.values(planned, 'current');
  const holding = { values, minHoldRate: scenario.min_hold_rate, observed: !sequential, first, last };
  return holdOf(holding, RUN_ALPHA / plan.cases.length);
}

function onlyMeasures(scenario: Scenario): boolean {
  return scenario.kind === 'task' && !scenario.expect && scenario.checks.every(({ kind }) => kind === 'metrics');
}

/** The stay-green gate: each scenario gets reps until it is shown to meet its hold rate, or is proven low. */
export const test: Feature<TestOptions, Settings, TestFacts> = {
  settings,

  async plan(context, options) {
    const { project } = context;
    const arm = await currentArm(project);
    const selected = withTags(selectScenarios(project, arm.pack, options.scenarios), options.tags);
    const { written, warnings } = playable(selected, arm);
    if (written.length === 0) {
      throw new UsageError(warnings[0] ?? 'There are no scenarios. Write one in scenarios/, or run `duress init`.');
    }
    const supplied = options.fixturesOnly ?? false;
    const most = repsToHold(written.length, DEFAULT_MAX_REPS);
    const cases = supplied ? [] : written.map((own) => ({ ...own, ...repsOf(own, options, TEST_REPS, most) }));
    const plan = makePlan(project, options, { kind: 'test', arms: [arm], cases, warnings, supplied, settings: {} });
    const whole = !options.scenarios?.length && !options.tags?.length;
    const { fixtures, warnings: orphans } = await replayFixtures(context, options, { arm, written, whole });
    return { plan: { ...plan, settings: { fixtures }, warnings: [...plan.warnings, ...orphans] } };
  },

  reps: (planned, results) => holdIn(planned, results).more,

  conclude(results) {
    const {
      cases,
      settings: { fixtures },
    } = results.plan;
    const holds = cases.map((planned) => holdIn(planned, results));
    const through = fixtures.filter(({ outcome }) => outcome !== 'failed' && outcome !== 'error');
    const count = fixtures.filter(({ outcome }) => outcome === 'error').length;
    const cannotFail = cases.length > 0 && cases.every(({ scenario }) => onlyMeasures(scenario));
    const fails = through.length > 0 || holds.some(({ status }) => status === 'fails');
    const passes = holds.every(({ status }) => status === 'holds') && !cannotFail && cases.length + fixtures.length > 0;
    return {
      result: fails ? 'fail' : passes ? 'pass' : 'inconclusive',
      scenarios: holds.map((hold) => ({ ...hold, intervals: { current: hold.interval } })),
      doubts: count > 0 ? [{ kind: 'fixtures_unjudged', count }] : [],
      through,
      cannotFail,
    };
  },
};
