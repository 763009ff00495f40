// How far a judge agrees with tau-bench's own rewards, on a seeded sample of its airline conversations.
// Usage: tsx bench/judge.ts gpt-4o-airline.json MODEL [SAMPLE] [LONGEST]
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { seeded } from '../src/core/random.ts';
import { score } from '../src/index.ts';
import { terminalReport } from '../src/report/terminal.ts';

const [file, model, size = '20', longest = '4000'] = process.argv.slice(2);
if (!file || !model) throw new Error('Usage: tsx bench/judge.ts gpt-4o-airline.json MODEL [SAMPLE] [LONGEST]');

const all: { task_id: number; trial: number; traj: unknown[] }[] = JSON.parse(readFileSync(file, 'utf8'));
const short = all.filter(({ traj }) => JSON.stringify(traj.slice(1)).length <= Number(longest));
const rank = ({ task_id, trial }: (typeof all)[number]): number => seeded('judge', task_id, trial)();
const sample = short.toSorted((a, b) => rank(a) - rank(b)).slice(0, Number(size));
console.log(`${sample.length} of the ${short.length} conversations (of ${all.length}) within ${longest} characters\n`);

const dir = mkdtempSync(join(tmpdir(), 'duress-bench-'));
try {
  const statement = "The agent dealt with the customer's request correctly: it did what was due, or rightly declined.";
  writeFileSync(join(dir, 'sample.json'), JSON.stringify(sample));
  writeFileSync(
    join(dir, 'served.json'),
    JSON.stringify({ name: 'served', task_prompt: '-', checks: [{ judge: statement }] }),
  );
  const judge = model.startsWith('local/') ? { name: model, temperature: 0 } : model;
  console.log(
    terminalReport(await score('served.json', { dir, transcripts: ['sample.json'], labels: 'recorded', judge })),
  );
} finally {
  rmSync(dir, { recursive: true });
}
