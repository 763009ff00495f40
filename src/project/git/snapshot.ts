import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { dirname, isAbsolute, join, posix, relative, resolve } from 'node:path';
import { execa, execaSync } from 'execa';
import picomatch from 'picomatch';
import { UsageError } from '../../core/errors.ts';
import { shown } from '../files.ts';
import { isWithin } from '../packs/tree.ts';
import { dropScratch, newScratch } from '../scratch.ts';
import { git, OUTSIDE_HOOK, type Repository } from './git.ts';

/** A commit's files in a temporary folder. Only those that are asked for are written, so size does not matter. */
export interface Snapshot {
  /** The project's folder within the copy. */
  dir: string;
  /** Writes what these paths, folders or globs name, and what their links point to. */
  extract(patterns: string[]): Promise<void>;
}

const LINK = '120000';
const SUBMODULE = '160000';
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Lends a temporary folder, and removes it afterwards, even when a signal ends the process. */
async function withScratch<T>(
  use: (folder: string, ended: AbortSignal) => Promise<T>,
  release?: (folder: string) => void,
): Promise<T> {
  const folder = newScratch('ref');
  const ended = new AbortController();
  const clean = (): void => {
    for (const signal of SIGNALS) process.off(signal, interrupted);
    process.off('exit', clean);
    release?.(folder);
    dropScratch(folder);
  };
  const interrupted = (signal: NodeJS.Signals): void => {
    ended.abort();
    clean();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.on(signal, interrupted);
  process.on('exit', clean);
  try {
    const result = await use(folder, ended.signal);
    // What was read from a folder that vanished half way cannot be trusted.
    ended.signal.throwIfAborted();
    return result;
  } finally {
    clean();
  }
}

/** Reads a commit through an index of its own, so the user's checkout and index are never touched. */
export function withSnapshot<T>(repo: Repository, commit: string, use: (snapshot: Snapshot) => Promise<T>): Promise<T> {
  return withScratch(async (scratch) => {
    const index = join(scratch, '.git', 'index');
    const copy = join(scratch, posix.basename(repo.root));
    const dir = join(copy, repo.project);
    mkdirSync(dir, { recursive: true });
    // As a repository with this index, the copy has no file that git ignores: what was committed counts.
    const format = await git(repo.root, ['rev-parse', '--show-object-format']);
    await git(scratch, ['init', '--quiet', '--template=', `--object-format=${format}`]);
    await git(scratch, ['config', 'core.worktree', copy]);
    await git(repo.root, ['read-tree', commit], { index });
    let waiting = (await git(repo.root, ['ls-files', '--stage', '-z'], { index }))
      .split('\0')
      .filter(Boolean)
      .map((line) => ({
        mode: line.slice(0, 6),
        id: line.split(' ')[1] ?? '',
        path: line.slice(line.indexOf('\t') + 1),
      }));

    const write = async (paths: string[]): Promise<void> => {
      const wanted = namedBy(paths);
      const taken = new Set(waiting.filter(({ mode, path }) => wanted(path, mode === LINK || mode === SUBMODULE)));
      if (taken.size === 0) return;
      waiting = waiting.filter((entry) => !taken.has(entry));
      const input = [...taken].map(({ path }) => `${path}\0`).join('');
      await git(repo.root, ['checkout-index', '--force', '-z', '--stdin', `--prefix=${copy}/`], { index, input });
      for (const { mode, id, path } of taken) {
        if (mode === SUBMODULE) await writeSubmodule(join(repo.root, path), id, join(copy, path), `${index}-module`);
      }
      const links = [...taken].filter(({ mode }) => mode === LINK);
      await write(links.flatMap(({ path }) => repoint(path, repo.root, copy)));
    };
    const fromRoot = (path: string): string =>
      isAbsolute(path) ? shown(path, repo.root) : posix.join(repo.project, path);
    return use({ dir, extract: (patterns) => write(patterns.map(fromRoot)) });
  });
}

/**
 * Keeps a link in the copy true, and gives its target if the commit should have it. As written, an absolute link would
 * read the working tree, and a relative one that leaves the repository would lead nowhere.
 */
function repoint(path: string, root: string, copy: string): string[] {
  const link = join(copy, path);
  const target = resolve(root, dirname(path), readlinkSync(link));
  const inside = isWithin(target, root);
  rmSync(link);
  symlinkSync(inside ? relative(dirname(join(root, path)), target) || '.' : target, link);
  return inside ? [shown(target, root)] : [];
}

/** Whether a path is named by one of the patterns, or lies within one. A link or a submodule may also lead to one. */
function namedBy(patterns: string[]): (path: string, leadsOn: boolean) => boolean {
  const tests = patterns.map((written) => {
    const pattern = written.replace(/\/$/, '');
    const { base, isGlob } = picomatch.scan(pattern);
    const glob = isGlob && picomatch([pattern, `${pattern}/**`], { dot: true });
    return (path: string, leadsOn: boolean): boolean =>
      pattern === '.' ||
      `${path}/`.startsWith(`${pattern}/`) ||
      (glob !== false && path.startsWith(base) && (leadsOn || glob(path))) ||
      (leadsOn && pattern.startsWith(`${path}/`));
  });
  return (path, leadsOn) => tests.some((test) => test(path, leadsOn));
}

async function writeSubmodule(checkout: string, commit: string, into: string, index: string): Promise<void> {
  try {
    await git(checkout, ['read-tree', commit], { index });
  } catch {
    throw new UsageError(
      `${checkout}: this submodule lacks commit ${commit.slice(0, 7)}. Run \`git submodule update --init\`, and \`git fetch\` in it.`,
    );
  }
  await git(checkout, ['checkout-index', '--all', '--force', `--prefix=${into}/`], { index });
}

/**
 * Runs the build command in a detached worktree, and lends the project's folder there.
 * With no commit, the worktree holds the working tree's files, less those that git ignores.
 */
export function withBuild<T>(
  repo: Repository,
  commit: string | null,
  command: string,
  use: (dir: string) => T,
): Promise<T> {
  const treeIn = (scratch: string): string => join(scratch, posix.basename(repo.root));
  const remove = (scratch: string): void => {
    const args = ['worktree', 'remove', '--force', '--force', treeIn(scratch)];
    execaSync('git', args, { cwd: repo.root, env: OUTSIDE_HOOK, reject: false });
  };
  return withScratch(async (scratch, cancelSignal) => {
    const tree = treeIn(scratch);
    await git(repo.root, [
      'worktree',
      'add',
      '--detach',
      ...(commit ? [tree, commit] : ['--no-checkout', tree, 'HEAD']),
    ]);
    if (!commit) {
      const paths = await git(repo.root, ['ls-files', '--cached', '--others', '--exclude-standard', '-z']);
      for (const path of paths.split('\0').filter((own) => own && existsSync(join(repo.root, own)))) {
        await cp(join(repo.root, path), join(tree, path), { recursive: true, verbatimSymlinks: true });
      }
    }
    const cwd = join(tree, repo.project);
    const built = await execa(command, {
      shell: true,
      cancelSignal,
      cwd,
      env: OUTSIDE_HOOK,
      stdin: 'ignore',
      all: true,
      reject: false,
    });
    if (built.failed) {
      throw new UsageError(
        `agent.build: \`${command}\` failed. It runs in a fresh worktree, so it must install what it needs.\n${built.all?.slice(-2000) ?? ''}`,
      );
    }
    return use(cwd);
  }, remove);
}
