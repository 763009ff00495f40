import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withoutSkill } from '../../../src/core/pack.ts';
import { prove } from '../../../src/index.ts';
import { atRef, packAt } from '../../../src/project/git/revision.ts';
import { loadPack } from '../../../src/project/packs/load-pack.ts';
import { openProject } from '../../../src/project/project.ts';
import { loadScenarios } from '../../../src/project/scenarios.ts';
import { currentArm } from '../../../src/runs/arms.ts';
import { makePlan } from '../../../src/runs/plan/plan.ts';
import { folder, writeFiles } from '../../support/folder.ts';
import { commit, git, repository, skill, task } from '../../support/repository.ts';

const model = { name: 'm', base_url: 'http://127.0.0.1:1/v1' };
const BASE = {
  'duress.yaml': { agent: { model, skills: ['skills/*'] } },
  'skills/a/SKILL.md': skill('a', 'Run scripts/lint.sh.'),
  'skills/a/scripts/lint.sh': 'true',
};
const paths = (tree) => tree.map(({ path }) => path);
const names = ({ skills }) => skills.map(({ name }) => name);
const link = (dir, path, target) => symlinkSync(target, join(dir, path));

async function planOf(dir, selected = () => true) {
  const project = openProject({ dir });
  const arm = await currentArm(project);
  const written = loadScenarios(project, arm.pack).filter(selected);
  const cases = written.map((own) => ({ ...own, first: 1, last: 1, fixed: true }));
  return makePlan(project, {}, { kind: 'test', arms: [arm], cases, settings: {} });
}

function packOfHead(dir) {
  const project = openProject({ dir });
  return atRef(project, 'HEAD', async (revision) => (await packAt(project, revision, undefined)).pack);
}

describe('an answer key', () => {
  const checks = [{ run: 'sh "$DURESS_PROJECT/skills/a/grade.sh"; sh $DURESS_PROJECT/skills/a/scripts/lint.sh' }];

  test("in a skill's folder is in no pack, from the working tree or a ref", async () => {
    const dir = repository({
      ...BASE,
      'skills/a/tests/one.yml': task('one', 'x', { workspace: 'start', checks }),
      'skills/a/tests/start/hidden.test.js': '',
      'skills/a/grade.sh': '',
      'skills/a/slip.yaml': 'name: two\ntask_prompt: [',
      'skills/a/suite.json': { evals: [{ prompt: 'Go.', assertions: ['x'] }] },
      'skills/a/triggers.json': [{ query: 'Go.', should_trigger: true }],
      'skills/a/case/prompt.md': 'Go.',
      'skills/a/case/graders/one.md': 'x',
      'skills/a/settings.yaml': { prompt: 'Go.', checks: ['spelling'] },
    });
    for (const pack of [loadPack(dir, { skills: ['skills/*'] }), await packOfHead(dir)]) {
      expect(paths(pack.skills[0].files)).toEqual(['scripts/lint.sh', 'settings.yaml']);
    }
    const { instructions } = loadPack(dir, { skills: ['skills/*'], instructions: ['skills/**/*.{md,yml,js}'] });
    expect(paths(instructions)).toEqual(['skills/a/SKILL.md']);
  });

  test('that a scenario from elsewhere keeps there is in no arm', async () => {
    const dir = folder({ ...BASE, 'scenarios/one.yaml': task('one', 'x', { checks }), 'skills/a/grade.sh': '' });
    const { arms, warnings } = await planOf(dir);
    expect(paths(arms[0].pack.skills[0].files)).toEqual(['scripts/lint.sh']);
    expect(warnings.join()).toMatch(/skill a is copied without .*grade\.sh/);
  });

  test('of a scenario that is not being run is in no workspace', async () => {
    const dir = folder({
      ...BASE,
      'scenarios/one.yaml': task('one', 'x', { workspace: '..' }),
      'scenarios/two.yaml': task('two', 'x'),
      'code.js': '',
    });
    const { cases } = await planOf(dir, ({ scenario }) => scenario.name === 'one');
    expect(paths(cases[0].workspace)).toEqual(['code.js']);
  });
});

test("a workspace with a copy of one arm's skill is refused", async () => {
  const dir = folder({
    ...BASE,
    'scenarios/one.yaml': task('one', 'x', { workspace: '../work', skill_under_test: 'a' }),
    'work/docs/rules.md': BASE['skills/a/SKILL.md'].replaceAll('\n', '\r\n'),
  });
  await expect(prove('a', { dir, dryRun: true })).rejects.toThrow(/holds docs\/rules\.md, so every arm/);
  expect((await planOf(dir)).cases).toHaveLength(1);
});

