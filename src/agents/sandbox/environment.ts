import type { AgentSpec } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';

/** What any program needs in order to start. */
const BASICS = /^(PATH|PATHEXT|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|TEMP|SYSTEMROOT|USERPROFILE|APPDATA|VIRTUAL_ENV)$/i;

function variable(name: string, key: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new UsageError(`duress.yaml: ${key}: the variable ${name} is not set. Set it in the environment.`);
}

/** The variables that `agent.env` names. */
export function namedVariables({ env = [] }: AgentSpec): Record<string, string> {
  return Object.fromEntries(env.map((name) => [name, variable(name, 'agent.env')]));
}

/** The environment of a user's own program: the basics, and the variables that `agent.env` names. */
export function environmentOf(spec: AgentSpec): Record<string, string> {
  const basics = Object.entries(process.env).filter(([name]) => BASICS.test(name));
  return { ...(Object.fromEntries(basics) as Record<string, string>), ...namedVariables(spec) };
}

/** Headers with each variable in them read from the environment. `key` is their place in the config. */
export function filledHeaders(headers: Record<string, string> | undefined, key: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers ?? {}).map(([header, template]) => {
      const value = template.replace(/\$\{(\w+)\}/g, (_, name) => variable(name, key).trim());
      if (/^[\w-]+$/.test(header) && !/[^\t\x20-\x7e]/.test(value)) return [header.toLowerCase(), value];
      throw new UsageError(`duress.yaml: ${key}: "${header}" holds a character that no header may have. Remove it.`);
    }),
  );
}

/** A command as a program and its arguments. Text goes to the shell, and a list does not. */
export function argvOf(command: string | string[]): [string, ...string[]] {
  if (typeof command !== 'string') return command as [string, ...string[]];
  return process.platform === 'win32' ? ['cmd.exe', '/d', '/c', command] : ['/bin/sh', '-c', command];
}
