import type { Project } from '../project/project.ts';
import type { Database } from '../store/schema.ts';
import type { RunCache } from './run-cache.ts';
import type { StressJobs } from './stress-jobs.ts';

/** What a server holds while it runs. */
export interface Site {
  project: Project;
  db: Database;
  runs: RunCache;
  jobs: StressJobs;
}
