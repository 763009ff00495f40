import { readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { UsageError } from '../../core/errors.ts';
import { textEntry } from '../../core/pack.ts';
import { writeTree } from '../../project/packs/tree.ts';

/** Installed packages and caches, which would drown the agent's own changes. */
export const UNTRACKED = ['node_modules', '__pycache__', '.venv', '.pytest_cache', '.mypy_cache', '.ruff_cache'];
const MAX_PATCH_BYTES = 5_000_000;

const REPOSITORY = [
  textEntry('HEAD', 'ref: refs/heads/main\n'),
  textEntry('config', '[core]\nquotePath = false\nlooseCompression = 0\n'),
  // These outrank any .gitattributes in the workspace.
  textEntry('info/attributes', '* -text -ident !eol !filter !diff !working-tree-encoding\n'),
  textEntry('objects/.keep', ''),
  textEntry('refs/.keep', ''),
];

/** Git's own walk would obey the agent's .gitignore, and enter the repositories that it made. */
function filesIn(dir: string, prefix = ''): string[] {
  return readdirSync(join(dir, prefix), { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === '.git') return [];
    if (entry.isDirectory()) return UNTRACKED.includes(entry.name) ? [] : filesIn(dir, `${prefix}${entry.name}/`);
    return entry.isFile() || entry.isSymbolicLink() ? prefix + entry.name : [];
  });
}

export interface Baseline {
  /** Takes these files as they are now, or else all files, into the starting state. */
  record(paths?: string[]): Promise<void>;
  diff(): Promise<string>;
  apply(diff: string): Promise<void>;
}

/** The starting state of `dir`, kept in `store`, where the agent cannot reach. An empty folder costs no process. */
export function createBaseline(dir: string, store: string): Baseline {
  let created: Promise<void> | undefined;
  let recorded = false;

  async function git(index: 'start' | 'now', args: string[], input = ''): Promise<string> {
    created ??= writeTree(REPOSITORY, store);
    await created;
    const env = {
      PATH: process.env.PATH,
      GIT_DIR: store,
      GIT_WORK_TREE: dir,
      GIT_INDEX_FILE: join(store, index),
      GIT_CONFIG_NOSYSTEM: '1',
    };
    // The folder is named with -C, so that a relative entry of PATH cannot find a `git` that the agent wrote.
    const options = { env, extendEnv: false, cwd: store, input, maxBuffer: MAX_PATCH_BYTES, stripFinalNewline: false };
    const result = await execa('git', ['-C', dir, ...args], { ...options, reject: false });
    if (result.code === 'ENOENT') throw new UsageError('A workspace needs git. Install it.');
    if (result.isMaxBuffer) throw new RangeError('The agent changed too many files to record.');
    if (result.failed) throw new Error(result.stderr?.trim() || result.shortMessage);
    return result.stdout;
  }

  const add = (index: 'start' | 'now', paths: string[]): Promise<string> =>
    git(index, ['update-index', '--add', '--replace', '-z', '--stdin'], paths.map((path) => `${path}\0`).join(''));

  return {
    async record(paths = filesIn(dir)) {
      const tracked = paths.filter((path) => !path.split('/').some((part) => UNTRACKED.includes(part)));
      if (tracked.length === 0) return;
      await add('start', tracked);
      recorded = true;
    },
    async diff() {
      const files = filesIn(dir);
      if (!recorded && files.length === 0) return '';
      await rm(join(store, 'now'), { force: true });
      await add('now', files);
      const compare = ['diff-index', '--cached', (await git('start', ['write-tree'])).trim()];
      // A patch that is too large falls back to naming the large files, and then to naming them all.
      // It stays a patch, since checks read from its headers which files were made.
      const orElse = (args: string[]) => (error: unknown) =>
        error instanceof RangeError ? git('now', args) : Promise.reject(error);
      const naming = (size: string): string[] => ['-c', `core.bigFileThreshold=${size}`, ...compare, '--patch'];
      return git('now', [...compare, '--binary'])
        .catch(orElse(naming('100k')))
        .catch(orElse(naming('1')));
    },
    async apply(diff) {
      if (diff.trim()) await git('now', ['apply', '--whitespace=nowarn'], diff);
    },
  };
}
