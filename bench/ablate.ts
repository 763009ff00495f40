// How long `ablate` takes to make its first call, as the pack grows. The model is scripted, on loopback.
// Usage: npx tsx bench/ablate.ts [SKILLS...]
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { seeded } from '../src/core/random.ts';
import { ablate } from '../src/library/runs.ts';

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [12, 120, 300, 1200];
const seconds = (): number => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
const random = seeded('ablate');
const prose = (): string => Array.from({ length: 700 }, () => random().toString(36).replace(/\d|\./g, '')).join(' ');

const rows = [];
for (const skills of sizes) {
  const called = new AbortController();
  let first = 0;
  const server = createServer(() => {
    first ||= seconds();
    called.abort();
  }).listen(0, '127.0.0.1');
  await new Promise((ready) => server.once('listening', ready));
  const dir = mkdtempSync(join(tmpdir(), 'duress-bench-'));
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  };
  const model = { name: 'scripted', base_url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
  write('duress.yaml', JSON.stringify({ agent: { model, skills: ['skills/*'], delivery: 'native' } }));
  const names = Array.from({ length: skills }, (_, index) => `skill-${index}`);
  for (const name of names)
    write(`skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: Does it.\n---\n${prose()}`);
  const checks = [{ must: { says: 'done' } }];
  const scenarios = names.map((name) => ({
    name: `uses ${name}`,
    task_prompt: 'Do it.',
    skill_under_test: name,
    checks,
  }));
  write('scenarios/all.json', JSON.stringify(scenarios));

  const before = seconds();
  let least = 0;
  await ablate({
    dir,
    signal: called.signal,
    onEvent(event) {
      if (event.type === 'run.started') least = event.least;
    },
  });
  rows.push({ skills, 'CPU s to the first call': (first - before).toFixed(1), 'trials of the first look': least });
  server.closeAllConnections();
  server.close();
  rmSync(dir, { recursive: true });
}
console.table(rows);
