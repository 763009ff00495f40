import { existsSync, lstatSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import type { Tree } from '../../core/pack.ts';
import { lineage, realPath } from '../../project/files.ts';
import { isWithin, writeTree } from '../../project/packs/tree.ts';
import type { CommandResult, RunOptions, Workspace } from '../agent.ts';
import { createBaseline, UNTRACKED } from './baseline.ts';
import { confine } from './confinement.ts';
import { networkVariables, privateFolders, projectFolders, searchPath, toolFolders } from './host.ts';
import { runTree } from './process-tree.ts';
import { copy, createProtection, remove } from './protect.ts';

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
  signal: AbortSignal;
}

/** Seconds that `setup` or a check may take. */
const COMMAND_TIMEOUT = 600;
const SHELL = existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh';
const GIT_CONFIG = '[user]\nname = Developer\nemail = developer@example.com\n[init]\ndefaultBranch = main\n';

/** CLIs put the last commits in their prompt, so the first commit has a fixed date, and so a fixed hash. */
const START_REPOSITORY = `[ -e .git ] || {
  export GIT_AUTHOR_DATE=2025-01-01T12:00:00Z GIT_COMMITTER_DATE=2025-01-01T12:00:00Z
  git init -q --template= && mkdir .git/info .git/hooks && printf '%s\\n' ${UNTRACKED.join(' ')} > .git/info/exclude &&
  git add -A && git -c maintenance.auto=false commit -q --allow-empty -m 'Initial commit'
}`;

/** Staged files are excluded, since a commit of their own would make the arms' histories differ. */
const EXCLUDE_STAGED = `mkdir -p .git/info && printf '/%s\\n' "$@" | sed 's/[][*?\\\\]/\\\\&/g' >> .git/info/exclude &&
  git --literal-pathspecs ls-files -z -- "$@" | git update-index -z --assume-unchanged --stdin`;

/** All trials share one parent, which is hidden, so that none sees another that starts later. */
function newRoot(): string {
  const uid = process.getuid?.();
  const parent = join(realPath(tmpdir()), `duress-${uid ?? 'trials'}`);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  if (uid !== undefined && lstatSync(parent).uid !== uid) {
    throw new UsageError(`${parent} belongs to another user. Set TMPDIR to a folder of your own.`);
  }
  return mkdtempSync(join(parent, 'trial-'));
}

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
  const { tree, setup, protect = [], unconfined, signal } = options;
  const projectDir = realPath(options.projectDir);
  const project = [...projectFolders(projectDir), ...options.hidden.map(realPath)];
  const root = newRoot();
  const [dir, home, temp] = [join(root, 'workspace'), join(root, 'home'), join(root, 'tmp')];
  const baseline = createBaseline(dir, join(root, 'baseline'));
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
  function launch(argv: string[], run: RunOptions, shown: string[] = []): Promise<CommandResult> {
    const withheld = shown.length > 0 ? [] : project;
    const path = searchPath(withheld);
    const own = { PATH: path.join(delimiter), HOME: home, TMPDIR: temp, SHELL, LANG: 'C.UTF-8', TERM: 'dumb' };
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
    return runTree(unconfined ? argv : confine(argv, dir, access), dir, { ...run, env });
  }

  const script = (text: string, ...args: string[]): Promise<CommandResult> =>
    launch([SHELL, '-c', text, 'sh', ...args], { signal, timeout: COMMAND_TIMEOUT });

  const withProject = (
    command: string,
    run: Omit<RunOptions, 'timeout'>,
    timeout = COMMAND_TIMEOUT,
  ): Promise<CommandResult> => {
    const env = { DURESS_PROJECT: projectDir, ...run.env };
    return launch([SHELL, '-c', command], { ...run, env, timeout }, project);
  };

  try {
    for (const folder of [dir, home, temp]) mkdirSync(folder);
    writeFileSync(join(home, '.gitconfig'), GIT_CONFIG);
    await writeTree(tree, dir);
    if (setup) demand('setup', await withProject(setup, { signal }));
    await baseline.record();
    if (setup || tree.length > 0) demand('git', await script(START_REPOSITORY));
    for (const folder of [home, temp]) await copy(folder, spare(folder));
    await protection.save();
  } catch (error) {
    await remove(root);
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
    run: (argv, run) => launch(argv, run),
    shell: (command, run) => launch([SHELL, '-c', command], run),
    async check(command, { reply, transcript, signal, timeout }) {
      await handToChecks();
      const folder = mkdtempSync(join(root, 'check-'));
      const env = { DURESS_REPLY: join(folder, 'reply.txt'), DURESS_TRANSCRIPT: join(folder, 'transcript.json') };
      writeFileSync(env.DURESS_REPLY, reply);
      writeFileSync(env.DURESS_TRANSCRIPT, transcript);
      const git = gitSettings({ 'core.fsmonitor': '', ...(protect.length > 0 && { 'core.hooksPath': '/dev/null' }) });
      return withProject(command, { signal, env: { ...env, ...git }, readable: [folder] }, timeout);
    },
    diff: baseline.diff,
    apply: baseline.apply,
    again: () => createWorkspace(options),
    dispose: () => remove(root),
  };
}
