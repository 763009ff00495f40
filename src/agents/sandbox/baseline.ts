import { existsSync, lstatSync, readdirSync, writeFileSync } from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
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

/** What differs from the starting state, as far as can be told without reading a file. */
interface Touched {
  changed: string[];
  removed: string[];
}

export interface Baseline {
  /** Takes these files as they are now, or else all files, into the starting state. It gives what that changed. */
  record(paths?: string[]): Promise<Touched>;
  /** Starts from the state in another store, of whose folder this is a fresh copy. */
  adopt(store: string): Promise<void>;
  diff(): Promise<string>;
  apply(diff: string): Promise<void>;
}

/**
 * The starting state of `dir`, kept in `store`, where the agent cannot reach. A folder in which nothing changes costs no
 * process. `objects` is a repository's folder of that name, whose objects are not written again.
 */
export function createBaseline(dir: string, store: string, objects: string[] = []): Baseline {
  let created: Promise<void> | undefined;
  /** By path. No write leaves both a file's inode and its ctime as they were. */
  const stamps = new Map<string, string>();

  function create(): Promise<void> {
    created ??= writeTree([...REPOSITORY, textEntry('objects/info/alternates', objects.join('\n'))], store);
    return created;
  }

  function stampOf(path: string, before = Number.POSITIVE_INFINITY): string {
    const { ino, ctimeMs, size } = lstatSync(`${dir}/${path}`);
    return ctimeMs < before ? `${ino} ${ctimeMs} ${size}` : 'too recent';
  }

  /** A file that was written in this tick of the file system's clock could change again unseen. */
  async function stamp(paths: string[]): Promise<void> {
    await create();
    writeFileSync(join(store, 'clock'), 'now');
    const now = lstatSync(join(store, 'clock')).ctimeMs;
    for (const path of paths) stamps.set(path, stampOf(path, now));
  }

  function touched(): Touched {
    const files = filesIn(dir);
    const present = new Set(files);
    return {
      changed: files.filter((path) => !stamps.has(path) || stamps.get(path) !== stampOf(path)),
      removed: [...stamps.keys()].filter((path) => !present.has(path)),
    };
  }

  async function git(index: 'start' | 'now', args: string[], input = ''): Promise<string> {
    await create();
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

  async function update(index: 'start' | 'now', { changed, removed }: Touched): Promise<void> {
    const each = async (paths: string[], ...flags: string[]): Promise<unknown> =>
      paths.length > 0 && git(index, ['update-index', ...flags, '-z', '--stdin'], `${paths.join('\0')}\0`);
    await each(removed, '--force-remove');
    await each(changed, '--add', '--replace');
  }

  return {
    async record(paths) {
      const isTracked = (path: string): boolean => !path.split('/').some((part) => UNTRACKED.includes(part));
      const { changed, removed } = paths ? { changed: paths.filter(isTracked), removed: [] } : touched();
      const known = [...changed.filter((path) => stamps.has(path)), ...removed];
      // What git remembers of a file is coarser than a stamp, so it is made to forget.
      await update('start', { changed, removed: known });
      for (const path of removed) stamps.delete(path);
      if (changed.length > 0) await stamp(changed);
      return { changed, removed };
    },
    async adopt(other) {
      await stamp(filesIn(dir));
      if (existsSync(join(other, 'start'))) await copyFile(join(other, 'start'), join(store, 'start'));
    },
    async diff() {
      const now = touched();
      if (now.changed.length + now.removed.length === 0) return '';
      const start = (await git('start', ['write-tree'])).trim();
      await rm(join(store, 'now'), { force: true });
      if (stamps.size > 0) await git('now', ['read-tree', start]);
      await update('now', now);
      const compare = ['diff-index', '--cached', start];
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
