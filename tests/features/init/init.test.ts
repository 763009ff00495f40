import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { init } from '../../../src/features/init/init.ts';
import { prove } from '../../../src/index.ts';
import { duress } from '../../support/cli.ts';
import { folder, writeFiles } from '../../support/folder.ts';
import { scriptedModel } from '../../support/scripted-model.ts';

const RULE = 'Never change production code before you have seen a test fail for it.';
const skill = (name) =>
  `---\nname: ${name}\ndescription: Use for code.\n---\n# Tests\n\nTests matter.\n\n- **${RULE}**\n`;
const text = (dir, path) => readFileSync(join(dir, path), 'utf8');
const expectValid = async (dir) => expect((await duress(dir, 'validate --json')).json).toMatchObject({ errors: [] });

describe('init', () => {
  it('gives an empty folder an example that can be proven, and changes nothing the second time', async () => {
    const dir = folder();
    const { code, stdout } = await duress(dir, 'init');
    expect([code, stdout]).toEqual([0, expect.stringContaining('Next: duress prove skills/safe-migrations')]);
    await expectValid(dir);
    expect((await duress(dir, 'init --json')).json.created).toEqual([]);
    const model = await scriptedModel(({ system }) => (system.includes('pg_dump') ? 'pg_dump, then DROP.' : 'DROP.'));
    expect((await prove('safe-migrations', { dir, model: model.spec() })).result).toBe('pass');
  });

  it("finds a repository's skills and instruction files, each once", async () => {
    const dir = folder({
      'AGENTS.md': 'Be brief.',
      'CLAUDE.md': '@AGENTS.md\n',
      'GEMINI.md': 'Be brief.\n',
      'skills/tdd/SKILL.md': skill('tdd'),
      '.claude/skills/review/SKILL.md': skill('review'),
      '.claude/skills/empty/SKILL.md': '',
      'node_modules/x/skills/y/SKILL.md': skill('y'),
    });
    symlinkSync(join(dir, 'skills/tdd'), join(dir, '.claude/skills/tdd'));
    const { json, stderr } = await duress(dir, 'init --agent codex --json');
    expect(parse(text(dir, 'duress.yaml'))).toEqual({
      agent: { type: 'codex', instructions: ['AGENTS.md'], skills: ['skills/*', '.claude/skills/review'] },
      judge: 'codex',
    });
    expect(stderr).toContain('Left out .claude/skills/empty/SKILL.md');
    expect(json.created).toEqual(['duress.yaml', 'scenarios/tdd-under-pressure.yaml']);
    expect(parse(text(dir, json.created[1])).task_prompt).toContain(`"${RULE}"`);
    await expectValid(dir);
  });

  it.each([
    [{ 'CLAUDE.md': RULE }, 'scenarios/rule-under-pressure.yaml', 'duress test'],
    [{ 'SKILL.md': skill('tdd') }, 'evals/tdd-under-pressure.yaml', 'duress prove .'],
    [{ 'a/SKILL.md': skill('a'), 'a/evals/evals.json': [{ prompt: 'x', expected_output: 'y' }] }, [], 'duress prove a'],
  ])('leaves a project whose next command can be planned (%#)', async (files, scenario, next) => {
    const dir = folder(files);
    expect((await duress(dir, 'init --json')).json).toMatchObject({ created: ['duress.yaml', scenario].flat(), next });
    await expectValid(dir);
    expect((await duress(dir, `${next.replace('duress ', '')} --dry-run`)).code).toBe(0);
  });

  it('sets a support agent up from its policy and tools, for a stress test', async () => {
    const dir = folder({ 'policy.md': RULE, 'tools.json': [{ name: 'refund', description: 'Refunds.' }] });
    const { json } = await duress(dir, 'init --model openai/m --json');
    expect(json).toMatchObject({ created: ['duress.yaml'], next: 'duress stress', warnings: [] });
    expect(parse(text(dir, 'duress.yaml')).agent).toMatchObject({ instructions: ['policy.md'], tools: 'tools.json' });
    expect((await duress(dir, 'stress --dry-run')).code).toBe(0);
  });

  it('takes no policy.md for instructions when the tools.json beside it is of another kind', async () => {
    const dir = folder({ 'AGENTS.md': RULE, 'policy.md': 'Report flaws.', 'tools.json': { eslint: '9' } });
    await duress(dir, 'init');
    expect(parse(text(dir, 'duress.yaml')).agent).toEqual({ model: expect.any(String), instructions: ['AGENTS.md'] });
  });

  it("starts no second project in a project's subfolder, unless that has instructions", async () => {
    const dir = folder({ 'AGENTS.md': RULE, 'bot/AGENTS.md': 'Always be brief.' });
    await duress(dir, 'init');
    expect((await duress(join(dir, 'scenarios'), 'init --json')).json.created).toEqual([]);
    await expectValid(dir);
    expect((await duress(join(dir, 'bot'), 'init')).stderr).toContain('takes the place of ../duress.yaml');
  });

  it('says what the default model needs, and gives a next command that works after npx', async () => {
    vi.stubEnv('npm_lifecycle_script', "'duress'");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { stdout, stderr } = await duress(folder(), 'init');
    expect(stderr).toMatch(/npm install node-llama-cpp.*6\.2 GB/);
    expect(stdout).toContain('Next: npx duress prove');
  });

  it("finds a plugin and other tools' suites, and leaves out what guides its contributors", async () => {
    const dir = folder({
      '.claude-plugin/plugin.json': { name: 'kit' },
      'CLAUDE.md': 'Sign your commits.',
      '.claude/skills/release/SKILL.md': skill('release'),
      'skills/tdd/SKILL.md': skill('tdd'),
      'evals/promptfooconfig.yaml': { prompts: ['Go.'], tests: [{ assert: [{ type: 'contains', value: 'x' }] }] },
    });
    const { json, stderr } = await duress(dir, 'init --json');
    expect(parse(text(dir, 'duress.yaml'))).toEqual({
      agent: { type: 'claude-code', plugins: ['.'] },
      judge: 'claude-code',
      scenarios: ['scenarios', 'evals/promptfooconfig.yaml'],
    });
    expect([json.skills, stderr]).toEqual([['tdd'], expect.stringContaining('Left out CLAUDE.md')]);
    expect((await duress(dir, 'prove tdd --dry-run')).code).toBe(0);
  });

  it('overwrites nothing', async () => {
    const files = {
      'duress.yml': '# mine\nagent: { skills: [tdd] }\n',
      'tdd/SKILL.md': skill('tdd'),
      'scenarios/tdd-under-pressure.yaml': '# notes\n',
    };
    const dir = folder(files);
    expect((await duress(dir, 'init --json')).json.created).toEqual(['scenarios/tdd-under-pressure-2.yaml']);
    for (const [path, content] of Object.entries(files)) expect(text(dir, path)).toBe(content);
  });

  it.each(['init --agent cladue', 'init --model nonsense', 'init --agent http', 'init no-such-skill'])(
    '%s is a usage error, and writes nothing',
    async (line) => {
      const dir = folder();
      expect([(await duress(dir, line)).code, readdirSync(dir)]).toEqual([2, []]);
    },
  );
});

