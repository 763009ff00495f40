import { UsageError } from '../core/errors.ts';
import { type Launched, launch } from './launch.ts';
import { makePlan, playable, type RunOptions, repsOf } from './plan.ts';
import { currentArm, openProject } from './project.ts';
import { selectScenarios, withTags } from './scenarios.ts';

export interface TestOptions extends RunOptions {
  /** Names, files, folders or globs. Default: all of the project's. */
  scenarios?: string[];
  /** Only scenarios with one of these tags. */
  tags?: string[];
}

export const TEST_REPS = 5;

/** Runs scenarios on the agent as it is now, as arm `current`. */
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
  const cases = written.map((own) => ({ ...own, ...repsOf(own, options, TEST_REPS) }));
  const plan = makePlan(project, options, { kind: 'test', arms: [arm], cases, warnings, settings: null });
  return launch(project, plan, options);
}
