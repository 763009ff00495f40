import { UsageError } from '../core/errors.ts';
import type { Report } from '../core/report.ts';
import type { Trial, TrialRow } from '../core/trial.ts';
import { type ProjectOptions, sharedAs } from '../project/project.ts';
import { withContext } from '../runs/context.ts';
import { findRun, loadRun, type Run } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { attemptsOf, rowsOf, trialsOf } from '../store/trials.ts';
import { reportOf } from './report.ts';

/** All that a format can render. Trials stream, in planned order and with every attempt. */
export interface StoredRun {
  db: Database;
  run: Run;
  report: Report;
  /** A pack's encoded files are stored as they are, so a format that shows one hides these. */
  secrets: string[];
  rows(): AsyncIterable<TrialRow>;
  trials(): AsyncIterable<Trial>;
}

export interface ReportOptions extends Pick<ProjectOptions, 'dir' | 'config'> {
  /** A run's id, or the start or end of one. Default: the latest. */
  run?: string;
}

export function withStoredRun<T>(options: ReportOptions, work: (stored: StoredRun) => Promise<T>): Promise<T> {
  return withContext(options, async ({ project, store }) => {
    const db = await store();
    const run = await loadRun(db, (await findRun(db, options.run, sharedAs(project))).id);
    return work({
      db,
      run,
      report: await reportOf(db, run),
      secrets: project.secrets,
      rows: () => rowsOf(db, run.id),
      trials: () => trialsOf(db, run.id),
    });
  });
}

export async function trialOf({ db, run }: StoredRun, id: string): Promise<Trial[]> {
  const attempts = await attemptsOf(db, run.id, id);
  if (attempts.length > 0) return attempts;
  const example = `1.${run.plan.arms[0]?.name}.1`;
  throw new UsageError(
    `Run ${run.id} has no trial "${id}". An id is scenario number, arm and rep, such as ${example}.`,
  );
}

/** The report of a stored run. */
export function report(options: ReportOptions = {}): Promise<Report> {
  return withStoredRun(options, async (stored) => stored.report);
}
