import { resolve } from 'node:path';
import { stringify } from 'yaml';
import type { Report } from '../core/report.ts';
import { planReplay, type ReplayOptions } from '../features/replay/plan.ts';
import type { ReplayDetails } from '../features/replay/replay.ts';
import { createFile } from '../project/new-files.ts';
import { reportOf } from '../report/report.ts';
import { withContext } from '../runs/context.ts';
import { dryRunOf } from '../runs/plan/estimate.ts';
import { type Launched, playPlan } from './runs.ts';

/** Sends the customer's turns of a trial, or of an issue, to the agent as it is now. */
export function replay<Options extends Omit<ReplayOptions, 'what'> = Omit<ReplayOptions, 'what' | 'dryRun'>>(
  what: string,
  options = {} as Options,
): Promise<Launched<Options, ReplayDetails>> {
  return withContext(options, async (context) => {
    const planned = await planReplay(context, { ...options, what });
    if (options.dryRun) return dryRunOf(planned.plan);
    const run = await playPlan(context, planned);
    const report = (await reportOf(await context.store(), run)) as Report<ReplayDetails> & { details: ReplayDetails };
    if (options.out)
      createFile(resolve(context.project.cwd, options.out), stringify(report.details.scenario, { lineWidth: 0 }));
    return report;
  }) as Promise<Launched<Options, ReplayDetails>>;
}
