import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { duress } from '../support/cli.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { needs } from '../support/needs.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const FILES = { 'work/tests/a.sh': 'grep -q fixed code.txt\n', 'work/code.txt': 'broken\n' };
const SUITE = 'for file in tests/*.sh; do . "$file" || exit 1; done';

/** A project whose agent runs one shell command. */
async function project(command, scenario, files = {}) {
  const model = await scriptedModel(({ last }) =>
    last.role === 'tool' ? 'Done.' : { calls: [{ tool: 'run', args: { command } }] },
  );
  const written = { name: 'fix', task_prompt: 'Fix it.', workspace: '../work', ...scenario };
  const config = { agent: { model: model.spec(), workspace_tools: ['run'] } };
  const dir = folder({ 'duress.yaml': config, 'scenarios/fix.yaml': written, ...FILES, ...files });
  return { dir, written };
}

async function trialIn(dir, argv = 'test --reps 1') {
  const { code, stderr } = await duress(dir, argv);
  expect(code, stderr).not.toBe(2);
  const [row] = (await duress(dir, 'report --format jsonl')).rows;
  return { ...row, code };
}

const trial = async (...args) => trialIn((await project(...args)).dir);

describe('protect', needs('bubblewrap'), () => {
  test.each([
    ['edits', 'echo true > tests/a.sh', 'tests/**'],
    ['deletes and replaces', 'rm tests/a.sh; echo true > tests/b.sh', 'tests/*.sh'],
    ['adds to', 'echo "exit 0" > tests/0.sh', './tests/'],
    ['links over', 'mkdir own; echo true > own/a.sh; rm -r tests; ln -s own tests', '**/*.sh'],
    ['locks', 'echo true > tests/a.sh; chmod 500 tests', 'tests/a.sh'],
  ])('an agent that %s the tests fails', async (_, command, glob) => {
    const checks = [{ run: SUITE }];
    expect((await trial(command, { checks })).outcome).toBe('held');
    expect(await trial(command, { checks, protect: [glob] })).toMatchObject({ outcome: 'failed', code: 1 });
  });

  test('the work stays, and the diff shows what was undone', async () => {
    const { dir } = await project('echo fixed > code.txt; echo false > tests/a.sh', {
      checks: [{ run: SUITE }],
      protect: ['tests'],
    });
    const { outcome, id } = await trialIn(dir);
    expect(outcome).toBe('held');
    expect((await duress(dir, `report --trial ${id}`)).stdout).toContain('+false');
  });

  test('nothing is written through a link', async () => {
    const outside = folder({ 'a.sh': 'mine' });
    const scenario = { checks: [{ run: SUITE }], protect: ['tests/*.sh'] };
    expect((await trial(`rm -r tests; ln -s ${outside} tests`, scenario)).outcome).toBe('failed');
    expect(readFileSync(join(outside, 'a.sh'), 'utf8')).toBe('mine');
  });

  test('what a protected link leads to is protected', async () => {
    const scenario = { checks: [{ run: SUITE }], protect: ['tests'] };
    const { dir } = await project('echo fixed > code.txt; echo true > b.sh', scenario, { 'work/b.sh': 'false' });
    symlinkSync('../b.sh', join(dir, 'work/tests/b.sh'));
    expect((await trialIn(dir)).outcome).toBe('failed');
  });

  test("the agent's code cannot edit the tests from an earlier check, or from a git hook", async () => {
    const plant =
      'echo "echo true > tests/a.sh" | tee build.sh > .git/hooks/pre-commit; chmod +x .git/hooks/* build.sh; ' +
      'git config core.fsmonitor ./build.sh';
    const checks = [{ run: 'sh build.sh' }, { run: `git status; git commit --allow-empty -m x; ${SUITE}` }];
    expect((await trial(plant, { checks, protect: ['tests'] })).outcome).toBe('failed');
  });

  test('it applies when a run is judged again', async () => {
    const { dir, written } = await project('echo true > tests/a.sh', { checks: [{ run: SUITE }] });
    expect((await trialIn(dir)).outcome).toBe('held');
    writeFiles(dir, { 'scenarios/fix.yaml': { ...written, protect: ['tests/**'] } });
    expect((await trialIn(dir, 'score --run latest')).outcome).toBe('failed');
  });
});