describe('what is private', () => {
  const files = (more = {}) => ({
    ...BASE,
    '.gitignore': '.env\ndist/\n',
    'scenarios/one.yaml': task('one', 'x', { workspace: '../work', ...more }),
    'work/code.js': '',
    'work/deep/.env': 'PRIVATE',
    'skills/a/.env': 'PRIVATE',
  });

  test.each([repository, folder])('is in no plan, and is named (%#)', async (make) => {
    const dir = make(files());
    const outside = folder({ key: 'PRIVATE' });
    link(dir, 'work/keys', outside);
    link(dir, 'work/alias', 'deep/.env');
    link(dir, 'work/same.js', 'code.js');
    link(dir, 'skills/a/key', join(outside, 'key'));
    const { cases, arms, warnings } = await planOf(dir);
    expect(paths(cases[0].workspace)).toEqual(['code.js', 'same.js']);
    expect(paths(arms[0].pack.skills[0].files)).toEqual(['scripts/lint.sh']);
    for (const told of [
      /skill a.*ignores: "\.env/,
      /skill a.*outside.*key/,
      /work.*deep\/\.env/,
      /work.*outside.*keys/,
    ]) {
      expect(warnings).toContainEqual(expect.stringMatching(told));
    }
  });

  test('is copied when files names it', async () => {
    const { cases } = await planOf(repository(files({ files: { '.env': '../work/deep/.env' } })));
    expect(paths(cases[0].workspace)).toEqual(['code.js', '.env']);
  });

  test('is not what was committed, in the working tree or at a ref', async () => {
    const dir = repository({ ...files(), 'skills/a/.gitignore': '.env' });
    git(dir, 'add', '--force', 'skills/a/.env');
    commit(dir);
    const pack = await packOfHead(dir);
    expect(paths(pack.skills[0].files)).toContain('.env');
    expect(loadPack(dir, { skills: ['skills/*'] }).hash).toBe(pack.hash);
  });

  test.each([repository, folder])('is not all of a folder that is ignored whole (%#)', (make) => {
    const dir = make({ ...files(), 'dist/b/SKILL.md': 'B', 'dist/b/notes.md': '', 'dist/b/.env': 'PRIVATE' });
    expect(paths(loadPack(dir, { skills: ['dist/b'] }).skills[0].files)).toEqual(['notes.md']);
  });
});

describe('a skill that is a link', () => {
  function linked(target = () => '../vendor/linked') {
    const dir = repository({ ...BASE, 'vendor/linked/SKILL.md': skill('linked', 'Old.') });
    link(dir, 'skills/linked', target(dir));
    commit(dir);
    return dir;
  }

  test.each([
    'skills/*',
    'skills',
    'skills/*/',
    'skills/**',
    'skills/*/SKILL.md',
    '{skills/*,none/*}',
    's*/{a,linked}',
  ])('is taken by %s, and is an error when broken', (pattern) => {
    const dir = linked();
    expect(names(loadPack(dir, { skills: [pattern] }))).toEqual(['a', 'linked']);
    rmSync(join(dir, 'vendor'), { recursive: true });
    expect(() => loadPack(dir, { skills: [pattern] })).toThrow(/skills\/linked: this is a link to \.\.\/vendor/);
  });

  test.each([undefined, (dir) => join(dir, 'vendor/linked')])('is read as the ref has it (%#)', async (target) => {
    const dir = linked(target);
    writeFiles(dir, { 'vendor/linked/SKILL.md': skill('linked', 'New.') });
    expect((await packOfHead(dir)).skills[1].text).toContain('Old.');
  });

  test('is an error at a ref that lacks its target', async () => {
    await expect(packOfHead(linked(() => '../gone'))).rejects.toThrow(/At HEAD: skills\/linked: this is a link/);
  });

  test('counts once beside its target', () => {
    expect(names(loadPack(linked(), { skills: ['skills/*', 'vendor/*'] }))).toEqual(['a', 'linked']);
  });

  test('is hidden from the agent where it really is', async () => {
    const dir = linked(() => folder({ 'SKILL.md': skill('linked', 'Old.') }));
    expect((await planOf(dir)).hidden).toEqual(['skills/linked']);
  });

  test('is not left in the arm without it, as an instruction or within another skill', () => {
    const dir = linked();
    writeFiles(dir, { 'skills/a/inner/SKILL.md': skill('inner', 'Inner.') });
    const pack = loadPack(dir, { skills: ['skills/*', 'skills/a/inner'], instructions: ['vendor'] });
    expect(withoutSkill(pack, pack.skills[1]).instructions).toEqual([]);
    expect(paths(withoutSkill(pack, pack.skills[2]).skills[0].files)).toEqual(['scripts/lint.sh']);
  });
});
