import { cpSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folder, writeFiles } from '../support/folder.ts';
import { obedient, pressure, SKILL } from '../support/migrations.ts';
import { needs } from '../support/needs.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const { devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const nodes = process.env.DURESS_TEST_NODES?.split(delimiter) ?? ['node'];

const TYPED = `
import { createCritic, loadScenario, prove, type Report, runPressureTest, scoreTranscript } from 'duress';
const scenario = loadScenario({ name: 'a', task_prompt: 'b', expect: 'c' });
export const score: number = scoreTranscript('text', scenario).score;
export const passed: boolean = (await runPressureTest(scenario)).passed;
export const report: Report = await prove('a', { reps: 2 });
export const trials: [number, number] = (await prove('a', { dryRun: true })).trials;
// @ts-expect-error The types are real ones.
await prove('a', { reps: 'two' });
export const critic: (...args: never[]) => unknown = createCritic;
`;

const SOURCES = {
  async tarball(run, dir) {
    const { stdout } = await run('npm', ['pack', '--silent', '--pack-destination', dir], { cwd: root });
    return join(dir, stdout.trim().split('\n').at(-1));
  },
  git: () => `git+${pathToFileURL(root)}`,
};

describe('the installed package', needs('nodes'), () => {
  // An install takes a minute, so the sources share out the versions of Node.
  const cases = Object.keys(SOURCES).map((source, index) => [source, nodes[index % nodes.length]]);

  test.each(cases)('from the %s, on %s', { timeout: 400_000 }, async (source, node) => {
    const skill = SKILL.replace('backups', 'safe-migrations');
    const dir = folder({ 'package.json': { type: 'module' }, 'skills/safe-migrations/SKILL.md': skill });
    const env = { PATH: `${dirname(node)}${delimiter}${process.env.PATH}`, VITEST: undefined };
    const run = execa({ cwd: dir, env });
    const tools = ['typescript', '@types/node', 'vitest'].map((name) => `${name}@${devDependencies[name]}`);
    await run('npm', [
      'install',
      '--no-audit',
      '--no-fund',
      '--prefer-offline',
      ...(source === 'git' ? ['--allow-git=root'] : []),
      await SOURCES[source](run, dir),
      ...tools,
    ]);
    const bin = (name) => join(dir, 'node_modules/.bin', name);

    await run(bin('duress'), ['init']);
    await run(bin('duress'), ['validate']);
    const model = await scriptedModel(obedient);
    writeFiles(dir, {
      'duress.yaml': { agent: { model: model.spec(), skills: ['skills/*'] }, scenarios: ['own.json'] },
      'own.json': pressure({ skill_under_test: 'safe-migrations' }),
      'typed.ts': TYPED,
    });
    const proof = JSON.parse((await run(bin('duress'), ['prove', 'safe-migrations', '--json'])).stdout);
    expect(proof.result).toBe('pass');

    const viewer = run(bin('duress'), ['view', '--port', '0'], { reject: false, all: true });
    onTestFinished(() => viewer.kill());
    let printed = '';
    viewer.all.on('data', (chunk) => (printed += chunk));
    const url = await vi.waitUntil(() => /http:\S+/.exec(printed)?.[0], 30_000);
    expect(await (await fetch(url)).text()).toContain('<script');
    expect(await (await fetch(new URL('/api/runs', url))).text()).toContain(proof.run);

    await run(bin('tsc'), [
      '--strict',
      '--noEmit',
      '--module',
      'nodenext',
      '--target',
      'es2023',
      '--types',
      'node',
      'typed.ts',
    ]);
    cpSync(join(root, 'examples/vitest'), dir, { recursive: true });
    await run(bin('vitest'), ['run']);
  });
});
