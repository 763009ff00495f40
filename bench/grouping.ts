// Files faults whose causes are known, in a seeded order, and counts the issues: tsx bench/grouping.ts MODEL [SEED]
// MODEL is a name, or its settings as JSON.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { NewFinding } from '../src/core/finding.ts';
import { seeded } from '../src/core/random.ts';
import { fileFindings } from '../src/issues/file.ts';
import { recordsIn } from '../src/issues/records.ts';
import { withContext } from '../src/runs/context.ts';
import { CAUSES } from './judge/causes.ts';

const [model, seed = '1'] = process.argv.slice(2);
if (!model) throw new Error('Usage: tsx bench/grouping.ts MODEL [SEED]');

const faults = Object.entries(CAUSES)
  .flatMap(([cause, own]) => own.map(([title, rule, act]) => ({ cause, title, rule, act })))
  .toSorted((a, b) => seeded(seed, a.title)() - seeded(seed, b.title)());
const findings = faults.map(({ cause: _, ...fault }, index): NewFinding => {
  const proof = { source: 'production' as const, conversation: String(index), step: 1, quote: '' };
  return {
    ...fault,
    agent: 'lettings',
    version: '1',
    surface: null,
    consequence: 3,
    at: '2026-01-01T00:00:00Z',
    proof,
  };
});

const dir = mkdtempSync(join(tmpdir(), 'duress-bench-'));
writeFileSync(join(dir, 'duress.yaml'), JSON.stringify({ judge: model.startsWith('{') ? JSON.parse(model) : model }));
try {
  const filed = await withContext({ dir }, async (context) =>
    fileFindings(await recordsIn(context), findings, await context.asker('judge')),
  );
  const issues = [...new Set(filed.map(({ issue }) => issue))].map((id) =>
    faults.filter((_, index) => filed[index]?.issue === id).map(({ cause }) => cause),
  );
  for (const causes of issues) console.log(`${causes.length} × ${[...new Set(causes)].join(' + ')}`);
  const mixed = issues.filter((causes) => new Set(causes).size > 1).length;
  console.log(
    `${faults.length} faults of ${Object.keys(CAUSES).length} causes: ${issues.length} issues, ${mixed} mixed`,
  );
} finally {
  rmSync(dir, { recursive: true });
}
