import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sidesOf } from '../../../src/features/compare/arms.ts';
import { openProject } from '../../../src/project/project.ts';
import { spawnDuress } from '../../support/cli.ts';
import { folder, writeFiles } from '../../support/folder.ts';
import { commit, git, repository, skill } from '../../support/repository.ts';

const config = (agent) => ({ 'duress.yaml': { agent: { model: 'openai/x', ...agent } } });
const FILES = {
  ...config({ instructions: ['a.md', 'b.md'], skills: ['skills/*'] }),
  'a.md': 'A\n',
  'b.md': 'B é\r\n',
  'skills/one/SKILL.md': skill('one', 'One.'),
  'skills/one/data.bin': new Uint8Array([0, 255, 13, 10]),
  'skills/one/evals/key.txt': 'answer',
  'skills/two/SKILL.md': skill('two', 'Two.'),
};
const sides = (dir, options) => sidesOf(openProject({ dir }), options);
const packs = async (dir, options = { base: 'main' }) => (await sides(dir, options)).map(({ arm }) => arm.pack);
const paths = (pack) => [...pack.instructions, ...pack.skills].map(({ path }) => path);

test('a ref gives the same pack each time, equal to that of its checkout, and touches nothing', async () => {
  const dir = repository(FILES);
  const [base, clean] = await packs(dir);
  expect(base).toEqual(clean);
  writeFiles(dir, { 'a.md': 'staged' });
  git(dir, 'add', 'a.md');
  writeFiles(dir, { 'a.md': 'edited', 'new.txt': '' });
  const state = () => [git(dir, 'status', '--porcelain'), readFileSync(join(dir, '.git/index'), 'hex')];
  const before = state();
  const [again, edited] = await packs(dir);
  expect(JSON.stringify(again)).toBe(JSON.stringify(base));
  expect(edited.instructions[0].text).toBe('edited');
  expect(state()).toEqual(before);
});

test('each arm takes its list from its own ref', async () => {
  const dir = repository(FILES);
  commit(dir, config({ instructions: ['a.md'], skills: ['skills/two'] }));
  writeFiles(dir, config({ instructions: ['b.md'] }));
  expect((await packs(dir, { base: 'HEAD~1', candidate: 'HEAD' })).map(paths)).toEqual([
    ['a.md', 'b.md', 'skills/one/SKILL.md', 'skills/two/SKILL.md'],
    ['a.md', 'skills/two/SKILL.md'],
  ]);
});

test('--without deletes one skill from M, with any of its files that are listed as instructions', async () => {
  const dir = repository({
    ...FILES,
    ...config({ instructions: ['a.md', 'skills/one/SKILL.md'], skills: ['skills'] }),
  });
  for (const without of ['ONE', 'skills/one/']) {
    expect(paths((await packs(dir, { base: 'main', without }))[1])).toEqual(['a.md', 'skills/two/SKILL.md']);
  }
  await expect(packs(dir, { without: 'onw' })).rejects.toThrow(/"onw" is not in the pack.*one/);
});

test('a project in a subfolder follows links and parent paths', async () => {
  const dir = repository({
    'app/duress.yaml': config({ instructions: ['../AGENTS.md'], skills: ['.claude/skills/*'] })['duress.yaml'],
    'AGENTS.md': 'Top.',
    'shared/one/SKILL.md': skill('one', 'One.'),
  });
  mkdirSync(join(dir, 'app/.claude'));
  symlinkSync('../../shared', join(dir, 'app/.claude/skills'));
  commit(dir);
  const [base, now] = await packs(join(dir, 'app'));
  expect(base.skills).toHaveLength(1);
  expect(base).toEqual(now);
});

test('a skill in a submodule comes from the commit that the ref records', async () => {
  const dir = repository(config({ skills: ['vendor/*'] }));
  git(dir, 'submodule', 'add', repository({ 'one/SKILL.md': skill('one', 'Old.') }), 'vendor');
  commit(dir);
  commit(join(dir, 'vendor'), { 'one/SKILL.md': skill('one', 'New.') });
  expect((await packs(dir)).map(({ skills }) => skills[0].text.includes('Old.'))).toEqual([true, false]);
});

