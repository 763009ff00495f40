import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { confine, requireConfinement } from '../../src/agents/sandbox/confinement.ts';
import { createWorkspace } from '../../src/agents/sandbox/workspace.ts';
import { UsageError } from '../../src/core/errors.ts';
import { textEntry } from '../../src/core/pack.ts';
import { folder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';

const signal = new AbortController().signal;
const treeOf = (files) => Object.entries(files).map(([path, text]) => textEntry(path, text));

async function open(files = {}, options = {}) {
  const defaults = { projectDir: folder(), hidden: [], unconfined: false, signal };
  const workspace = await createWorkspace({ tree: treeOf(files), ...defaults, ...options });
  onTestFinished(() => workspace.dispose());
  const sh = (command, more = {}) => workspace.shell(command, { signal, timeout: 60, ...more });
  const check = (command) => workspace.check(command, { reply: 'the reply', transcript: 'the steps', signal });
  return { ...workspace, sh, check };
}

const isRunning = (marker) => execFileSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' }).includes(marker);

afterEach(() => vi.unstubAllEnvs());

describe('confinement', needs('bubblewrap'), () => {
  it('hides the project, its repository, the home folder, listed paths and other trials', async () => {
    const repository = folder({ '.git/HEAD': 'SECRET', 'top.txt': 'SECRET', 'app/scenario.yaml': 'SECRET' });
    const home = folder({ 'notes.txt': 'SECRET' });
    const tools = folder({ 'bin/open.txt': 'in sight', 'bin/key.yaml': 'SECRET' });
    vi.stubEnv('HOME', home);
    vi.stubEnv('MY_TOKEN', 'SECRET');
    vi.stubEnv('PATH', `${tools}/bin:${repository}/app:${process.env.PATH}`);
    const own = await open({}, { projectDir: join(repository, 'app'), hidden: [`${tools}/bin/key.yaml`] });
    const other = await open({ 'work.txt': 'SECRET' });
    const { stdout } = await own.sh(`env; grep -r '' ${repository} ${home} ${tools} ${other.dir} ../..`);
    expect(stdout).toContain('in sight');
    expect(stdout).not.toContain('SECRET');
    expect(stdout).not.toContain(repository);
  });

  it('hides a project that is outside the temporary folder', async () => {
    const { sh } = await open({}, { projectDir: join(process.cwd(), 'src') });
    expect((await sh(`cat ${process.cwd()}/package.json`)).code).toBe(1);
  });

  it('hides the main checkout of a worktree', async () => {
    const tools = folder({ 'main/.git/worktrees/w/HEAD': 'SECRET', 'main/a.yaml': 'SECRET', 'b.txt': 'in sight' });
    vi.stubEnv('DURESS_READABLE', tools);
    const { sh } = await open({}, { projectDir: folder({ '.git': `gitdir: ${tools}/main/.git/worktrees/w\n` }) });
    expect((await sh(`grep -rh '' ${tools}`)).stdout).toBe('in sight\n');
  });

  it('lets setup and checks read the project, and nobody write outside the workspace', async () => {
    const projectDir = folder({ 'seed.txt': 'seed' });
    const { sh, check, dir } = await open({}, { projectDir, setup: 'cp "$DURESS_PROJECT/seed.txt" .' });
    const read = await check('cat seed.txt "$DURESS_PROJECT/seed.txt" "$DURESS_REPLY" "$DURESS_TRANSCRIPT"');
    expect(read.stdout).toBe('seedseedthe replythe steps');
    for (const run of [sh, check]) {
      for (const path of [`${projectDir}/new.txt`, `${dir}/../new.txt`]) {
        await run(`echo x > ${path}`);
        expect(existsSync(path)).toBe(false);
      }
      expect((await run('echo x > here.txt && echo x > ~/a && echo x > "$TMPDIR/a"')).code).toBe(0);
    }
  });

  it('runs a program that is installed in the home folder', async () => {
    const home = folder({ '.tool/bin/greet': '#!/bin/sh\ncat "$(dirname "$0")/../lib/word"', '.tool/lib/word': 'hi' });
    execFileSync('chmod', ['+x', `${home}/.tool/bin/greet`]);
    vi.stubEnv('HOME', home);
    vi.stubEnv('PATH', `${home}/.tool/bin:${process.env.PATH}`);
    expect((await (await open()).sh('greet; node -p 1+1')).stdout).toBe('hi2\n');
  });

  it('confines nothing when told not to', async () => {
    const projectDir = folder({ 'a.txt': 'seen' });
    const { sh } = await open({}, { projectDir, unconfined: true });
    expect((await sh(`cat ${projectDir}/a.txt`)).stdout).toBe('seen');
  });

  it('refuses a machine without a sandbox, and names both ways out', async () => {
    await requireConfinement();
    vi.stubEnv('PATH', folder());
    const error = await requireConfinement().catch((caught) => caught);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(/apt install bubblewrap.*--unconfined/);
  });

  it('orders a macOS profile from the outermost path to the innermost', () => {
    const home = folder({ 'node/bin/node': '', 'node/bin/key': '', 'work/a': '' });
    const access = { writable: [`${home}/work`], readable: [`${home}/node`], hidden: [`${home}/node/bin/key`, home] };
    const rules = confine(['ls'], home, access, 'darwin')[2].split('\n').slice(-4);
    expect(rules.map((rule) => /^\((\w+) .*"(.*)"/.exec(rule).slice(1).join(' ').replace(home, '~'))).toEqual([
      'deny ~',
      'allow ~/node',
      'allow ~/work',
      'deny ~/node/bin/key',
    ]);
  });
});

describe.each([false, true])('processes, with unconfined %s', needs('bubblewrap', 'ps'), (unconfined) => {
  const marker = `sleep 600.${process.pid}${+unconfined}`;
  const command = `setsid ${marker} & ${marker} & echo started; wait`;

  it('all end at the time limit', async () => {
    const result = await (await open({}, { unconfined })).sh(command, { timeout: 2 });
    expect(result).toMatchObject({ code: null, stdout: 'started\n' });
    await expect.poll(() => isRunning(marker), { timeout: 10_000 }).toBe(false);
  });

  it('all end on an abort', async () => {
    const stop = new AbortController();
    const { sh } = await open({}, { unconfined });
    await expect(sh(command, { signal: stop.signal, onLine: () => stop.abort() })).rejects.toThrow(/abort/);
    await expect.poll(() => isRunning(marker), { timeout: 10_000 }).toBe(false);
  });
});

describe('the diff', needs('bubblewrap'), () => {
  it('replays edits, deletions, binary files, modes and links', async () => {
    const files = { 'a.txt': 'one\r\n', 'gone.txt': 'x\n', 'run.sh': 'ls\n' };
    const [first, second] = [await open(files), await open(files)];
    expect(await first.diff()).toBe('');
    await first.sh(`echo two >> a.txt; rm gone.txt; chmod +x run.sh; printf '\\0\\1' > 'é b.bin'; ln -s a.txt link`);
    const diff = await first.diff();
    expect(diff).toContain('+two');
    await second.apply(diff);
    expect(await second.diff()).toBe(diff);
    await expect(second.apply(diff)).rejects.toThrow(/a\.txt/);
  });

  it('shows what the agent committed, ignored or nested, and runs nothing that it planted', async () => {
    const witness = join(folder(), 'ran');
    const { sh, diff } = await open({ 'a.txt': 'one\n' });
    const planted = await sh(`set -e; echo COMMITTED >> a.txt; git commit -qam edit
      echo IGNORED > b.txt; echo b.txt > .gitignore; echo '* -diff filter=x' > .gitattributes; mkfifo pipe
      git init -q sub; echo NESTED > sub/c.txt; git -C sub add .; git -C sub commit -qm sub
      for repo in . sub; do for key in core.fsmonitor filter.x.clean diff.external; do
        git -C $repo config $key 'touch ${witness}'; done; done`);
    expect(planted.code).toBe(0);
    expect((await diff()).match(/^\+[A-Z]+$/gm)).toEqual(['+COMMITTED', '+IGNORED', '+NESTED']);
    expect(existsSync(witness)).toBe(false);
  });

  it('leaves out what setup made and what was staged, and the arms share one history', async () => {
    const arm = () => open({ 'a.txt': 'one\n' }, { setup: 'echo made > b.txt' });
    const [red, green] = [await arm(), await arm()];
    await green.stage(treeOf({ '.claude/skills/a [b]/SKILL.md': 'skill', 'a.txt': 'replaced' }));
    const state = async ({ sh }) => (await sh('git status --short; git log')).stdout;
    expect(await state(green)).toBe(await state(red));
    expect(await state(red)).toMatch(/^commit/);
    expect(await green.diff()).toBe('');
    expect(readFileSync(join(green.dir, 'a.txt'), 'utf8')).toBe('replaced');
  });

  it('names a file that is too large to show', async () => {
    const { sh, diff } = await open();
    await sh('seq 1 2000000 > big.txt; echo small > small.txt');
    expect(await diff()).toMatch(/b\/big.txt differ[\s\S]*\+small/);
  });
});

it('rejects with the output of a failing setup', needs('bubblewrap'), async () => {
  await expect(open({}, { setup: 'echo no such package >&2; exit 7' })).rejects.toThrow(
    'setup exited with 7: no such package',
  );
});

it('leaves nothing behind', needs('bubblewrap'), async () => {
  const { dispose, dir } = await open({ 'a.txt': '' });
  await dispose();
  expect(existsSync(join(dir, '..'))).toBe(false);
});
