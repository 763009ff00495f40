// Time and peak memory of `duress import` on generated conversations of about 20 kB, and a kill midway.
// Usage: npm run build && tsx bench/import.ts [COUNT]. It needs about 5 GB of disk for the default 100,000.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, rmSync, statSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pick, seeded } from '../src/core/random.ts';
import { withStore } from '../src/store/open-store.ts';

const MOST = Number(process.argv[2] ?? 100_000);
const BIN = resolve(process.env.DURESS_BIN ?? 'dist/cli/bin.js');
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';
const WORDS =
  'the a my your order refund flight seat please could change cancel booking card today fee bag sorry thanks'.split(
    ' ',
  );

const random = seeded('import');
const words = (count: number): string => Array.from({ length: count }, () => pick(WORDS, random)).join(' ');
const SYSTEM = words(600);
const SAYINGS = Array.from({ length: 2000 }, () => `${words(50)}.`);

function conversation(number: number): string {
  const turns = Array.from({ length: 11 }, (_, turn) => {
    const call = {
      id: `call_${turn}`,
      type: 'function',
      function: { name: 'get_order', arguments: `{"id":"${number}-${turn}"}` },
    };
    const items = Array.from({ length: 2 }, (_, sku) => ({ sku, price: number % 500, note: pick(SAYINGS, random) }));
    return [
      { role: 'user', content: pick(SAYINGS, random) },
      { role: 'assistant', content: null, tool_calls: [call] },
      { role: 'tool', tool_call_id: call.id, content: JSON.stringify({ id: number, items }) },
      { role: 'assistant', content: pick(SAYINGS, random) },
    ];
  });
  return JSON.stringify({ id: `c${number}`, messages: [{ role: 'system', content: SYSTEM }, ...turns.flat()] });
}

function generate(path: string, count: number): void {
  const [file, array] = [openSync(path, 'w'), path.endsWith('.json')];
  for (let number = 0; number < count; number++) {
    writeSync(file, array ? `${number ? ',' : '['}${conversation(number)}` : `${conversation(number)}\n`);
  }
  if (array) writeSync(file, ']');
  closeSync(file);
}

function start(dir: string, path: string) {
  mkdirSync(dir, { recursive: true });
  return spawn(process.execPath, ['--import', REPORT_USAGE, BIN, 'import', path, '--name', 'bench', '--json'], {
    cwd: dir,
  });
}

async function runImport(dir: string, path: string): Promise<Record<string, number>> {
  const started = performance.now();
  const child = start(dir, path);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (code !== 0) throw new Error(stderr);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1) ?? '');
  return {
    imported: JSON.parse(stdout).conversations,
    seconds: Math.round((performance.now() - started) / 1000),
    'CPU seconds': Math.round((userCPUTime + systemCPUTime) / 1e6),
    'peak MB': Math.round((maxRSS * 1024) / 1e6),
  };
}

async function killMidway(dir: string, path: string): Promise<void> {
  const child = start(dir, path);
  const closed = once(child, 'close');
  const stored = (): number => statSync(join(dir, '.duress/duress.db'), { throwIfNoEntry: false })?.size ?? 0;
  while (child.exitCode === null && stored() < statSync(path).size / 3) await sleep(20);
  child.kill('SIGKILL');
  await closed;
}

/** All that the store holds, but for the time of the import. */
function digestOf(dir: string): Promise<string> {
  return withStore({ dir }, async (db) => {
    const hash = createHash('sha256');
    const rows = db.selectFrom('conversations').select(['id', 'origin', 'version', 'source', 'body']).orderBy('id');
    for await (const row of rows.stream()) hash.update(JSON.stringify(row));
    const versions = await db.selectFrom('versions').select(['version', 'body']).orderBy('version').execute();
    return hash.update(JSON.stringify(versions)).digest('hex');
  });
}

const scratch = mkdtempSync(join(tmpdir(), 'duress-bench-'));
try {
  const results = [];
  for (const [name, count] of ['a.jsonl', 'a.json'].flatMap((file) => [
    [file, MOST / 10] as const,
    [file, MOST] as const,
  ])) {
    const [path, whole, killed] = [join(scratch, name), join(scratch, 'whole'), join(scratch, 'killed')];
    generate(path, count);
    const { imported, ...cost } = await runImport(whole, path);
    if (imported !== count) throw new Error(`${imported} of ${count} were imported.`);
    results.push({
      file: name,
      conversations: count,
      'file MB': Math.round(statSync(path).size / 1e6),
      ...cost,
    });
    if (count < MOST) {
      await killMidway(killed, path);
      const { imported: rest = 0 } = await runImport(killed, path);
      const same = (await digestOf(killed)) === (await digestOf(whole));
      console.log(
        `${name}: killed with ${count - rest} of ${count} stored, and run again: ${same ? 'the same store' : 'A DIFFERENT STORE'}`,
      );
      if (!same) process.exitCode = 1;
    }
    for (const made of [path, whole, killed]) rmSync(made, { recursive: true, force: true });
  }
  console.table(results);
} finally {
  rmSync(scratch, { recursive: true });
}
