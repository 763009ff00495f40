import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Tree } from '../../core/pack.ts';
import { copy, remove } from './protect.ts';

/** A workspace that no agent ever has. Trials copy it, so that its files are written, hashed and committed once. */
export interface Template {
  dir: string;
  /** The store of its baseline. */
  baseline: string;
  dispose(): Promise<void>;
}

/** With fewer files, writing them out costs no more than copying them. */
const FEWEST_FILES = 100;

/** Each stays on disk until the run ends. */
const MOST_TEMPLATES = 16;

export const needsTemplate = (tree: Tree, templates: Templates): boolean =>
  !templates.has(tree) &&
  templates.size < MOST_TEMPLATES &&
  tree.length >= FEWEST_FILES &&
  !tree.some(({ path }) => /^\.git(\/|$)/.test(path));

/** Never by hard links, through which one trial would write into another. The file system may share blocks. */
export async function clone(from: string, names: string[], to: string): Promise<void> {
  const flags = process.platform === 'darwin' ? ['-a', '-c'] : ['-a', '--reflink=auto'];
  const { failed } = await execa('/bin/cp', [...flags, '--', ...names, to], { cwd: from, reject: false });
  for (const name of failed ? names : []) await copy(join(from, name), join(to, name));
}

/** `rm` takes a third of the CPU that Node does. */
export async function removeLarge(folder: string): Promise<void> {
  await execa('/bin/rm', ['-rf', '--', folder], { reject: false });
  await remove(folder);
}

export const filesOf = ({ dir }: Template): string[] => readdirSync(dir).filter((name) => name !== '.git');

/** A run's templates, each made when it is first needed. Whoever holds them disposes of them. */
export type Templates = Map<Tree, Promise<Template>>;
