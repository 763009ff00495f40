import { posix } from 'node:path';
import { hashOf } from '../../core/hash.ts';
import { oncePer } from '../../core/once.ts';
import { documentsOf, type Pack, type Plugin, pathOf, type Skill, type TreeEntry } from '../../core/pack.ts';

/** A file that is not text goes by its hash, so that two texts are equal only where the files are. */
const textOf = oncePer((entry: TreeEntry): string => {
  if (!('base64' in entry)) return 'link' in entry ? `(a link to ${entry.link})\n` : '(a folder)\n';
  const bytes = Buffer.from(entry.base64, 'base64');
  const isText = !bytes.includes(0) && Buffer.from(bytes.toString()).equals(bytes);
  const text = isText ? bytes.toString() : `(${bytes.length} bytes, ${hashOf(entry.base64).slice(0, 12)})\n`;
  return entry.executable ? `(executable)\n${text}` : text;
});

/** The other files of a skill or a plugin, each with its path from the project. */
export function filesIn(owner: Skill | Plugin): [path: string, text: string][] {
  return owner.files.map((file) => [
    'text' in owner ? pathOf(owner, file) : posix.join(owner.path, file.path),
    textOf(file),
  ]);
}

/** Every file of a pack by its path: reference files, scripts and the parts of plugins too. */
export const filesOf = oncePer(
  (pack: Pack): Map<string, string> =>
    new Map([
      ...[...pack.skills, ...(pack.plugins ?? [])].flatMap(filesIn),
      ...documentsOf(pack).map(({ path, text }): [string, string] => [path, text]),
    ]),
);

/** What was edited, removed or added since a run had its pack. A run lacks a skill's answer keys, so only a document counts as added. */
export function changedSince(had: Pack, now: Pack): string[] {
  const [before, after] = [filesOf(had), filesOf(now)];
  return [...new Set([...before.keys(), ...documentsOf(now).map(({ path }) => path)])].filter(
    (path) => before.get(path) !== after.get(path),
  );
}
