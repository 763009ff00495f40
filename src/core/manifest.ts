import { hashOf } from './hash.ts';
import { oncePer } from './once.ts';
import type { Pack, Tree, TreeEntry } from './pack.ts';

/** A tree's entry, with the hash of a file's content in place of the content. */
export type Listed = TreeEntry | { path: string; content: string; executable?: true };

export const hashOnce = oncePer<object, string>(hashOf);

const listed = oncePer((entry: TreeEntry): Listed => {
  if (!('base64' in entry)) return entry;
  const { base64, ...rest } = entry;
  return { ...rest, content: hashOf(base64) };
});

export const treeManifest = oncePer((tree: Tree): Listed[] => tree.map(listed));

/** A pack with the hash of each skill in place of the skill. */
export const packManifest = oncePer((pack: Pack) => ({ ...pack, skills: pack.skills.map(hashOnce) }));

export const hashOfTree = (tree: Tree | null): string | null => tree && hashOnce(treeManifest(tree));
