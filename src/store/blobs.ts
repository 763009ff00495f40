import { hashOnce, type Listed, packManifest, treeManifest } from '../core/manifest.ts';
import type { Pack, Skill, Tree } from '../core/pack.ts';
import { DamagedRow, damaged, fromJson } from './damage.ts';
import type { Database } from './schema.ts';

// A pack or a workspace is a manifest, which names its skills or its files by their hashes. So each is stored once,
// however many packs or workspaces hold it. An older store has them whole.

/** Well below the parameters that either database takes in one statement. */
const BATCH = 500;

export function batchesOf<T>(items: Iterable<T>): T[][] {
  const all = [...items];
  return Array.from({ length: Math.ceil(all.length / BATCH) }, (_, at) => all.slice(at * BATCH, (at + 1) * BATCH));
}

const manifestOf = (whole: Pack | Tree): object => (Array.isArray(whole) ? treeManifest(whole) : packManifest(whole));

export const blobOf = (whole: Pack | Tree): string => hashOnce(manifestOf(whole));

function partsOf(whole: Pack | Tree): [hash: string, value: unknown][] {
  if (!Array.isArray(whole)) return whole.skills.map((skill) => [hashOnce(skill), skill]);
  return treeManifest(whole).flatMap((entry, index) =>
    'content' in entry ? [[entry.content, (whole[index] as { base64: string }).base64]] : [],
  );
}

/** Call it in the transaction that stores the plan, or a prune could take a blob away between them. */
export async function putBlobs(db: Database, wholes: (Pack | Tree)[]): Promise<void> {
  const parts = new Map<string, unknown>();
  for (const whole of new Set(wholes)) {
    const body = JSON.stringify(manifestOf(whole));
    // An older store may hold a pack under this hash with a secret struck out of it.
    await db
      .insertInto('blobs')
      .values({ hash: blobOf(whole), body })
      .onConflict((conflict) => conflict.column('hash').doUpdateSet({ body }))
      .execute();
    for (const [hash, value] of partsOf(whole)) parts.set(hash, value);
  }
  // In one order everywhere, so that two runs that share files do not wait for each other.
  for (const hashes of batchesOf([...parts.keys()].sort())) {
    const known = await db.selectFrom('blobs').select('hash').where('hash', 'in', hashes).execute();
    for (const { hash } of known) parts.delete(hash);
    const rows = hashes.flatMap((hash) => (parts.has(hash) ? { hash, body: JSON.stringify(parts.get(hash)) } : []));
    if (rows.length === 0) continue;
    await db
      .insertInto('blobs')
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

/** Packs and workspaces by their hashes. What they share is read once. */
export async function getBlobs(db: Database, hashes: string[]): Promise<Map<string, Pack | Tree>> {
  async function read<T>(wanted: string[]): Promise<Map<string, T>> {
    const found = new Map<string, T>();
    for (const batch of batchesOf(new Set(wanted))) {
      const rows = await db.selectFrom('blobs').selectAll().where('hash', 'in', batch).execute();
      if (rows.length < batch.length) throw new DamagedRow(damaged('a row is missing'));
      for (const { hash, body } of rows) found.set(hash, fromJson(body));
    }
    return found;
  }
  const manifests = await read<Listed[] | (Omit<Pack, 'skills'> & { skills: (Skill | string)[] })>(hashes);
  const parts = await read(
    [...manifests.values()].flatMap((manifest) =>
      Array.isArray(manifest)
        ? manifest.flatMap((entry) => ('content' in entry ? entry.content : []))
        : manifest.skills.filter((skill) => typeof skill === 'string'),
    ),
  );
  const entryOf = (entry: Listed): Tree[number] => {
    if (!('content' in entry)) return entry;
    const { content, ...rest } = entry;
    return { ...rest, base64: parts.get(content) as string };
  };
  const skillOf = (skill: Skill | string): Skill => (typeof skill === 'string' ? (parts.get(skill) as Skill) : skill);
  return new Map(
    [...manifests].map(([hash, own]) => [
      hash,
      Array.isArray(own) ? own.map(entryOf) : { ...own, skills: own.skills.map(skillOf) },
    ]),
  );
}
