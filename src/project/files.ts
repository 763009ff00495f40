import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { dirname, join, posix, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { globSync, isDynamicPattern } from 'tinyglobby';
import { decoderFor } from '../core/decode.ts';
import { type Located, MAX_FILE_BYTES, parseDocuments } from '../core/document.ts';
import { messageOf, UsageError } from '../core/errors.ts';

/** A path as users and packs see it: relative, with forward slashes. */
export function shown(path: string, from: string): string {
  return relative(from, path).split(sep).join('/') || '.';
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

/** The folder and all those above it. */
export function lineage(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...lineage(dirname(folder))];
}

/** Text as it was meant, whatever saved it: UTF-8 or UTF-16, with no BOM, and LF line ends. */
export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    return decoderFor(bytes).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new UsageError(`${name}: this is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** Reads a file that a user wrote. `name` is how errors call it. */
export function readText(path: string, name: string): string {
  let stats: Stats;
  try {
    stats = statSync(path);
    if (stats.isFile() && stats.size <= MAX_FILE_BYTES) return decodeText(readFileSync(path), name);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(`${name}: ${existsSync(path) ? messageOf(error) : 'no such file'}. Check the path.`);
  }
  if (!stats.isFile()) throw new UsageError(`${name}: this is not a file. Check the path.`);
  throw new UsageError(`${name}: larger than the limit of ${MAX_FILE_BYTES / 1e6} MB. Split it.`);
}

export function readDocuments(path: string, name: string): Located[] {
  return parseDocuments(readText(path, name), name);
}

const isLink = (path: string): boolean =>
  isFolder(dirname(path)) && !!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();

/** `{a/*,b/*}` as a pattern for each choice. */
function choicesOf(pattern: string): string[] {
  const [braces, choices] = /\{([^{}]*,[^{}]*)\}/.exec(pattern) ?? [];
  return braces && choices
    ? choices.split(',').flatMap((own) => choicesOf(pattern.replace(braces, () => own)))
    : [pattern];
}

/** The links that a pattern matches, which a glob gives only when they lead to a file. */
function linksOf(pattern: string, dir: string): string[] {
  const [parent, name] = [posix.dirname(pattern), posix.basename(pattern)];
  if (!isDynamicPattern(pattern)) return [resolve(dir, pattern)].filter(isLink);
  const matches = picomatch(name);
  // `**` also stands for no folder at all.
  const folders = [parent, parent.replace(/(^|\/)\*\*$/, '') || '.'];
  return [...new Set([...new Set(folders)].flatMap((own) => expand(own, dir)))].filter(isFolder).flatMap((folder) =>
    readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isSymbolicLink() && entry.name !== 'node_modules' && matches(entry.name))
      .map((entry) => join(folder, entry.name)),
  );
}

/** The files and folders that a path or glob names, absolute and sorted. */
export function expand(pattern: string, dir: string): string[] {
  const path = resolve(dir, pattern);
  if (existsSync(path)) return [path];
  if (!isDynamicPattern(pattern)) return [];
  const options = { cwd: dir, absolute: true, onlyFiles: false, expandDirectories: false };
  const found = globSync(pattern, { ...options, ignore: ['**/node_modules/**'] }).map((own) => resolve(own));
  const linked = choicesOf(pattern).flatMap((own) => linksOf(own, dir).filter(isFolder));
  return [...new Set([...found, ...linked])].sort();
}

/** Refuses a pattern that names a link to nothing, or leads through one. What it stood for would go untested. */
export function refuseBrokenLinks(pattern: string, dir: string): void {
  if (existsSync(resolve(dir, pattern))) return;
  // Past a `**`, any link in the project would count.
  const steps = (own: string): string[] =>
    posix.dirname(own) === own ? [] : [...(own.endsWith('**') ? [] : [own]), ...steps(posix.dirname(own))];
  const links = [...new Set(choicesOf(pattern).flatMap(steps))].flatMap((own) => linksOf(own, dir));
  const broken = links.find((link) => !existsSync(link));
  if (!broken) return;
  throw new UsageError(
    `${broken}: this is a link to ${readlinkSync(broken)}, which does not exist. Mend the link, or remove it.`,
  );
}

/** The files that a path or glob names. A folder gives those within it that match `inFolder`. */
export function expandFiles(pattern: string, dir: string, inFolder: string): string[] {
  refuseBrokenLinks(pattern, dir);
  return expand(pattern, dir).flatMap((path) => {
    if (!isFolder(path)) return path;
    refuseBrokenLinks(inFolder, path);
    return expand(inFolder, path).filter((own) => !isFolder(own));
  });
}

/** Replaces a file in one step, so that a crash leaves the old text or the new. */
export async function writeAtomically(path: string, text: string | Uint8Array): Promise<void> {
  const draft = `${path}.${process.pid}.tmp`;
  await writeFile(draft, text, { mode: existsSync(path) ? statSync(path).mode : undefined });
  await rename(draft, path);
}
