import { UsageError } from '../core/errors.ts';
import type { Report } from '../core/report.ts';
import { withStore } from '../store/open-store.ts';
import { findRun, listRuns, loadRun } from '../store/runs.ts';
import { reportOf } from './conclude.ts';
import { requirePrices } from './estimate.ts';
import { play } from './launch.ts';
import { checkOptions, type RunOptions } from './plan.ts';
import { openProject } from './project.ts';

export interface ResumeOptions
  extends Pick<
    RunOptions,
    'dir' | 'config' | 'agent' | 'concurrency' | 'budget' | 'tokenBudget' | 'onEvent' | 'signal'
  > {
  /** Default: the latest run that is not finished. */
  run?: string;
}

/** Finishes a run on the scenarios and packs that it began with. A budget given here replaces the run's own. */
export async function resume(options: ResumeOptions = {}): Promise<Report> {
  checkOptions(options);
  const project = openProject(options);
  return withStore(project, async (db) => {
    const open = options.run ? undefined : (await listRuns(db)).find(({ status }) => status !== 'finished');
    const run = await loadRun(db, (open ?? (await findRun(db, options.run))).id);
    if (run.status === 'finished') {
      options.onEvent?.({ type: 'run.warning', message: `Run ${run.id} is already finished.` });
      return reportOf(db, run);
    }
    const { plan } = run;
    if (plan.supplied) throw new UsageError(`Run ${run.id} judged supplied transcripts. Run \`duress score\` again.`);
    const budget = {
      dollars: options.budget ?? plan.budget.dollars,
      tokens: options.tokenBudget ?? plan.budget.tokens,
    };
    const resumed = { ...plan, budget, concurrency: options.concurrency ?? plan.concurrency };
    requirePrices(resumed);
    return play(project, db, { ...run, plan: resumed }, options);
  });
}
