import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import type { ModelSettings } from '../../core/model.ts';
import { isWithin } from '../../project/packs/tree.ts';
import { projectFolders, variables } from '../sandbox/host.ts';
import type { Adapter, Login } from './adapter.ts';

/** The user's own copy of a CLI. */
export interface Program {
  argv: string[];
  /** What must stay in sight for it to run. */
  readable: string[];
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Finds the CLI on PATH, or where `command` says it is. */
export function findProgram(
  adapter: Pick<Adapter, 'title' | 'program' | 'npm'>,
  dir: string,
  command?: string | string[],
): Program {
  const [name = adapter.program, ...args] = [command ?? []].flat();
  const folders = name.includes('/') ? [dir] : (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const found = folders.map((folder) => resolve(folder, name)).find(isProgram);
  if (!found) {
    throw new UsageError(
      command
        ? `duress.yaml: agent.command: there is no program "${name}". Give the path of ${adapter.title}, or a list of it and its arguments.`
        : `${adapter.title} is not installed: there is no "${name}" on PATH. Install it: npm install -g ${adapter.npm}`,
    );
  }
  const file = realpathSync(found);
  const inProject = projectFolders(dir).some((folder) => isWithin(file, folder));
  const installation = /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? (inProject ? file : dirname(file));
  return { argv: [file, ...args], readable: [file, installation] };
}

/** `passed` holds the variables of `agent.env`, with which a user may sign in through a cloud provider instead. */
export function findLogin(adapter: Adapter, model: ModelSettings, passed: Record<string, string>): Login {
  const { keys, loginFile, title } = adapter;
  const { api_key_env, base_url } = model;
  const endpoint = variables([adapter.baseUrlVariable]);
  if (api_key_env && !process.env[api_key_env]) {
    throw new UsageError(`${title} has no key: the variable ${api_key_env} (api_key_env) is not set. Set it.`);
  }
  // A provider's key is never sent to another endpoint unless the config names it.
  if (api_key_env || base_url) return { env: { ...endpoint, [keys[0]]: process.env[api_key_env ?? ''] ?? 'none' } };
  const env = { ...endpoint, ...variables(keys) };
  if (keys.some((key) => key in env) || Object.keys(passed).some((name) => name.startsWith('CLAUDE_CODE_USE_'))) {
    return { env };
  }
  if (loginFile && existsSync(join(homedir(), loginFile))) return { env: {}, file: loginFile };
  throw new UsageError(`${title} has no login. Set ${keys[0]}, or for a subscription ${adapter.subscription}.`);
}
