import { readDefinitions } from '../agents/tools/definitions.ts';
import { moduleOf } from '../agents/tools/tool.ts';
import { instructionsOf } from '../core/subject.ts';
import { recordsToJudgeBy } from '../project/agent-records.ts';
import { agentConfigOf, type Project, withDefaults } from '../project/project.ts';
import type { Context } from '../runs/context.ts';
import { packsOnDisk } from '../runs/subjects.ts';
import type { Database } from '../store/schema.ts';

/** A project's store, and its folder, which holds the dismissals and the edits to the map. */
export interface Records extends Pick<Project, 'dir' | 'secrets' | 'configuration'> {
  db: Database;
  /** The instructions of each of the agent's configurations, which may have been edited since the store saw them. */
  instructions?: string[];
  /** The tools that the files of any of its configurations define. */
  tools?: string[];
  /** Reads the start of the file that describes the data behind the agent's tools. */
  data?: () => string | undefined;
}

/** The version that was seen last may be that of a configuration which lacks some of these. */
function toolsOnDisk(project: Project, agent: string): string[] {
  const names = Object.keys(project.config.configurations ?? {});
  return (names.length > 0 ? [undefined, ...names] : [])
    .map((configuration) => withDefaults(project, agentConfigOf(project.config, { configuration })))
    .flatMap((spec) =>
      spec.name === agent && spec.tools && !moduleOf(spec) ? readDefinitions(spec.tools, project.dir) : [],
    )
    .map(({ name }) => name);
}

/** With an agent, they hold the instructions that its audits are held against. */
export function recordsFor(project: Project, db: Database, agent?: string): Records {
  const instructions = agent === undefined ? [] : packsOnDisk(project, agent).map((pack) => instructionsOf({ pack }));
  const tools = agent === undefined ? [] : toolsOnDisk(project, agent);
  const configured = withDefaults(project);
  const data = () => (configured.name === agent ? recordsToJudgeBy(project.dir, configured) : undefined);
  const { dir, secrets, configuration } = project;
  return { db, dir, secrets, configuration, instructions, tools, data };
}

export async function recordsIn({ project, store }: Context, agent?: string): Promise<Records> {
  return recordsFor(project, await store(), agent);
}
