import { existsSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { isDynamicPattern } from 'tinyglobby';
import type { AgentConfig, Config } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import type { Pack } from '../../core/pack.ts';
import { expand, shown } from '../files.ts';
import { loadPack, pluginFolders, skillFolders } from '../packs/load-pack.ts';
import { isWithin } from '../packs/tree.ts';
import { agentConfigOf, CONFIG_NAMES, type Project, readConfig } from '../project.ts';
import { type Repository, repositoryOf, resolveRef } from './git.ts';
import { type Snapshot, withBuild, withSnapshot } from './snapshot.ts';

/** The project as a commit has it. */
export interface Revision extends Snapshot {
  repo: Repository;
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
      return await use({
        ...snapshot,
        repo,
        commit,
        file,
        config: file ? readConfig(file, basename(file)) : project.config,
      });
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

export interface Listed {
  pack: Pack;
  /** Entries of the list that named nothing, and were allowed to. */
  empty: string[];
}

function listed(
  dir: string,
  { instructions = [], skills = [], plugins = [], build }: AgentConfig,
  mayBeEmpty: (entry: string) => boolean,
): Listed {
  const empty = [
    ...instructions.filter((entry) => expand(entry, dir).length === 0),
    ...skills.filter((entry) => skillFolders(entry, dir).length === 0),
    ...plugins.filter((entry) => pluginFolders(entry, dir).length === 0),
  ].filter(mayBeEmpty);
  const found = (entries: string[]): string[] => entries.filter((entry) => !empty.includes(entry));
  return {
    pack: loadPack(dir, { instructions: found(instructions), skills: found(skills), plugins: found(plugins) }, !!build),
    empty,
  };
}

/** The pack that a commit lists, from that commit's files. */
export async function packAt(project: Project, revision: Revision, configuration: string | undefined): Promise<Listed> {
  const { instructions = [], skills = [], plugins = [], build } = agentAt(project, revision, configuration);
  // An absolute path would read the working tree.
  const within = (entry: string): string =>
    isAbsolute(entry) && isWithin(entry, revision.repo.root) ? shown(entry, project.dir) : entry;
  const lists = {
    instructions: instructions.map(within),
    skills: skills.map(within),
    plugins: plugins.map(within),
    build,
  };
  // A commit from before the config borrows today's list, and need not have all that is on it.
  const load = (dir: string): Listed => listed(dir, lists, (entry) => !revision.file || isDynamicPattern(entry));
  if (build) return withBuild(revision.repo, revision.commit, build, load);
  await revision.extract([
    ...lists.instructions,
    ...lists.plugins,
    ...lists.skills.map((entry) => entry.replace(/\/?skill\.md$/i, '')),
  ]);
  return load(revision.dir);
}

/**
 * The pack of the working tree, built apart from it if it is generated. `isChange` says that it is set against a ref,
 * and so may have left a glob with no match.
 */
export async function workingPack({ dir }: Project, agent: AgentConfig, isChange = false): Promise<Listed> {
  const load = (from: string): Listed => listed(from, agent, (entry) => isChange && isDynamicPattern(entry));
  return agent.build ? withBuild(await repositoryOf(dir), null, agent.build, load) : load(dir);
}
