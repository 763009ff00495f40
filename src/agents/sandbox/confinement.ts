import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, UsageError } from '../../core/errors.ts';
import { isFolder, lineage, realPath } from '../../project/files.ts';
import { isWithin } from '../../project/packs/tree.ts';
import type { CommandResult, RunOptions } from '../agent.ts';
import { openGate } from './gate.ts';
import { runTree } from './process-tree.ts';

/** What a process may touch. All else is read-only. The deepest path decides, and of two equal ones the later list. */
export interface Access {
  readable: string[];
  hidden: string[];
  writable: string[];
  /** The only hosts that it may reach. Absent for any. */
  hosts?: string[];
}

type Kind = 'readable' | 'hidden' | 'writable';

interface Rule {
  path: string;
  kind: Kind;
}

/** The rules that change anything, outermost first. */
function rulesOf(access: Access): Rule[] {
  const kinds = new Map<string, Kind>();
  for (const kind of ['readable', 'hidden', 'writable'] as const) {
    for (const path of access[kind].filter((own) => existsSync(own))) {
      kinds.set(realPath(path), kind);
      // A program is found under the name that PATH gives it, which may pass through a link in a hidden folder.
      if (kind === 'readable') kinds.set(resolve(path), kind);
    }
  }
  kinds.delete('/');
  const rules: Rule[] = [];
  for (const [path, kind] of [...kinds].sort(([a], [b]) => a.length - b.length)) {
    const around = rules.findLast((rule) => isWithin(path, rule.path))?.kind ?? 'readable';
    if (kind !== around) rules.push({ path, kind });
  }
  return rules;
}

function bubblewrap(rules: Rule[], cwd: string, offline: boolean): string[] {
  const mounts = rules.flatMap(({ path, kind }) => {
    if (kind !== 'hidden') return [kind === 'writable' ? '--bind' : '--ro-bind', path, path];
    return isFolder(path) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
  });
  // Many programs write to /tmp whatever TMPDIR says. Theirs is private, and goes when they end.
  const sealed = rules.filter(({ path, kind }) => kind === 'hidden' && path !== '/tmp' && isFolder(path));
  return [
    ...['bwrap', '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
    ...['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--cap-drop', 'ALL'],
    ...(offline ? ['--unshare-net'] : []),
    ...mounts,
    ...sealed.flatMap(({ path }) => ['--remount-ro', path]),
    ...['--chdir', cwd, '--'],
  ];
}

/** In a profile the last matching rule decides. Metadata stays readable, since resolving a path needs its parents'. */
function seatbelt(rules: Rule[], cwd: string): string[] {
  // Finding the working folder lists each one above it. Only the names in them show.
  const listable = [...new Set([...lineage(cwd), '/private/tmp'])].filter(
    (folder) => folder !== cwd && rules.findLast(({ path }) => isWithin(folder, path))?.kind === 'hidden',
  );
  const verbs = {
    hidden: 'deny file-read-data file-read-xattr file-write*',
    readable: 'allow file-read-data file-read-xattr',
    writable: 'allow file-read-data file-read-xattr file-write*',
  };
  const profile = [
    '(version 1)',
    '(allow default)',
    '(deny file-write*)',
    '(deny appleevent-send)',
    '(allow file-write* (regex #"^/dev/(null|zero|tty.*|ptmx|fd/.*|std(out|err)|dtracehelper)$"))',
    ...rules.map(({ path, kind }) => `(${verbs[kind]} (subpath ${JSON.stringify(path)}))`),
    ...listable.map((folder) => `(allow file-read-data (literal ${JSON.stringify(folder)}))`),
  ];
  return ['/usr/bin/sandbox-exec', '-p', profile.join('\n')];
}

/** The command that runs `argv` confined. */
export function confine(argv: string[], cwd: string, access: Access, platform = process.platform): string[] {
  const rules = rulesOf(access);
  if (platform !== 'darwin') return [...bubblewrap(rules, cwd, access.hosts !== undefined), ...argv];
  if (access.hosts) throw new Error('The network can be limited only on Linux.');
  return [...seatbelt(rules, cwd), ...argv];
}

/** Runs a program confined, with a gate to the hosts that it may reach. */
export async function runConfined(
  argv: string[],
  cwd: string,
  access: Access,
  run: RunOptions,
): Promise<CommandResult> {
  if (!access.hosts?.length) return runTree(confine(argv, cwd, access), cwd, run);
  const gate = await openGate(access.hosts);
  try {
    const gated = confine([...gate.argv, ...argv], cwd, { ...access, readable: [...access.readable, gate.folder] });
    return await runTree(gated, cwd, { ...run, env: { ...run.env, ...gate.env } });
  } finally {
    gate.close();
  }
}

async function obstacle(): Promise<string | null> {
  if (!['linux', 'darwin'].includes(process.platform))
    return 'this system has no sandbox that Duress can use. Use WSL 2';
  const argv = confine(['/bin/sh', '-c', ':'], '/', { readable: [], hidden: [], writable: [] });
  const options = { env: { PATH: process.env.PATH ?? '' }, signal: new AbortController().signal, timeout: 60 };
  try {
    const { code, stderr } = await runTree(argv, '/', options);
    if (code === 0) return null;
    const fix =
      process.platform === 'darwin'
        ? 'Run Duress outside any other sandbox'
        : 'Allow user namespaces (on Ubuntu: `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`)';
    return `the sandbox does not start (${stderr.trim()}). ${fix}`;
  } catch (error) {
    if (process.platform === 'darwin') return `${messageOf(error)}. Restore it`;
    return 'bubblewrap is not installed. Install it (`sudo apt install bubblewrap`, `sudo dnf install bubblewrap`)';
  }
}

/** Refuses a machine on which commands cannot be confined. */
export async function requireConfinement(): Promise<void> {
  const problem = await obstacle();
  if (problem) {
    throw new UsageError(
      `Cannot confine the agent's commands: ${problem}, or pass --unconfined to let them run with all your rights.`,
    );
  }
}
