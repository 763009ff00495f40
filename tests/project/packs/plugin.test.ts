import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { pluginTree } from '../../../src/agents/coding/plugins.ts';
import { hooksOf } from '../../../src/core/plugin.ts';
import { hookParts } from '../../../src/project/packs/hooks.ts';
import { loadPack } from '../../../src/project/packs/load-pack.ts';
import { openProject } from '../../../src/project/project.ts';
import { resolveSkill } from '../../../src/project/skills.ts';
import { duress } from '../../support/cli.ts';
import { folder, writeFiles } from '../../support/folder.ts';
import { repository, skill, task } from '../../support/repository.ts';
import { scriptedModel } from '../../support/scripted-model.ts';

const hook = (command) => [{ hooks: [{ type: 'command', command }] }];
const FILES = {
  'duress.yaml': { agent: { type: 'claude-code', plugins: ['.'] } },
  '.gitignore': '.env\n.duress\n',
  '.env': 'KEY=1',
  '.claude-plugin/plugin.json': { name: 'kit' },
  'hooks/hooks.json': { hooks: { SessionStart: hook('sh "$CLAUDE_PLUGIN_ROOT/hooks/start"'), Stop: hook('true') } },
  'hooks/start': 'echo hello',
  'agents/reviewer.md': 'Review.',
  'skills/a/SKILL.md': skill('a', 'Say alpha.'),
  'skills/b/SKILL.md': skill('b', 'Say beta.'),
  'scenarios/one.yaml': task('one', 'alpha', { workspace: '../app', skill_under_test: 'a' }),
  'app/index.js': '',
};
const packOf = (dir) => loadPack(dir, { plugins: ['.'] });
const installed = (pack) =>
  pluginTree(pack.plugins[0], pack, { folder: () => '', manifests: [] }).map(({ path }) => path.slice(1));

describe('a plugin', () => {
  it('is installed whole, less its tests and what is private, and prove takes one skill out', () => {
    const { green, red } = resolveSkill(openProject({ dir: folder(FILES) }), 'kit:a');
    const rest = ['.claude-plugin/plugin.json', '.gitignore', 'agents/reviewer.md', 'hooks/hooks.json', 'hooks/start'];
    expect(installed(green)).toEqual([...rest, 'skills/a/SKILL.md', 'skills/b/SKILL.md']);
    expect(installed(red)).toEqual([...rest, 'skills/b/SKILL.md']);
  });

  it.each(['hooks/start', 'agents/reviewer.md', 'commands/go.md'])('has %s in its hash', (path) => {
    expect(packOf(folder({ ...FILES, [path]: 'Changed.' })).hash).not.toBe(packOf(folder(FILES)).hash);
  });

  it('has a part for each hook', () => {
    const left = hookParts(packOf(folder(FILES))).map(({ name, without }) => [
      name,
      hooksOf(without.plugins[0]).map(({ event }) => event),
    ]);
    expect(left).toEqual([
      ['kit > SessionStart hook', ['Stop']],
      ['kit > Stop hook', ['SessionStart']],
    ]);
  });

  it('is refused when a CLI would pass over its hooks', () => {
    expect(() => packOf(folder({ ...FILES, 'hooks/hooks.json': '{ "hooks": {}, }' }))).toThrow(
      /hooks\/hooks.json: .*not JSON/,
    );
  });

  it.each([
    ['claude-code', []],
    ['codex', [/Codex cannot carry .*: "the subagent agents\/reviewer.md"\.$/]],
    ['gemini-cli', [/Gemini CLI cannot carry .*: "the hook SessionStart".*"the hook Stop"\.$/]],
  ])('says before spending what %s cannot carry', async (agent, expected) => {
    const { json } = await duress(folder(FILES), `test --agent ${agent} --dry-run --json`);
    expect(json.warnings.filter((own) => own.includes('carry'))).toEqual(
      expected.map((own) => expect.stringMatching(own)),
    );
  });

  it('cannot pass a comparison of a hook that the agent does not run', async () => {
    const { spec } = await scriptedModel(() => 'alpha');
    const files = {
      'duress.yaml': { agent: { model: spec(), plugins: ['.'] } },
      'scenarios/one.yaml': task('one', 'alpha'),
    };
    const dir = repository({ ...FILES, ...files });
    rmSync(join(dir, 'hooks'), { recursive: true });
    const { json } = await duress(dir, 'compare --base main --reps 1 --rule every-metric --json');
    expect([json.result, json.untrusted]).toEqual(['inconclusive', [expect.stringContaining('cannot carry')]]);
  });

  it('names a script that a hook lacks', async () => {
    const dir = folder({ ...FILES, '.gitignore': 'start\n' });
    expect((await duress(dir, 'validate --json')).json.warnings.join()).toContain(
      'names hooks/start, which is missing',
    );
  });
});

it('leaves no linked copy of a skill in the arm without it', () => {
  const dir = folder(FILES);
  symlinkSync('../a/SKILL.md', join(dir, 'skills/b/a.md'));
  const { green, red } = resolveSkill(openProject({ dir }), 'a');
  expect([green, red].map((pack) => installed(pack).includes('skills/b/a.md'))).toEqual([true, false]);
});

it("delivers a skill's binary files, and its links to shared files of the project alone", () => {
  const bytes = Uint8Array.of(0, 255, 254, 13, 10);
  const dir = repository({
    ...FILES,
    'skills/a/logo.png': bytes,
    'shared/guide.md': 'Guide.',
    'shared/case.yaml': task('x', 'y'),
  });
  writeFiles(dir, { 'shared/.env': 'KEY=1' });
  const links = {
    docs: '../../shared',
    env: '../../.env',
    key: '../../scenarios/one.yaml',
    up: '../..',
    away: folder({ 'a.md': 'A.' }),
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, 'skills/a', name));
  const [{ files, leftOut }] = loadPack(dir, { skills: ['skills/a'] }).skills;
  expect(files).toEqual([
    { path: 'docs/guide.md', base64: btoa('Guide.') },
    { path: 'logo.png', base64: Buffer.from(bytes).toString('base64') },
  ]);
  expect(leftOut.map(({ path }) => path)).toEqual(['away', 'docs/.env', 'docs/case.yaml', 'env', 'key', 'up']);
});
