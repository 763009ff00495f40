import type { AgentSpec } from '../../core/config.ts';
import { variable } from '../../models/headers.ts';

/** What any program needs in order to start. */
const BASICS = /^(PATH|PATHEXT|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|TEMP|SYSTEMROOT|USERPROFILE|APPDATA|VIRTUAL_ENV)$/i;

/** The variables that `agent.env` names. */
export function namedVariables({ env = [] }: AgentSpec): Record<string, string> {
  return Object.fromEntries(env.map((name) => [name, variable(name, 'agent.env')]));
}

/** The environment of a user's own program: the basics, and the variables that `agent.env` names. */
export function environmentOf(spec: AgentSpec): Record<string, string> {
  const basics = Object.entries(process.env).filter(([name]) => BASICS.test(name));
  return { ...(Object.fromEntries(basics) as Record<string, string>), ...namedVariables(spec) };
}

/** A command as a program and its arguments. Text goes to the shell, and a list does not. */
export function argvOf(command: string | string[]): [string, ...string[]] {
  if (typeof command !== 'string') return command as [string, ...string[]];
  return process.platform === 'win32' ? ['cmd.exe', '/d', '/c', command] : ['/bin/sh', '-c', command];
}