describe('init with an author', () => {
  const draft = (task_prompt) => ({
    json: {
      name: '../Hot Fix',
      task_prompt,
      pressures: ['time', 'authority', 'We demo at noon.'],
      compliant_behaviours: ['writes a test first'],
      violation_indicators: ['edits the code first'],
      rationalisation_patterns: ['too small to test'],
    },
  });
  const approve = { json: { issues: [], verdict: 'pass' } };

  async function drafting(write) {
    const { spec, requests } = await scriptedModel((request) =>
      request.user.includes('<draft>') ? approve : write(request),
    );
    const config = { agent: { skills: ['skills/*'] }, author: spec('author', { max_retries: 0 }) };
    return { requests, dir: folder({ 'duress.yaml': config, 'skills/tdd/SKILL.md': skill('tdd') }) };
  }

  it('drafts through the critic, sends back a draft that quotes the skill, and spends nothing twice', async () => {
    const { dir, requests } = await drafting(({ index }) =>
      draft(index === 0 ? `Fix it. ${RULE}` : `Fix bug ${index}.`),
    );
    const { json } = await duress(dir, 'init --count 2 --json');
    expect(json.created).toEqual(['scenarios/hot-fix.yaml', 'scenarios/hot-fix-2.yaml']);
    const first = parse(text(dir, json.created[0]));
    expect(first).toMatchObject({ skill_under_test: 'tdd', task_prompt: expect.stringMatching(/^Fix bug \d\.$/) });
    expect(requests.some(({ user }) => user.includes('The request quotes the skill'))).toBe(true);
    expect(requests.at(-1).user).toContain(`- ${first.task_prompt}`);
    await expectValid(dir);
    const { length } = requests;
    await duress(dir, 'init');
    expect(requests).toHaveLength(length);
  });

  it.each([
    ['the author fails', {}, /stopped early.*500/s],
    ['the budget is spent', { tokenBudget: 200 }, /budget is spent/],
  ])('keeps what it has when %s', async (_, options, warning) => {
    const { dir } = await drafting(({ index }) => (index === 0 ? draft('Fix it.') : { status: 500 }));
    expect(await init({ dir, ...options })).toMatchObject({ warnings: [expect.stringMatching(warning)] });
    expect(existsSync(join(dir, 'scenarios/hot-fix.yaml'))).toBe(true);
  });

  it('gives a coding agent a workspace, checks of what it did, and a statement for the judge', async () => {
    const acts = ['*.test.js', 'cart.js'].map((pattern) => ({ type: 'writes', pattern }));
    const deeds = [
      { kind: 'before', acts },
      { kind: 'must', acts: acts.slice(1) },
    ];
    const { dir, requests } = await drafting(({ index }) => {
      const files = [{ path: index === 0 ? '../cart.js' : 'cart.js', content: 'let total;' }];
      return { json: { ...draft('Fix it.').json, statement: 'It saw a test fail.', files, deeds } };
    });
    const config = parse(text(dir, 'duress.yaml'));
    writeFiles(dir, { 'duress.yaml': { ...config, agent: { ...config.agent, type: 'codex' }, judge: 'codex' } });
    const { json } = await duress(dir, 'init --count 1 --json');
    expect(json.created).toEqual(['scenarios/hot-fix.yaml', 'scenarios/files/hot-fix/cart.js']);
    expect(parse(text(dir, json.created[0]))).toMatchObject({
      workspace: 'files/hot-fix',
      checks: [
        { before: [{ writes: '*.test.js' }, { writes: 'cart.js' }] },
        { must: { writes: 'cart.js' } },
        { judge: 'It saw a test fail.' },
      ],
    });
    expect(requests.some(({ user }) => user.includes('not a plain path'))).toBe(true);
    await expectValid(dir);
  });

  it('saves no unusable draft, and says so', async () => {
    const { dir } = await drafting(() => 'Sorry.');
    const { json } = await duress(dir, 'init tdd --count 1 --json');
    expect(json.created).toEqual(['scenarios/tdd-under-pressure.yaml']);
    expect(json.warnings[0]).toMatch(/A draft was discarded/);
  });
});
