import { resolve } from 'node:path';
import { instructionsOf } from '../core/subject.ts';
import { readText } from '../project/files.ts';
import { type Project, withDefaults } from '../project/project.ts';
import type { Context } from '../runs/context.ts';
import { packsOnDisk } from '../runs/subjects.ts';
import type { Database } from '../store/schema.ts';

/** A project's store, and its folder, which holds the dismissals and the edits to the map. */
export interface Records extends Pick<Project, 'dir' | 'secrets'> {
  db: Database;
  /** The instructions of each of the agent's configurations, which may have been edited since the store saw them. */
  instructions?: string[];
  /** Reads the start of the file that describes the data behind the agent's tools. */
  data?: () => string;
}

/** In characters. */
const MOST_DATA = 8000;

/** With an agent, they hold the instructions that its audits are held against. */
export function recordsFor(project: Project, db: Database, agent?: string): Records {
  const instructions = agent === undefined ? [] : packsOnDisk(project, agent).map((pack) => instructionsOf({ pack }));
  const { name, records: file } = withDefaults(project);
  const data =
    file && name === agent ? () => readText(resolve(project.dir, file), file).slice(0, MOST_DATA) : undefined;
  return { db, dir: project.dir, secrets: project.secrets, instructions, data };
}

export async function recordsIn({ project, store }: Context, agent?: string): Promise<Records> {
  return recordsFor(project, await store(), agent);
}
