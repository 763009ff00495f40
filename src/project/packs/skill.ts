import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseDocuments } from '../../core/document.ts';
import { UsageError } from '../../core/errors.ts';
import { isRecord } from '../../core/fields.ts';
import { type Skill, splitFrontMatter } from '../../core/pack.ts';
import { isFolder, readText, realPath, shown } from '../files.ts';
import { answerKeysIn } from './answer-key.ts';
import { readShared } from './left-out.ts';
import { mayFollow } from './links.ts';
import { isGenerated, isWithin } from './tree.ts';

/** An entry of the folder, in whatever letter case it was saved. */
function entryOf(folder: string, lowerCaseName: string): string | undefined {
  const name = isFolder(folder)
    ? readdirSync(folder)
        .sort()
        .find((own) => own.toLowerCase() === lowerCaseName)
    : undefined;
  return name && join(folder, name);
}

export const skillFileIn = (folder: string): string | undefined => entryOf(folder, 'skill.md');
export const evalsFolderIn = (folder: string): string | undefined => entryOf(folder, 'evals');

/** Front matter is often not valid YAML (an unquoted colon is enough), so a key's own lines are the fallback. */
function fieldOf(frontMatter: string, key: string): string | undefined {
  try {
    const fields = parseDocuments(frontMatter, '')[0]?.value;
    const value = isRecord(fields) ? Object.entries(fields).find(([own]) => own.toLowerCase() === key)?.[1] : undefined;
    if (typeof value === 'string') return value.trim();
  } catch {
    // Read below, line by line.
  }
  const lines = new RegExp(`^${key}:[ \\t]*(?:[>|][-+]?)?(.*(?:\\n[ \\t]+.*)*)`, 'mi').exec(frontMatter)?.[1];
  return lines
    ?.replace(/\s+/g, ' ')
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2');
}

/** A skill's name and description. With no front matter they are its folder's name and its first paragraph. */
export function describeSkill(text: string, folderName: string): Pick<Skill, 'name' | 'description'> {
  const { frontMatter, body } = splitFrontMatter(text);
  const opening = body.split('\n').find((line) => line.trim() && !line.startsWith('#')) ?? '';
  return {
    name: fieldOf(frontMatter ?? '', 'name') || folderName,
    description: fieldOf(frontMatter ?? '', 'description') || opening.trim(),
  };
}

/** Reads a skill's folder, less `evals/`, any other answer key, and what is private. `built` says that a build wrote it. */
export function loadSkill(folder: string, projectDir: string, built = false): Skill {
  const file = skillFileIn(folder);
  if (!file) throw new UsageError(`${shown(folder, projectDir)}: no SKILL.md here. Name a folder that holds one.`);
  const path = shown(file, projectDir);
  const text = readText(file, path);
  if (!text.trim()) throw new UsageError(`${path}: the file is empty. Write the skill in it.`);
  const left = [file, evalsFolderIn(folder)].flatMap((own) => (own ? realPath(own) : []));
  const keys = answerKeysIn(folder, text, projectDir);
  const { tree: files, leftOut } = readShared(folder, {
    skip: (real) => isGenerated(real) || left.some((own) => isWithin(real, own)),
    isAnswerKey: (real) => keys.some((own) => isWithin(real, own)),
    follows: mayFollow(folder, projectDir),
    generated: built,
  });
  return { ...describeSkill(text, basename(folder)), path, text, files, ...(leftOut.length > 0 && { leftOut }) };
}
