import { existsSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { structuredPatch } from 'diff';
import { messageOf, UsageError } from '../../core/errors.ts';
import { decodeText, writeAtomically } from '../../project/files.ts';

/** A change to one of the user's files. The texts are as `readText` gives them, and `before` is null for a new file. */
export interface Change {
  /** Relative to the project. */
  path: string;
  before: string | null;
  after: string;
}

export function diffOf({ path, before, after }: Change): string[] {
  const { hunks } = structuredPatch(path, path, before ?? '', after, '', '', { context: 2 });
  return [
    `--- ${before === null ? '/dev/null' : `a/${path}`}`,
    `+++ b/${path}`,
    ...hunks.flatMap((h) => [`@@ -${h.oldStart},${h.oldLines} +${h.newStart},${h.newLines} @@`, ...h.lines]),
  ];
}

/** The text with the encoding, byte-order mark and line ends of the file that it replaces. */
function encodeLike(old: Buffer, text: string): Buffer {
  const mark = old.toString('hex', 0, 3);
  const wide = /^(fffe|feff)/.test(mark);
  const crlf = old.includes(wide ? '\r\0\n' : '\r\n');
  const marked = (wide || mark === 'efbbbf' ? '\uFEFF' : '') + (crlf ? text.replaceAll('\n', '\r\n') : text);
  const bytes = Buffer.from(marked, wide ? 'utf16le' : 'utf8');
  return mark.startsWith('feff') ? bytes.swap16() : bytes;
}

export interface Saved {
  written: string[];
  /** Files that are no longer what the change was made from. They are left alone. */
  changed_meanwhile: string[];
}

/** Whether the change is in place afterwards. */
async function apply({ path, before, after }: Change, dir: string): Promise<boolean> {
  const file = resolve(dir, path);
  const bytes = existsSync(file) ? readFileSync(file) : null;
  const now = bytes && decodeText(bytes, path);
  if (now !== before) return now === after;
  mkdirSync(dirname(file), { recursive: true });
  // Through a link, such as CLAUDE.md to AGENTS.md, and not over it.
  await writeAtomically(bytes ? realpathSync(file) : file, bytes ? encodeLike(bytes, after) : after);
  return true;
}

/** A change that is already in place counts as written. */
export async function writeChanges(changes: Change[], dir: string): Promise<Saved> {
  const result: Saved = { written: [], changed_meanwhile: [] };
  for (const change of changes) {
    const done = await apply(change, dir).catch((error: unknown) => {
      const sofar = result.written.length > 0 ? ` Written so far: ${result.written.join(', ')}.` : '';
      throw new UsageError(`${change.path}: could not be written (${messageOf(error)}).${sofar}`, { cause: error });
    });
    result[done ? 'written' : 'changed_meanwhile'].push(change.path);
  }
  return result;
}