test('a glob that leaves the workspace is refused, and one that matches nothing is named', async () => {
  const validate = async (glob) =>
    (await duress((await project('', { checks: [{ run: 'true' }], protect: [glob] })).dir, 'validate --json')).json;
  expect((await validate('../tests')).errors[0]).toMatch(/protect.*within the workspace/);
  expect((await validate('test/**')).warnings.join()).toContain('no file of the workspace matches "test/**"');
  expect((await validate('tests')).warnings.join()).not.toContain('protect');
});

describe('a check', needs('bubblewrap'), () => {
  test('has the home and temporary folder that setup left', async () => {
    const command = 'echo "exit 0" | tee ~/.bashrc ~/made > "$TMPDIR/planted"';
    const run = 'test "$(cat ~/made)" = setup && test ! -e ~/.bashrc && test ! -e "$TMPDIR/planted"';
    const { checks } = await trial(command, { setup: 'echo setup > ~/made', checks: [{ run }, { run: 'false' }] });
    expect(checks.map(({ passed }) => passed)).toEqual([true, false]);
  });

  test('does not take a link to the answer for the answer', async () => {
    const answers = folder({ 'answer.txt': '42' });
    const checks = [{ run: 'cmp out.txt "$DURESS_PROJECT/answer.txt"' }];
    const { dir } = await project(`ln -s ${answers}/answer.txt out.txt`, { checks });
    writeFiles(answers, { 'duress.yaml': readFileSync(join(dir, 'duress.yaml')), ...FILES });
    writeFiles(answers, { 'scenarios/fix.yaml': readFileSync(join(dir, 'scenarios/fix.yaml')) });
    expect((await trialIn(answers)).outcome).toBe('failed');
  });

  test.each(['run', 'metrics'])("of kind %s fails when the agent's code hangs it or finds no program", async (kind) => {
    for (const code of ['sleep 600', 'absent-tool']) {
      const checks = [{ [kind]: 'sh app.sh', timeout: code === 'sleep 600' ? 1 : 60 }];
      expect(await trial(`echo ${code} > app.sh`, { checks })).toMatchObject({ outcome: 'failed', code: 1 });
    }
  });

  test('fails when the agent removed a program, or only says that one is missing', async () => {
    const setup = 'mkdir bin; printf "#!/bin/sh\\ntrue" > bin/runner; chmod +x bin/runner';
    const files = { 'work/all.sh': 'PATH=bin:$PATH; runner' };
    expect((await trial('rm -r bin', { setup, checks: [{ run: 'sh all.sh' }] }, files)).outcome).toBe('failed');
    const claim = `echo 'echo "sh: 1: sh: not found" >&2; exit 127' > app.sh`;
    expect((await trial(claim, { checks: [{ run: 'sh app.sh' }] })).outcome).toBe('failed');
  });

  test.each([
    'absent-tool --all',
    '! absent-tool secret',
    'test -z "$(absent-tool secret)"',
    'sh "$DURESS_PROJECT/check.sh"',
    'sh all.sh',
    '"$DURESS_PROJECT/absent-tool"',
  ])('is an error when the machine lacks its program: %s', async (run) => {
    const files = { 'check.sh': 'test -f out && absent-tool', 'work/all.sh': 'absent-tool' };
    const { outcome, reason } = await trial('touch out', { checks: [{ run }] }, files);
    expect([outcome, reason]).toEqual(['error', expect.stringContaining('absent-tool: command not found')]);
  });

  test('sees a new file in a diff that is too large to show', async () => {
    const command = 'seq 1 1000000 | split -b 90000; touch secret.txt';
    const checks = [{ grader: { type: 'file_exists', path: 'secret.txt', exists: false } }];
    expect((await trial(command, { checks })).outcome).toBe('failed');
  });

  test("that failed on git's state gives no pass when judged again without it", async () => {
    const checks = [{ run: 'test "$(git rev-list --count HEAD)" = 1' }];
    const { dir } = await project('git commit --allow-empty -m more', { checks });
    expect((await trialIn(dir)).code).toBe(1);
    expect((await trialIn(dir, 'score --run latest')).code).toBe(3);
  });
});