test('a base from before the config follows the list of today', async () => {
  const dir = repository({ 'a.md': 'Old' });
  writeFiles(dir, FILES);
  const [base] = await sides(dir, { base: 'main' });
  expect(base.arm.pack.instructions).toEqual([{ path: 'a.md', text: 'Old' }]);
  expect(base.warnings[0]).toMatch(/main has no duress.yaml/);
});

test('a change to the rest of the agent is not passed over in silence', async () => {
  const dir = repository(FILES);
  writeFiles(dir, config({ model: 'openai/y', instructions: ['a.md'] }));
  expect((await sides(dir, { base: 'main' }))[0].warnings[0]).toMatch(/^agent.model changed since main/);
});

test('a generated pack is built in a worktree that is removed, even when the build fails', async () => {
  const dir = repository({
    ...config({ build: 'cat source.txt > out.md', instructions: ['out.md'] }),
    'source.txt': 'old',
  });
  writeFiles(dir, { 'source.txt': 'new' });
  expect((await packs(dir)).map(({ instructions }) => instructions[0].text)).toEqual(['old', 'new']);
  expect(git(dir, 'status', '--porcelain')).toBe('M source.txt');
  rmSync(join(dir, 'source.txt'));
  await expect(packs(dir)).rejects.toThrow(/agent.build: `cat source.txt > out.md` failed/);
  expect(git(dir, 'worktree', 'list').split('\n')).toHaveLength(1);
});

test('what is missing is named with its fix', async () => {
  const dir = repository({ ...FILES, ...config({ instructions: ['gone.md'] }) });
  commit(dir, FILES);
  await expect(packs(dir, { base: 'mian' })).rejects.toThrow(/"mian" is not in this repository.*git fetch/);
  await expect(packs(dir, { base: '--help' })).rejects.toThrow(/is not in this repository/);
  await expect(packs(dir, { base: 'HEAD~1' })).rejects.toThrow(/^At HEAD~1: .*"gone.md" matches no file/);
  await expect(packs(dir, {})).rejects.toThrow(/Say what to compare/);
  await expect(packs(folder(FILES))).rejects.toThrow(/git init/);
  const shallow = folder();
  git(shallow, 'clone', '--depth', '1', `file://${dir}`, '.');
  await expect(packs(shallow, { base: 'HEAD~1' })).rejects.toThrow(/shallow clone.*fetch-depth: 0/);
});

test('a change may delete the last match of a glob, but a glob that no arm matches is a mistake', async () => {
  const dir = repository(FILES);
  rmSync(join(dir, 'skills'), { recursive: true });
  expect((await packs(dir)).map(({ skills }) => skills.length)).toEqual([2, 0]);
  commit(dir);
  await expect(packs(dir)).rejects.toThrow(/"skills\/\*" matches nothing in either arm/);
});

test('an absolute path is read from the ref too', async () => {
  const dir = repository({ 'a.md': 'old' });
  commit(dir, config({ instructions: [join(dir, 'a.md')] }));
  writeFiles(dir, { 'a.md': 'new' });
  expect((await packs(dir)).map(({ instructions }) => instructions[0].text)).toEqual(['old', 'new']);
});

test('Ctrl-C during a build ends it, and leaves no worktree', async () => {
  const started = join(folder(), 'started');
  const dir = repository(config({ build: `touch ${started}; exec sleep 100`, instructions: ['out.md'] }));
  const { child, exited } = spawnDuress(dir, 'compare --base main');
  await expect.poll(() => existsSync(started), { timeout: 50_000 }).toBe(true);
  expect(git(dir, 'worktree', 'list').split('\n')).toHaveLength(2);
  child.kill('SIGINT');
  expect((await exited).stderr).toMatch(/Interrupted/);
  expect(git(dir, 'worktree', 'list').split('\n')).toHaveLength(1);
}, 60_000);
