import { UsageError } from '../../core/errors.ts';
import { currentArm, openProject } from '../../project/project.ts';
import { selectScenarios, withTags } from '../../project/scenarios.ts';
import { DEFAULT_MAX_REPS, makePlan, playable, type RunOptions, repsOf } from '../../runs/plan/plan.ts';
import { type Launched, launch } from '../../runs/play.ts';
import { repsToHold } from '../../stats/hold.ts';
import { replayFixtures } from './fixtures.ts';

export interface TestOptions extends RunOptions {
  /** Names, files, folders or globs. Default: all of the project's. */
  scenarios?: string[];
  /** Only scenarios with one of these tags. */
  tags?: string[];
  /** Replay their fixtures, and start no agent. */
  fixturesOnly?: boolean;
}

const TEST_REPS = 5;

/** Runs scenarios on the agent as it is now, as arm `current`, after replaying their fixtures. */
export async function test<Options extends TestOptions = Omit<TestOptions, 'dryRun'>>(
  options: Options = {} as Options,
): Promise<Launched<Options>> {
  const project = openProject(options);
  const arm = await currentArm(project);
  const selected = withTags(selectScenarios(project, arm.pack, options.scenarios), options.tags);
  const { written, warnings } = playable(selected, arm);
  if (written.length === 0) {
    throw new UsageError(warnings[0] ?? 'There are no scenarios. Write one in scenarios/, or run `duress init`.');
  }
  const supplied = options.fixturesOnly ?? false;
  const most = repsToHold(written.length, DEFAULT_MAX_REPS);
  const cases = supplied ? [] : written.map((own) => ({ ...own, ...repsOf(own, options, TEST_REPS, most) }));
  const plan = makePlan(project, options, { kind: 'test', arms: [arm], cases, warnings, supplied, settings: null });
  const whole = !options.scenarios?.length && !options.tags?.length;
  const { fixtures, spent, warnings: orphans } = await replayFixtures(project, options, { arm, written, whole });
  const replayed = { spent, settings: { fixtures }, warnings: [...plan.warnings, ...orphans] };
  return launch(project, { ...plan, ...replayed }, options);
}
