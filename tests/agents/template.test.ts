import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { createWorkspace } from '../../src/agents/sandbox/workspace.ts';
import { textEntry } from '../../src/core/pack.ts';
import { dropScratch, newScratch } from '../../src/project/scratch.ts';
import { folder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';
import { git } from '../support/repository.ts';

const tree = [
  ...Array.from({ length: 120 }, (_, index) =>
    textEntry(`${'ab'[index % 2]}/${index >> 1}.txt`, `file ${index + 100}\n`),
  ),
  { path: 'empty', folder: true },
  { path: 'link', link: 'a/0.txt' },
];
const templates = new Map();
afterAll(async () => {
  for (const made of templates.values()) await (await made).dispose();
});

async function open(more = {}) {
  const { signal } = new AbortController();
  const options = { tree, projectDir: folder(), hidden: [], unconfined: true, templates, signal };
  const workspace = await createWorkspace({ ...options, ...more });
  onTestFinished(workspace.dispose);
  return workspace;
}
const headOf = ({ dir }) => [git(dir, 'log', '--format=%H'), git(dir, 'status', '--porcelain')];
const changedIn = async (workspace) =>
  [...(await workspace.diff()).matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);

test('copies of one template are the workspace that writing gives, and share no file', async () => {
  const [one, two, written] = await Promise.all([open(), open(), open({ templates: undefined })]);
  expect([templates.size, headOf(one), readdirSync(join(one.dir, 'empty'))]).toEqual([1, headOf(written), []]);
  const file = join(one.dir, 'a/0.txt');
  const { atime, mtime } = statSync(file);
  writeFileSync(file, 'file 999\n');
  utimesSync(file, atime, mtime);
  rmSync(join(one.dir, 'b/1.txt'));
  expect(await changedIn(one)).toEqual(['a/0.txt', 'b/1.txt']);
  expect([await two.diff(), readFileSync(join((await open()).dir, 'link'), 'utf8')]).toEqual(['', 'file 100\n']);
});

test('a confined trial has its own repository, and cannot reach the template', needs('bubblewrap'), async () => {
  const own = new Map();
  const workspace = await open({ unconfined: false, templates: own });
  const template = await own.get(tree);
  onTestFinished(template.dispose);
  const limits = { signal: new AbortController().signal, timeout: 60 };
  const { stdout } = await workspace.shell(`echo more >> a/0.txt; git diff --name-only; ls ${template.dir}`, limits);
  expect(stdout).toBe('a/0.txt\n');
});

test('folders that swap names are a change to each file', async () => {
  const workspace = await open();
  for (const [from, to] of ['ac', 'ba', 'cb']) renameSync(join(workspace.dir, from), join(workspace.dir, to));
  expect(await changedIn(workspace)).toHaveLength(120);
});

test.each(['echo new > new.txt', 'rm a/0.txt; echo 999 > b/0.txt'])('setup is part of the start: %s', async (setup) => {
  const [copied, written] = [await open({ setup }), await open({ setup, templates: undefined })];
  expect([headOf(copied), await copied.diff()]).toEqual([headOf(written), '']);
  const objects = git(copied.dir, 'cat-file', '--batch-all-objects', '--batch');
  expect(objects.includes('file 100')).toBe(!setup.startsWith('rm'));
});

test('the folders of a process that was killed are swept up, and those of a live one stay', () => {
  const live = newScratch('gate');
  onTestFinished(() => dropScratch(live));
  const temp = folder();
  const parent = join(temp, basename(dirname(live)));
  const names = [basename(live), basename(live).replace(`-${process.pid}-`, `-${spawnSync('true').pid}-`)];
  for (const name of names) mkdirSync(join(parent, name), { recursive: true });
  vi.stubEnv('TMPDIR', temp);
  onTestFinished(() => void vi.unstubAllEnvs());
  dropScratch(newScratch('ref'));
  expect(names.map((name) => existsSync(join(parent, name)))).toEqual([true, false]);
});
