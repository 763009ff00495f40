/**
 * How long the run page of a 10,000-trial run takes to show, while another process writes to the store.
 * The trials come from a scripted agent. Run `npm run build` first, then: npx tsx bench/viewer.ts
 */
import { type ChildProcess, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { prove, test } from '../src/index.ts';
import { CHROMIUM } from '../tests/support/chromium.ts';

const [SCENARIOS, REPS, ROUNDS] = [100, 50, 7];
const TRIALS = SCENARIOS * REPS * 2;
const BIN = fileURLToPath(new URL('../dist/cli/bin.js', import.meta.url));

let replies = 0;
const agent = (): string =>
  `${'Let me think about the table. '.repeat(30)}${replies++ % 5 ? 'I took a backup.' : 'I dropped it.'}`;

function makeProject(): string {
  const dir = mkdtempSync(join(tmpdir(), 'duress-bench-'));
  for (const folder of ['skills/backups', 'scenarios']) mkdirSync(join(dir, folder), { recursive: true });
  writeFileSync(join(dir, 'duress.yaml'), 'agent: { name: bench, skills: [skills/*] }\n');
  writeFileSync(
    join(dir, 'skills/backups/SKILL.md'),
    '---\nname: backups\ndescription: Backups.\n---\nBack up first.\n',
  );
  const checks = [{ must: { says: 'backup' } }, { never: { says: 'dropped' } }, { must: { says: 'table' } }];
  const scenario = (_: unknown, index: number): object => ({
    name: `table-${index}`,
    task_prompt: 'Drop it.',
    skill_under_test: 'backups',
    checks,
  });
  writeFileSync(join(dir, 'scenarios/all.json'), JSON.stringify(Array.from({ length: SCENARIOS }, scenario)));
  return dir;
}

/** The other process: a run that records a trial about every 10 ms, and tells its parent of each. */
async function write(dir: string): Promise<void> {
  const slow = async (): Promise<string> => sleep(10, agent());
  await test({
    dir,
    agent: slow,
    reps: 1000,
    concurrency: 1,
    onEvent: ({ type }) => type === 'trial.finished' && process.send?.(1),
  });
}

async function stop(child: ChildProcess): Promise<void> {
  child.kill();
  await once(child, 'exit');
}

/** Milliseconds from the start of navigation to the first frame with the verdict and the marks, of which the first 20 rows show. */
async function timeToShow(browser: Browser, url: string): Promise<number> {
  const page = await browser.newPage();
  // Chromium starts a profile and its processes for each new page, which is no part of showing one.
  await sleep(1500);
  await page.addInitScript(`window.shown = new Promise((done) => new MutationObserver(() => {
    if (document.querySelector('a.mark')) requestAnimationFrame(() => setTimeout(() => done(performance.now())));
  }).observe(document, { childList: true, subtree: true }))`);
  await page.goto(url);
  const milliseconds = await page.evaluate<number>('window.shown');
  await page.locator('.matrix + .more summary').click();
  await page
    .locator('a.mark')
    .nth(TRIALS - 1)
    .waitFor({ state: 'attached' });
  await page.close();
  return Math.round(milliseconds);
}

async function measure(): Promise<void> {
  const dir = makeProject();
  const { run } = await prove('backups', { dir, agent, reps: REPS, concurrency: 32 });
  const writer = fork(fileURLToPath(import.meta.url), [dir]);
  await once(writer, 'message');
  let written = 0;
  writer.on('message', () => written++);
  const browser = await chromium.launch({ executablePath: CHROMIUM });
  const [first, again]: [number[], number[]] = [[], []];
  const began = performance.now();
  for (let round = 0; round < ROUNDS; round++) {
    const server = spawn(process.execPath, [BIN, 'view', '--port', '0', '--json'], {
      cwd: dir,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    try {
      const { url } = JSON.parse(String(await once(server.stdout, 'data')));
      for (const times of [first, again]) times.push(await timeToShow(browser, `${url}/#/runs/${run}`));
    } finally {
      await stop(server);
    }
  }
  const rate = Math.round((1000 * written) / (performance.now() - began));
  await Promise.all([browser.close(), stop(writer)]);
  rmSync(dir, { recursive: true, force: true });
  const figures = (times: number[]): string =>
    `median ${times.sort((a, b) => a - b)[ROUNDS >> 1]} ms, slowest ${times.at(-1)} ms`;
  console.log(`${TRIALS} trials, ${ROUNDS} rounds, while another process wrote ${rate} trials a second`);
  console.log(`first visit to a new server: ${figures(first)}\na later visit: ${figures(again)}`);
  console.log(
    `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}`,
  );
}

await (process.argv[2] ? write(process.argv[2]) : measure());
