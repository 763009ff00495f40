// What a large workspace costs a trial, beside `cp -a` of the same tree, and what it costs the store. Linux only.
// Usage: npx tsx bench/workspace.ts [FILES] [MEGABYTES]
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Templates } from '../src/agents/sandbox/template.ts';
import { createWorkspace } from '../src/agents/sandbox/workspace.ts';
import { textEntry } from '../src/core/pack.ts';
import { writeTree } from '../src/project/packs/tree.ts';
import { median } from '../src/stats/numeric.ts';
import { putBlobs } from '../src/store/blobs.ts';
import { withStore } from '../src/store/open-store.ts';

const [files = 20_000, megabytes = 90] = process.argv.slice(2).map(Number);
const scratch = mkdtempSync(join(tmpdir(), 'duress-bench-'));
const tree = Array.from({ length: files }, (_, index) =>
  textEntry(`src/${index % 40}/${index % 1000}/${index}.txt`, randomBytes((megabytes * 5e5) / files).toString('hex')),
);
await writeTree(tree, join(scratch, 'tree'));
mkdirSync(join(scratch, 'project'));

/** Seconds of CPU, with those of every process that has been waited for. */
function cpu(): number {
  const ticks = readFileSync('/proc/self/stat', 'utf8').split(') ')[1]?.split(' ').slice(11, 15) ?? [];
  return ticks.reduce((sum, own) => sum + Number(own) / 100, 0);
}
const seconds: Record<string, number[]> = {};
async function timed<T>(name: string, work: () => T): Promise<Awaited<T>> {
  const before = cpu();
  const result = await work();
  seconds[name] = [...(seconds[name] ?? []), cpu() - before];
  return result;
}

const templates: Templates = new Map();
const { signal } = new AbortController();
const options = { tree, projectDir: join(scratch, 'project'), hidden: [], unconfined: true, templates, signal };
await (await timed('the first trial of a run', () => createWorkspace(options))).dispose();
for (let round = 0; round < 3; round++) {
  await timed('cp -a', () => execFileSync('cp', ['-a', 'tree', 'copy'], { cwd: scratch }));
  await timed('rm -r', () => execFileSync('rm', ['-r', 'copy'], { cwd: scratch }));
  const workspace = await timed('create', () => createWorkspace(options));
  writeFileSync(join(workspace.dir, 'src/0/0/0.txt'), 'changed');
  await timed('diff', workspace.diff);
  await timed('dispose', workspace.dispose);
}
for (const made of templates.values()) await (await made).dispose();
const usual = (...names: string[]): number => names.reduce((sum, name) => sum + median(seconds[name] ?? []), 0);
console.table(Object.fromEntries(Object.keys(seconds).map((name) => [name, { 'CPU s': usual(name).toFixed(2) }])));
console.log(`Creating it takes ${(usual('create') / usual('cp -a')).toFixed(2)} times cp -a.`);
const life = usual('create', 'diff', 'dispose') / usual('cp -a', 'rm -r');
console.log(`With its diff and its removal, it takes ${life.toFixed(2)} times cp -a and rm -r.`);

const size = async (stored: typeof tree): Promise<number> => {
  await withStore({ dir: scratch }, (db) => db.transaction().execute((own) => putBlobs(own, [stored])));
  return statSync(join(scratch, '.duress/duress.db')).size / 1e6;
};
const [first, second] = [await size(tree), await size(tree.with(0, textEntry('src/0/0/0.txt', 'changed')))];
console.log(
  `The store takes ${first.toFixed(0)} MB, and ${(second - first).toFixed(1)} MB more after one file changes.`,
);
rmSync(scratch, { recursive: true });
