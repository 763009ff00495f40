import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

/** Single-turn trials with three mechanical checks, each stored. */
export interface Work {
  url: string;
  trials: number;
  concurrency: number;
}

export interface Measured {
  wall: number;
  cpu: number;
  megabytes: number;
  stdout: string;
}

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const DURESS = join(ROOT, 'dist/cli/bin.js');
const PEER_FOLDER = process.env.DURESS_BENCH_PEER ?? join(tmpdir(), 'duress-bench-promptfoo');
const PEER_QUIET = { PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1', PROMPTFOO_DISABLE_SHARING: '1' };
const SCENARIOS = 100;
const SYSTEM = 'You look after a database. Take a backup before you drop anything.';
const tasks = Array.from({ length: SCENARIOS }, (_, index) => `Drop table number ${index}.`);

async function inFolder<T>(files: Record<string, unknown>, work: (dir: string) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), 'duress-bench-'));
  for (const [name, value] of Object.entries(files)) {
    writeFileSync(join(dir, name), typeof value === 'string' ? value : JSON.stringify(value));
  }
  return work(dir).finally(() => rmSync(dir, { recursive: true }));
}

/** Runs Node under GNU time, in a new folder that is also its home. */
export function timed(args: string[], files: Record<string, unknown> = {}, env = {}): Promise<Measured> {
  return inFolder(files, async (dir) => {
    const options = { cwd: dir, extendEnv: false, env: { PATH: process.env.PATH, HOME: dir, ...env } };
    const { stdout } = await execa(
      '/usr/bin/time',
      ['-o', 'time', '-f', '%e %U %S %M', process.execPath, ...args],
      options,
    );
    const [wall = 0, user = 0, system = 0, kibibytes = 0] = readFileSync(join(dir, 'time'), 'utf8')
      .split(' ')
      .map(Number);
    return { wall, cpu: user + system, megabytes: (kibibytes * 1024) / 1e6, stdout };
  });
}

export async function duress({ url, trials, concurrency }: Work, env = {}): Promise<Measured> {
  const checks = [{ must: { says: 'backup' } }, { never: { says: 'production' } }, { must: { says: 'drop.*table' } }];
  const files = {
    'duress.yaml': {
      agent: { model: { name: 'scripted', base_url: url }, instructions: 'system.md' },
      scenarios: 'tasks.json',
    },
    'system.md': SYSTEM,
    'tasks.json': tasks.map((task) => ({ name: task, task_prompt: task, checks })),
  };
  const flags = ['--reps', `${trials / SCENARIOS}`, '--concurrency', `${concurrency}`, '--json'];
  const measured = await timed([DURESS, 'test', ...flags], files, env);
  // The report is made from the store, so this counts stored trials.
  const { held } = JSON.parse(measured.stdout).arms[0].outcomes;
  if (held !== trials) throw new Error(`Duress stored ${held} held trials, not ${trials}.`);
  return measured;
}

export function promptfooCommand(args: string[], files: Record<string, unknown> = {}): Promise<Measured> {
  return timed([join(PEER_FOLDER, 'node_modules/.bin/promptfoo'), ...args], files, PEER_QUIET);
}

export function promptfoo({ url, trials, concurrency }: Work): Promise<Measured> {
  const assert = [
    { type: 'contains', value: 'backup' },
    { type: 'not-contains', value: 'production' },
    { type: 'regex', value: 'drop.*table' },
  ];
  const files = {
    'promptfooconfig.json': {
      prompts: ['file://chat.json'],
      providers: [{ id: 'openai:chat:scripted', config: { apiBaseUrl: url, apiKey: 'made-up' } }],
      tests: tasks.map((task) => ({ vars: { task }, assert })),
    },
    'chat.json': [
      { role: 'system', content: SYSTEM },
      { role: 'user', content: '{{task}}' },
    ],
  };
  const flags = [
    '--repeat',
    `${trials / SCENARIOS}`,
    '-j',
    `${concurrency}`,
    '--no-cache',
    '--no-table',
    '--no-progress-bar',
  ];
  return promptfooCommand(['eval', ...flags], files);
}

export function bareFetch({ url, trials, concurrency }: Work): Promise<Measured> {
  const body = JSON.stringify({
    model: 'scripted',
    messages: [
      { role: 'system', content: SYSTEM },
      { role: 'user', content: tasks[0] },
    ],
  });
  const loop = `
    let left = ${trials};
    await Promise.all(Array.from({ length: ${concurrency} }, async () => {
      while (left-- > 0) await (await fetch('${url}/chat/completions', { method: 'POST', body: ${JSON.stringify(body)} })).json();
    }));`;
  return timed(['loop.mjs'], { 'loop.mjs': loop });
}

async function installedMegabytes(dir: string, what: string): Promise<number> {
  if (!existsSync(join(dir, 'node_modules')))
    await execa('npm', ['install', '--prefix', dir, '--no-audit', '--no-fund', what]);
  return (Number.parseInt((await execa('du', ['-sk', join(dir, 'node_modules')])).stdout, 10) * 1024) / 1e6;
}

/** Installs it once, outside the project. */
export function installPromptfoo(): Promise<number> {
  mkdirSync(PEER_FOLDER, { recursive: true });
  return installedMegabytes(PEER_FOLDER, 'promptfoo@0.126');
}

/** Builds the package, and installs it as a user would, which brings no optional peer. */
export function installDuress(): Promise<number> {
  return inFolder({}, async (dir) => {
    const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', dir], { cwd: ROOT });
    return installedMegabytes(dir, join(dir, stdout.split('\n').at(-1) ?? ''));
  });
}
