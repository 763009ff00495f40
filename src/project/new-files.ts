import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf, UsageError } from '../core/errors.ts';
import type { Skill } from '../core/pack.ts';
import { slugOf } from '../core/words.ts';
import { isFolder } from './files.ts';
import { isWithin } from './packs/tree.ts';
import type { Project } from './project.ts';
import { skillFolder } from './scenarios.ts';

/** Writes a file that is not there yet, and gives its path. */
export function createFile(path: string, text: string): string {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: 'wx' });
    return path;
  } catch (error) {
    throw new UsageError(
      `${path} cannot be written: ${messageOf(error)}. Move what is in the way, or use another folder.`,
    );
  }
}

/** Where a new scenario will be found, and will not reach the agent as one of the skill's files. */
export function scenarioFolder({ dir, config }: Project, skill?: Skill): string {
  const listed = config.scenarios?.map((path) => resolve(dir, path));
  const folder = listed ? listed.find(isFolder) : join(dir, 'scenarios');
  const own = skill && skillFolder(skill, dir);
  if (own && (!folder || isWithin(folder, own))) return join(own, 'evals');
  return folder ?? join(dir, 'scenarios');
}

/** A name that no scenario has, and a path for it that no file has. */
export function freePlace(wanted: string, folder: string, taken: string[]): { name: string; path: string } {
  for (let copy = 1; ; copy++) {
    const name = slugOf(wanted) + (copy > 1 ? `-${copy}` : '');
    const path = join(folder, `${name}.yaml`);
    if (!taken.includes(name) && !existsSync(path)) return { name, path };
  }
}
