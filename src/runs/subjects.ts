import { UsageError } from '../core/errors.ts';
import type { Pack } from '../core/pack.ts';
import { redact } from '../core/redact.ts';
import { instructionsOf, type Subject, subjectOf } from '../core/subject.ts';
import { suggest } from '../core/suggest.ts';
import { loadPack } from '../project/packs/load-pack.ts';
import { agentConfigOf, type Project, type ProjectOptions, withDefaults } from '../project/project.ts';
import type { Database } from '../store/schema.ts';
import { knownAgents, latestSubject, recordVersion } from '../store/versions.ts';
import { currentArm } from './arms.ts';

export interface SubjectOptions extends ProjectOptions {
  /** Which agent, where the store holds several. Default: the config's. */
  name?: string;
}

/** The name of the agent that is meant. A project that does not name one means the only one in its store. */
export async function agentNamed(project: Project, db: Database, name?: string): Promise<string> {
  const own = withDefaults(project).name;
  const known = await knownAgents(db);
  if (name === undefined) {
    if (project.config.agent || known.length === 0 || known.includes(own)) return own;
    if (known.length === 1) return known[0] as string;
    throw new UsageError(`The store holds several agents. Pick one with --name: ${known.join(', ')}.`);
  }
  if (name === own || known.includes(name)) return name;
  throw new UsageError(`--name: there is no agent "${name}". ${suggest(name, [...new Set([own, ...known])])}`);
}

/** The agent as the config has it, if the config is about this agent. It need not be one that can run. */
export async function configuredSubject(project: Project, agent: string): Promise<Subject | undefined> {
  if (agent !== withDefaults(project).name) return undefined;
  return redact(subjectOf(await currentArm(project)), { secrets: project.secrets });
}

/** The agent's instructions as they are on disk: its own, then those of each of its configurations. */
export function packsOnDisk(project: Project, agent: string): Pack[] {
  return [undefined, ...Object.keys(project.config.configurations ?? {})]
    .map((configuration) => agentConfigOf(project.config, { configuration }))
    .filter((config) => withDefaults(project, config).name === agent)
    .map((config) => redact(loadPack(project.dir, config), { secrets: project.secrets }))
    .filter((pack) => instructionsOf({ pack }));
}

/** The agent's version now: the config's, or else the newest that its conversations had. */
export async function subjectFor(project: Project, db: Database, name?: string): Promise<Subject> {
  const agent = await agentNamed(project, db, name);
  const configured = await configuredSubject(project, agent);
  if (configured && instructionsOf(configured)) {
    await recordVersion(db, configured);
    return configured;
  }
  const imported = await latestSubject(db, agent);
  if (imported && instructionsOf(imported)) return imported;
  throw new UsageError(
    `The instructions of "${agent}" are not known. Name their files under agent.instructions in duress.yaml ` +
      '(`duress init` finds them), or import conversations that hold the system prompt.',
  );
}
