import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir, tmpdir, userInfo } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { lineage, realPath } from '../../project/files.ts';
import { isWithin } from '../../project/packs/tree.ts';

const CERTIFICATES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'SSL_CERT_DIR'];
const PROXIES = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]);

/** Those of the named variables that are set. */
export function variables(names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
}

export const networkVariables = (): Record<string, string> => variables([...PROXIES, ...CERTIFICATES]);

/** The POSIX shell that runs a workspace's commands. On Windows it is Git's, since the `bash` on PATH is WSL's. */
export function shellProgram(platform = process.platform): string {
  if (platform !== 'win32') return existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh';
  const bash = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => existsSync(join(folder, 'git.exe')))
    .flatMap((folder) => ['..', '../..'].map((up) => join(folder, up, 'bin/bash.exe')))
    .find((file) => existsSync(file));
  if (bash) return bash;
  throw new UsageError("A workspace's commands need the bash of Git for Windows. Install it, with git on PATH.");
}

/** The variables that give a program its own home and temporary folder, and those without which Windows starts none. */
export function homeVariables(home: string, temp: string, platform = process.platform): Record<string, string> {
  const own = { HOME: home, TMPDIR: temp };
  if (platform !== 'win32') return own;
  const system = variables(['SYSTEMROOT', 'SYSTEMDRIVE', 'WINDIR', 'COMSPEC', 'PATHEXT', 'PROGRAMFILES']);
  return { ...system, ...own, USERPROFILE: home, APPDATA: home, LOCALAPPDATA: home, TEMP: temp, TMP: temp };
}

function homes(): string[] {
  try {
    return [homedir(), userInfo().homedir];
  } catch {
    // A container's user may have no account.
    return [homedir()];
  }
}

/** Where people and other programs keep things. /run holds sockets, such as Docker's, that lead out of a sandbox. */
export function privateFolders(): string[] {
  return [...homes(), tmpdir(), '/tmp', '/var/tmp', ...(process.platform === 'linux' ? ['/run'] : [])];
}

/** The project, and every repository that holds it or its history: a worktree's is in the main checkout. */
export function projectFolders(projectDir: string): string[] {
  const repositories = lineage(projectDir).flatMap((folder) => {
    const git = join(folder, '.git');
    if (!existsSync(git)) return [];
    const target = statSync(git).isFile() && /^gitdir: (.+)/.exec(readFileSync(git, 'utf8'))?.[1];
    return [folder, target ? resolve(folder, target).replace(/(\/\.git)?\/worktrees\/[^/]+$|\/\.git\/.*/, '') : git];
  });
  return [projectDir, ...repositories].map(realPath).filter((folder) => folder !== '/');
}

/** PATH without what lies in `hidden`, and with the Node that runs Duress as a last resort. */
export function searchPath(hidden: string[]): string[] {
  // A home folder can be a repository too, and the programs in it are still wanted.
  const shared = privateFolders().map(realPath);
  const own = hidden.filter((folder) => !shared.includes(folder));
  const entries = (process.env.PATH ?? '/usr/bin:/bin')
    .split(delimiter)
    .filter((entry) => isAbsolute(entry) && !own.some((folder) => isWithin(realPath(entry), folder)));
  return [...new Set([...entries, dirname(process.execPath)])];
}

/** What the programs on a search path need in order to run, wherever they are installed. */
export function toolFolders(path: string[]): string[] {
  return [
    ...path.flatMap((entry) => (basename(entry) === 'bin' ? [entry, join(dirname(entry), 'lib')] : entry)),
    process.execPath,
    '/etc/resolv.conf',
    ...Object.values(variables(CERTIFICATES)),
    ...(process.env.DURESS_READABLE?.split(delimiter).filter(Boolean) ?? []),
  ];
}
