import { existsSync, readFileSync, type Stats, statSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { relative, resolve, sep } from 'node:path';
import { globSync, isDynamicPattern } from 'tinyglobby';
import { type Located, MAX_FILE_BYTES, parseDocuments } from '../core/document.ts';
import { messageOf, UsageError } from '../core/errors.ts';

/** A path as users and packs see it: relative, with forward slashes. */
export function shown(path: string, from: string): string {
  return relative(from, path).split(sep).join('/') || '.';
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** Text as it was meant, whatever saved it: UTF-8 or UTF-16, with no BOM, and LF line ends. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding =
    bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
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

/** The files and folders that a path or glob names, absolute and sorted. */
export function expand(pattern: string, dir: string): string[] {
  const path = resolve(dir, pattern);
  if (existsSync(path)) return [path];
  if (!isDynamicPattern(pattern)) return [];
  const options = { cwd: dir, absolute: true, onlyFiles: false, expandDirectories: false };
  return globSync(pattern, { ...options, ignore: ['**/node_modules/**'] })
    .map((found) => resolve(found))
    .sort();
}

/** The files that a path or glob names. A folder gives those within it that match `inFolder`. */
export function expandFiles(pattern: string, dir: string, inFolder: string): string[] {
  return expand(pattern, dir).flatMap((path) =>
    isFolder(path) ? expand(inFolder, path).filter((p) => !isFolder(p)) : path,
  );
}

/** Replaces a file in one step, so that a crash leaves the old text or the new. */
export async function writeAtomically(path: string, text: string | Uint8Array): Promise<void> {
  const draft = `${path}.${process.pid}.tmp`;
  await writeFile(draft, text, { mode: existsSync(path) ? statSync(path).mode : undefined });
  await rename(draft, path);
}
