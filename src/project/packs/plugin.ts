import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, UsageError } from '../../core/errors.ts';
import { type Fields, fieldsOf, stringOf } from '../../core/fields.ts';
import type { Plugin, Skill } from '../../core/pack.ts';
import { HOOKS_FILE, MANIFESTS, pathsIn, SERVERS_FILE } from '../../core/plugin.ts';
import { expand, readText, realPath, shown } from '../files.ts';
import { answerKeysIn } from './answer-key.ts';
import { readShared } from './left-out.ts';
import { mayFollow } from './links.ts';
import { evalsFolderIn, loadSkill, skillFileIn } from './skill.ts';
import { isGenerated, isWithin } from './tree.ts';

const SIGNS = [...Object.values(MANIFESTS), HOOKS_FILE, SERVERS_FILE, 'skills', 'agents', 'commands'];

export const isPlugin = (folder: string): boolean => SIGNS.some((sign) => existsSync(join(folder, sign)));

/** A CLI passes over a file that is not strict JSON, and runs on without it. */
function readJson(file: string, dir: string): Fields {
  if (!existsSync(file)) return {};
  const text = readText(file, shown(file, dir));
  if (!/^[\t-~]/.test(readFileSync(file, 'latin1') || ' ')) {
    throw new UsageError(
      `${shown(file, dir)}: an agent may pass over a file with a byte order mark. Save it as plain UTF-8.`,
    );
  }
  try {
    return fieldsOf(JSON.parse(text));
  } catch (error) {
    throw new UsageError(
      `${shown(file, dir)}: no agent can load this, since it is not JSON (${messageOf(error).replace(/\s+/g, ' ')}). Mend it.`,
    );
  }
}

/** Reads a plugin's folder, less any answer key and what is private. `built` says that a build wrote it. */
export function loadPlugin(folder: string, dir: string, built = false): { plugin: Plugin; skills: Skill[] } {
  const path = shown(folder, dir) || '.';
  const manifests = Object.values(MANIFESTS).map((own) => readJson(join(folder, own), dir));
  const named = (key: string): string[] => manifests.flatMap((manifest) => pathsIn(manifest, key));
  const settings = [HOOKS_FILE, SERVERS_FILE, ...named('hooks')].map((own) => readJson(join(folder, own), dir));
  const name = stringOf(...manifests.map((own) => own.name)) ?? basename(folder).replace(/^\W+|[^\w.-]+/g, '_');
  if (!/^\w[\w.-]*$/.test(name)) {
    throw new UsageError(`${path}: "${name}" cannot be a plugin's name. Use letters, digits and hyphens.`);
  }
  const folders = ['skills', ...named('skills')]
    .map((own) => join(folder, own))
    .filter((own) => own !== folder && isWithin(own, folder) && existsSync(own))
    .flatMap((own) => (skillFileIn(own) ? own : expand('*', own).filter(skillFileIn)));
  const skills = [...new Set(folders)].map((own) => loadSkill(own, dir, built));
  const apart = [...folders, evalsFolderIn(folder) ?? []].flat().map(realPath);
  const keys = answerKeysIn(folder, JSON.stringify([manifests, settings]), dir);
  const { tree: files, leftOut } = readShared(folder, {
    skip: (real) => isGenerated(real) || apart.includes(real) || keys.some((key) => isWithin(real, key)),
    follows: mayFollow(folder, dir),
    generated: built,
  });
  return {
    plugin: { name, path, skills: skills.map((own) => own.path), files, ...(leftOut.length > 0 && { leftOut }) },
    skills,
  };
}
