// A dry run's ranges beside what the run then takes. The model is scripted, on loopback: its scenarios differ
// a hundredfold in tokens, each trial varies about that, and they hold 70% to 100% of the time.
// Usage: npx tsx bench/dry-run.ts [SCENARIOS...]
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pick, seeded } from '../src/core/random.ts';
import type { DryRun, Interval, Report } from '../src/core/report.ts';
import { compare, test } from '../src/library/runs.ts';
import { sum } from '../src/stats/numeric.ts';

const random = seeded('dry-run');
const server = createServer(async (request, response) => {
  const own = seeded(/Task \d+/.exec(await text(request))?.[0] ?? '');
  const [size, rate] = [2000 * 100 ** own(), pick([1, 1, 1, 0.95, 0.9, 0.7], own)];
  const message = { role: 'assistant', content: random() < rate ? 'done' : 'no' };
  const usage = { prompt_tokens: Math.round(size * (0.5 + random())), completion_tokens: 200 };
  await sleep(400 + 400 * random());
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ choices: [{ message, finish_reason: 'stop' }], usage }));
}).listen(0, '127.0.0.1');
await new Promise((ready) => server.once('listening', ready));
const base_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;

const shown = (range: Interval | null, actual: number): string =>
  `${range?.map((end) => (end / actual).toFixed(2)).join(' to ')}`;
const rows = [];
for (const count of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [...Array(8).fill(10), 100, 100]) {
  const dir = mkdtempSync(join(tmpdir(), 'duress-bench-'));
  mkdirSync(join(dir, 'scenarios'));
  const checks = [{ must: { says: 'done' } }];
  const scenarios = Array.from({ length: count }, (_, index) => ({
    name: `s${index}`,
    task_prompt: `Task ${index}`,
    checks,
  }));
  const agent = { model: { name: 'scripted', base_url, price: { input: 3, output: 15 } }, instructions: ['a.md'] };
  const config = { agent, configurations: { next: { instructions: ['b.md'] } }, concurrency: 16 };
  const files = { 'duress.yaml': config, 'scenarios/all.json': scenarios, 'a.md': 'Be brief.', 'b.md': 'Be calm.' };
  for (const [path, value] of Object.entries(files)) writeFileSync(join(dir, path), JSON.stringify(value));

  const commands = {
    compare: (dryRun: boolean) => compare({ dir, dryRun, candidateConfiguration: 'next' }),
    test: (dryRun: boolean) => test({ dir, dryRun }),
  };
  const guessed = (await commands.compare(true)) as DryRun;
  await test({ dir, reps: 2 });
  for (const [command, run] of Object.entries(commands)) {
    const [dry, started] = [(await run(true)) as DryRun, Date.now()];
    const { usage, arms } = (await run(false)) as Report;
    const tokens = (usage.input ?? 0) + (usage.output ?? 0);
    rows.push({
      scenarios: count,
      command,
      'stored trials': dry.stored_trials,
      trials: shown(dry.likely_trials, sum(arms.map(({ trials }) => trials))),
      tokens: shown(dry.tokens, tokens),
      dollars: shown(dry.cost, usage.cost ?? 0),
      minutes: shown(dry.minutes, (Date.now() - started) / 60_000),
      ...(command === 'compare' && { 'tokens, with none stored': shown(guessed.tokens, tokens) }),
    });
  }
  rmSync(dir, { recursive: true });
}
server.close();
console.log('Each range, as a multiple of what the run took');
console.table(rows);
