import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { AgentConfig, Config } from '../core/config.ts';
import { UsageError } from '../core/errors.ts';
import type { Pack } from '../core/pack.ts';
import { expand } from '../packs/files.ts';
import { repositoryOf, resolveRef } from '../packs/git.ts';
import { type Snapshot, withBuild, withSnapshot } from '../packs/git-snapshot.ts';
import { loadPack, skillFolders } from '../packs/load-pack.ts';
import { agentConfigOf, CONFIG_NAMES, type Project, readConfig } from './project.ts';

/** The project as a commit has it. */
export interface Revision extends Snapshot {
  commit: string;
  /** Null when the commit has none. */
  file: string | null;
  /** The commit's own, or with none the working tree's. */
  config: Config;
}

/** Lends the project at a ref. An error in its files says which ref it is about. */
export async function atRef<T>(project: Project, ref: string, use: (revision: Revision) => Promise<T>): Promise<T> {
  const repo = await repositoryOf(project.dir);
  const commit = await resolveRef(repo, ref);
  return withSnapshot(repo, commit, async (snapshot) => {
    const own = basename(project.file ?? 'duress.yaml');
    const names = CONFIG_NAMES.includes(own) ? CONFIG_NAMES : [own];
    await snapshot.extract(names);
    const file = names.map((name) => join(snapshot.dir, name)).find(existsSync) ?? null;
    try {
      return await use({ ...snapshot, commit, file, config: file ? readConfig(file, basename(file)) : project.config });
    } catch (error) {
      if (error instanceof UsageError) error.message = `At ${ref}: ${error.message.replaceAll(`${snapshot.dir}/`, '')}`;
      throw error;
    }
  });
}

/** The agent of a commit's config. A configuration that it does not have yet is the working tree's. */
export function agentAt(project: Project, { config }: Revision, configuration: string | undefined): AgentConfig {
  const configurations = { ...project.config.configurations, ...config.configurations };
  return agentConfigOf({ agent: config.agent, configurations }, { configuration });
}

/** The pack that a commit lists, from that commit's files. */
export async function packAt(project: Project, revision: Revision, configuration: string | undefined): Promise<Pack> {
  const { instructions = [], skills = [], build } = agentAt(project, revision, configuration);
  // A commit from before the config borrows today's list, and need not have all that is on it.
  const load = (dir: string): Pack =>
    loadPack(dir, {
      instructions: instructions.filter((pattern) => revision.file || expand(pattern, dir).length > 0),
      skills: skills.filter((pattern) => revision.file || skillFolders(pattern, dir).length > 0),
    });
  if (build) return withBuild(await repositoryOf(project.dir), revision.commit, build, load);
  await revision.extract([...instructions, ...skills.map((pattern) => pattern.replace(/\/?skill\.md$/i, ''))]);
  return load(revision.dir);
}

/** The pack of the working tree, built apart from it if it is generated. */
export async function workingPack({ dir }: Project, agent: AgentConfig): Promise<Pack> {
  if (!agent.build) return loadPack(dir, agent);
  return withBuild(await repositoryOf(dir), null, agent.build, (built) => loadPack(built, agent));
}
