import { isAbsolute, posix } from 'node:path';
import type { Step } from '../../core/transcript.ts';

/** The command, run in a folder of the workspace. */
export function startingIn(cwd: string | undefined, argv: string[]): string[] {
  return cwd ? ['/bin/sh', '-c', 'cd "$0" && exec "$@"', cwd, ...argv] : argv;
}

/** Each trial has a folder of its own, which a scenario cannot know and so could never match. */
export function withRelativePath(step: Step, dir: string, cwd = dir): Step {
  if (step.type !== 'call' || typeof step.args.file_path !== 'string') return step;
  const { file_path: written } = step.args;
  const path = isAbsolute(written) ? posix.normalize(written) : posix.join(cwd, written);
  return path.startsWith(`${dir}/`) ? { ...step, args: { ...step.args, file_path: path.slice(dir.length + 1) } } : step;
}
