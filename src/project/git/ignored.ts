import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { lineage } from '../files.ts';
import { dropScratch, newScratch } from '../scratch.ts';
import { OUTSIDE_HOOK } from './git.ts';

const LIST = ['ls-files', '--others', '--ignored', '--exclude-standard', '-z'];
const SECRETS = ['.env', '.env.local'];

/** For a folder that is generated, where git ignores everything and so tells nothing. */
export const isSecretFile = (path: string): boolean => SECRETS.includes(basename(path));

/** Null when git fails, or is not installed. */
function git(cwd: string, args: string[]): string | null {
  const options = { cwd, env: { ...process.env, ...OUTSIDE_HOOK }, maxBuffer: 1e9 };
  const { status, stdout } = spawnSync('git', ['-c', 'core.fsmonitor=', ...args], options);
  return status === 0 ? stdout.toString() : null;
}

/** Asks git as if `top` were a repository with nothing committed, so that only the .gitignore files count. */
function byRules(folder: string, top: string, args: string[]): string | null {
  const empty = newScratch('ignore');
  try {
    git(empty, ['init', '--quiet', '--bare', '--template=']);
    return git(folder, [`--git-dir=${empty}`, `--work-tree=${top}`, ...args]);
  } finally {
    dropScratch(empty);
  }
}

/**
 * The files in a folder that git ignores, absolute. A folder that is ignored whole was still asked for, so it is held
 * only to its own .gitignore, and loses its `.env`.
 */
export function ignoredIn(folder: string): string[] {
  const has = (name: string) => (own: string) => existsSync(join(own, name));
  const top = lineage(folder).findLast(has('.gitignore'));
  const tracked = lineage(folder).some(has('.git')) ? git(folder, LIST) : null;
  const ask = (args: string[]): string | null =>
    tracked !== null ? git(folder, args) : top ? byRules(folder, top, args) : null;
  const listing = tracked ?? ask(LIST);
  const isWhole = !!listing && ask(['check-ignore', '--quiet', '--no-index', folder]) !== null;
  const own = isWhole ? byRules(folder, folder, [...LIST, ...SECRETS.map((name) => `--exclude=${name}`)]) : listing;
  return (own ?? '').split('\0').flatMap((path) => (path ? resolve(folder, path) : []));
}
