import { instructionsOf } from '../core/subject.ts';
import { recordsToJudgeBy } from '../project/agent-records.ts';
import { type Project, withDefaults } from '../project/project.ts';
import type { Context } from '../runs/context.ts';
import { packsOnDisk } from '../runs/subjects.ts';
import type { Database } from '../store/schema.ts';

/** A project's store, and its folder, which holds the dismissals and the edits to the map. */
export interface Records extends Pick<Project, 'dir' | 'secrets' | 'configuration'> {
  db: Database;
  /** The instructions of each of the agent's configurations, which may have been edited since the store saw them. */
  instructions?: string[];
  /** Reads the start of the file that describes the data behind the agent's tools. */
  data?: () => string | undefined;
}

/** With an agent, they hold the instructions that its audits are held against. */
export function recordsFor(project: Project, db: Database, agent?: string): Records {
  const instructions = agent === undefined ? [] : packsOnDisk(project, agent).map((pack) => instructionsOf({ pack }));
  const configured = withDefaults(project);
  const data = () => (configured.name === agent ? recordsToJudgeBy(project.dir, configured) : undefined);
  const { dir, secrets, configuration } = project;
  return { db, dir, secrets, configuration, instructions, data };
}

export async function recordsIn({ project, store }: Context, agent?: string): Promise<Records> {
  return recordsFor(project, await store(), agent);
}
