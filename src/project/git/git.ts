import { realpathSync } from 'node:fs';
import { devNull } from 'node:os';
import { UsageError } from '../../core/errors.ts';
import { shown } from '../files.ts';

/** A git hook sets these for its own repository, and they would send our writes to its index. */
export const OUTSIDE_HOOK = { GIT_INDEX_FILE: undefined, GIT_DIR: undefined, GIT_WORK_TREE: undefined };

export async function git(
  cwd: string,
  args: string[],
  options: { index?: string; input?: string } = {},
): Promise<string> {
  const quiet = [`core.hooksPath=${devNull}`, 'core.splitIndex=false', 'core.sparseCheckout=false', 'core.fsmonitor='];
  // It is a hundred modules, which a command that reads no ref does not load.
  const { execa } = await import('execa');
  const result = await execa('git', [...quiet.flatMap((setting) => ['-c', setting]), ...args], {
    cwd,
    env: { ...OUTSIDE_HOOK, GIT_INDEX_FILE: options.index, GIT_OPTIONAL_LOCKS: '0' },
    input: options.input ?? '',
    maxBuffer: 1e9,
    reject: false,
  });
  if (!result.failed) return result.stdout;
  if (result.code === 'ENOENT') throw new UsageError('git is not on PATH. Install it to compare refs.');
  throw new UsageError(`git ${args[0]}: ${result.stderr.trim() || result.shortMessage}`);
}

export interface Repository {
  root: string;
  /** Where the project is within it. */
  project: string;
}

export async function repositoryOf(projectDir: string): Promise<Repository> {
  const root = await git(projectDir, ['rev-parse', '--show-toplevel']).catch((error: Error) => {
    if (!/not a git repository/i.test(error.message)) throw error;
    throw new UsageError(
      `${projectDir} is not in a git repository, so it has no refs. Run \`git init\` and commit the instructions.`,
    );
  });
  return { root, project: shown(realpathSync(projectDir), root) };
}

/** The commit that a ref names. */
export async function resolveRef({ root }: Repository, ref: string): Promise<string> {
  const find = (name: string): Promise<string | undefined> =>
    git(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]).catch(() => undefined);
  const commit = await find(ref);
  if (commit) return commit;
  const missing = `The ref "${ref}" is not in this repository.`;
  if (await find(`origin/${ref}`)) throw new UsageError(`${missing} Did you mean "origin/${ref}"?`);
  if ((await git(root, ['rev-parse', '--is-shallow-repository'])) === 'true') {
    throw new UsageError(
      `${missing} This is a shallow clone: run \`git fetch --unshallow\` and fetch the branch, or set \`fetch-depth: 0\` on actions/checkout.`,
    );
  }
  if (!(await find('HEAD'))) throw new UsageError(`${missing} It has no commits yet: commit the instructions first.`);
  throw new UsageError(`${missing} Check the name with \`git branch --all\`, or run \`git fetch\`.`);
}
