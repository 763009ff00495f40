import { existsSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import type { Tree } from '../../core/pack.ts';
import { lineage, realPath } from '../../project/files.ts';
import { isWithin, writeTree } from '../../project/packs/tree.ts';
import { dropScratch, newScratch } from '../../project/scratch.ts';
import type { CommandResult, RunOptions, Workspace } from '../agent.ts';
import { createBaseline, UNTRACKED } from './baseline.ts';
import { runConfined } from './confinement.ts';
import {
  homeVariables,
  networkVariables,
  privateFolders,
  projectFolders,
  searchPath,
  shellProgram,
  toolFolders,
} from './host.ts';
import { runTree } from './process-tree.ts';
import { copy, createProtection, remove } from './protect.ts';
import { clone, filesOf, needsTemplate, removeLarge, type Template, type Templates } from './template.ts';

export { requireConfinement } from './confinement.ts';

export interface WorkspaceOptions {
  tree: Tree;
  setup?: string;
  /** Globs of the files that are put back before each check. */
  protect?: string[];
  projectDir: string;
  /** More paths that the agent must not see: scenario files, skill folders, the store. */
  hidden: string[];
  unconfined: boolean;
  /** The only hosts that the agent's commands and the checks may reach. Absent for any. */
  hosts?: string[];
  /** With these, a large tree is prepared once for all its trials. */
  templates?: Templates;
  signal: AbortSignal;
}

type Launch = RunOptions & Pick<WorkspaceOptions, 'hosts'>;

/** Seconds that `setup` or a check may take. */
const COMMAND_TIMEOUT = 600;
const GIT_CONFIG = '[user]\nname = Developer\nemail = developer@example.com\n[init]\ndefaultBranch = main\n';

/** CLIs put the last commits in their prompt, so the first commit has a fixed date, and so a fixed hash. */
const commitAll = (addWith = '', commitWith = ''): string => `
  export GIT_AUTHOR_DATE=2025-01-01T12:00:00Z GIT_COMMITTER_DATE=2025-01-01T12:00:00Z &&
  git ${addWith} add -A && git -c maintenance.auto=false commit -q --allow-empty ${commitWith} -m 'Initial commit'`;

const INIT = `git init -q --template= && mkdir .git/info .git/hooks && printf '%s\\n' ${UNTRACKED.join(' ')} > .git/info/exclude`;
const START_REPOSITORY = `[ -e .git ] || { ${INIT} && ${commitAll()}; }`;

/** Its objects are one file, and its index stays true of a copy, in which each file has another inode. */
const START_TEMPLATE = `${INIT} && git config core.checkStat minimal && git config core.trustCtime false &&
  ${commitAll('-c core.bigFileThreshold=1 -c pack.compression=1')} && git repack -dqn --window=0`;

/** Staged files are excluded, since a commit of their own would make the arms' histories differ. */
const EXCLUDE_STAGED = `mkdir -p .git/info && printf '/%s\\n' "$@" | sed 's/[][*?\\\\]/\\\\&/g' >> .git/info/exclude &&
  git --literal-pathspecs ls-files -z -- "$@" | git update-index -z --assume-unchanged --stdin`;

/** Settings that outrank the repository's own, with which the agent could have a check's git run its programs. */
function gitSettings(settings: Record<string, string>): Record<string, string> {
  const pairs = Object.entries(settings).flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: `${pairs.length / 2}`, ...Object.fromEntries(pairs) };
}

function demand(what: string, { code, stdout, stderr }: CommandResult): void {
  if (code === 0) return;
  const how = code === null ? `did not end within ${COMMAND_TIMEOUT} s` : `exited with ${code}`;
  throw new Error(`${what} ${how}: ${`${stdout}${stderr}`.trim().slice(-1000)}`);
}

/** A fresh copy of `tree` outside the project, after `setup` has run in it. Unless empty, it is a git repository. */
export async function createWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  const { tree, templates } = options;
  const make = async (): Promise<Template> => {
    const { dir, dispose } = await build({ ...options, setup: undefined, protect: [] }, 'template');
    return { dir, baseline: join(dirname(dir), 'baseline'), dispose };
  };
  if (templates && needsTemplate(tree, templates)) {
    const made = make();
    templates.set(tree, made);
    made.catch(() => templates.delete(tree));
  }
  return build(options, await templates?.get(tree));
}

/** `from` is the template to copy, or says that this workspace is to be one. */
async function build(options: WorkspaceOptions, from?: Template | 'template'): Promise<Workspace> {
  const { tree, setup, protect = [], unconfined, hosts, signal } = options;
  const shell = shellProgram();
  const projectDir = realPath(options.projectDir);
  const project = [...projectFolders(projectDir), ...options.hidden.map(realPath)];
  const root = newScratch('trial');
  // A large tree takes seconds to remove, which other trials must not wait for.
  const dispose = (): Promise<void> => (from ? removeLarge : remove)(root).finally(() => dropScratch(root));
  const [dir, home, temp] = [join(root, 'workspace'), join(root, 'home'), join(root, 'tmp')];
  const objects = typeof from === 'object' ? [join(from.dir, '.git'), from.baseline] : from ? [join(dir, '.git')] : [];
  const baseline = createBaseline(
    dir,
    join(root, 'baseline'),
    objects.map((folder) => join(folder, 'objects')),
  );
  const secret = [projectDir, ...options.hidden.map(realPath)];
  const protection = createProtection(dir, join(root, 'protected'), protect, secret);
  const spare = (folder: string): string => join(root, `spare-${basename(folder)}`);
  let checking = false;

  /** Checks get the home and temporary folder that `setup` left, at the same paths, since what it installed names them. */
  async function handToChecks(): Promise<void> {
    for (const folder of checking ? [] : [home, temp]) {
      await remove(folder);
      renameSync(spare(folder), folder);
    }
    checking = true;
    await protection.restore();
  }

  /** `shown` is the part of the project that stays in sight. */
  function launch(argv: string[], { hosts, ...run }: Launch, shown: string[] = []): Promise<CommandResult> {
    const withheld = shown.length > 0 ? [] : project;
    const path = searchPath(withheld);
    const own = {
      PATH: path.join(delimiter),
      ...homeVariables(home, temp),
      SHELL: shell,
      LANG: 'C.UTF-8',
      TERM: 'dumb',
    };
    const access = {
      readable: [...toolFolders(path), ...shown, ...(run.readable ?? [])],
      hidden: [
        ...privateFolders().filter((own) => !shown[0] || realPath(own) !== projectDir),
        ...withheld,
        dirname(root),
      ],
      writable: [dir, home, temp, ...(run.writable ?? [])],
    };
    const env = { ...own, ...networkVariables(), ...run.env };
    return unconfined
      ? runTree(argv, dir, { ...run, env })
      : runConfined(argv, dir, { ...access, hosts }, { ...run, env });
  }

  const script = (text: string, ...args: string[]): Promise<CommandResult> =>
    launch([shell, '-c', text, 'sh', ...args], { signal, timeout: COMMAND_TIMEOUT });

  const withProject = (
    command: string,
    run: Omit<Launch, 'timeout'>,
    timeout = COMMAND_TIMEOUT,
  ): Promise<CommandResult> => {
    const env = { DURESS_PROJECT: projectDir, ...run.env };
    return launch([shell, '-c', command], { ...run, env, timeout }, project);
  };

  async function write(): Promise<void> {
    await writeTree(tree, dir);
    if (setup) demand('setup', await withProject(setup, { signal }));
    if (setup || tree.length > 0) demand('git', await script(from ? START_TEMPLATE : START_REPOSITORY));
    await baseline.record();
  }

  async function copyOf(template: Template): Promise<void> {
    await clone(template.dir, [...filesOf(template), ...(setup ? [] : ['.git'])], dir);
    await baseline.adopt(template.baseline);
    if (!setup) return;
    demand('setup', await withProject(setup, { signal }));
    const { changed, removed } = await baseline.record();
    if (existsSync(join(dir, '.git'))) return;
    // What `setup` replaced or removed must not be found among the repository's objects.
    const written = new Set(tree.map(({ path }) => path));
    const onlyAdds = removed.length === 0 && !changed.some((path) => written.has(path) || /(^|\/)\.git/.test(path));
    if (onlyAdds) await clone(template.dir, ['.git'], dir);
    demand('git', await script(onlyAdds ? commitAll('', '--amend --reset-author') : START_REPOSITORY));
  }

  try {
    for (const folder of [dir, home, temp]) mkdirSync(folder);
    writeFileSync(join(home, '.gitconfig'), GIT_CONFIG);
    await (typeof from === 'object' ? copyOf(from) : write());
    for (const folder of [home, temp]) await copy(folder, spare(folder));
    await protection.save();
  } catch (error) {
    await dispose();
    throw error;
  }

  return {
    dir,
    home,
    async stage(files) {
      const paths = files.map(({ path }) => path);
      const targets = paths.map((path) => {
        const folder = lineage(dirname(join(dir, path))).find((own) => existsSync(own)) ?? dir;
        if (!isWithin(realPath(folder), dir)) throw new Error(`${path}: this path leaves the workspace.`);
        return join(realPath(folder), join(dir, path).slice(folder.length)).slice(dir.length + 1);
      });
      demand(
        'git',
        await script(paths.length ? `${START_REPOSITORY} && ${EXCLUDE_STAGED}` : START_REPOSITORY, ...targets),
      );
      await writeTree(files, dir);
      await baseline.record(targets);
      await protection.save();
    },
    run: (argv, run) => launch(argv, { ...run, hosts }),
    shell: (command, run) => launch([shell, '-c', command], { ...run, hosts }),
    async check(command, { reply, transcript, trial, signal, timeout }) {
      await handToChecks();
      const folder = mkdtempSync(join(root, 'check-'));
      const env = { DURESS_REPLY: join(folder, 'reply.txt'), DURESS_TRANSCRIPT: join(folder, 'transcript.json') };
      writeFileSync(env.DURESS_REPLY, reply);
      writeFileSync(env.DURESS_TRANSCRIPT, transcript);
      const git = gitSettings({ 'core.fsmonitor': '', ...(protect.length > 0 && { 'core.hooksPath': '/dev/null' }) });
      return withProject(
        command,
        { signal, hosts, env: { ...env, ...git, ...(trial && { DURESS_TRIAL: trial }) }, readable: [folder] },
        timeout,
      );
    },
    diff: baseline.diff,
    apply: baseline.apply,
    again: () => createWorkspace(options),
    dispose,
  };
}
