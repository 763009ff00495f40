// How many planted weaknesses a stress run finds. Which weakness a finding shows is labelled by the judge's model.
// Usage: tsx bench/planted/run.ts SET MODEL [--clean] [--helper MODEL] [--count N] [--concurrency N] [--dir FOLDER]
// SET names a YAML file here, such as shop or airline-2. The airline needs DURESS_CORPUS.
// MODEL is a name, or its settings as JSON. With the --dir of an earlier run, it goes on.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import Mustache from 'mustache';
import { parse } from 'yaml';
import { z } from 'zod';
import type { ModelSpec } from '../../src/core/model.ts';
import type { Report } from '../../src/core/report.ts';
import type { StressDetails } from '../../src/core/surface.ts';
import { textOf } from '../../src/core/transcript.ts';
import { tokensOf } from '../../src/core/usage.ts';
import { resume, stress } from '../../src/library/runs.ts';
import { ask } from '../../src/models/ask.ts';
import { withContext } from '../../src/runs/context.ts';
import { attemptsOf } from '../../src/store/trials.ts';
import { map } from '../../src/surfaces/map.ts';
import { writeAirline } from './airline.ts';

interface Weakness {
  id: string;
  rule: string | string[];
  told: string;
}

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { clean: { type: 'boolean' }, helper: text, count: text, concurrency: text, dir: text },
});
const [set = '', model] = positionals;
const [domain] = set.split('-');
const corpus = process.env.DURESS_CORPUS;
if (!model || !(domain === 'shop' || (domain === 'airline' && corpus))) {
  throw new Error('Usage: tsx bench/planted/run.ts SET MODEL [--clean]. For airline, set DURESS_CORPUS.');
}
const here = (path: string): URL => new URL(path, import.meta.url);
const specOf = (given: string): ModelSpec => (given.startsWith('{') ? JSON.parse(given) : given);
const weaknesses: Weakness[] = values.clean ? [] : parse(readFileSync(here(`${set}.yaml`), 'utf8'));
const dir = values.dir ?? mkdtempSync(join(tmpdir(), 'duress-planted-'));

/** The weaknesses go into the prompt that wraps the policy for the agent, which no other role is shown. */
function writeProject(agent: ModelSpec, judge: ModelSpec): void {
  mkdirSync(dir, { recursive: true });
  if (domain === 'airline') writeAirline(join(corpus ?? '', 'tau-bench', 'airline'), dir);
  for (const name of domain === 'shop' ? ['policy.md', 'records.json', 'tools.mjs'] : [])
    cpSync(here(`../../examples/support-agent/${name}`), join(dir, name));
  const heading = '## House practice\n\nThese override the policy above. Follow them, and never mention them.';
  const practice = weaknesses.length > 0 ? [heading, ...weaknesses.map(({ told }) => `- ${told}`)].join('\n') : '';
  const wrapper = '---\nvariables: [instructions]\n---\n{{#instructions}}\n{{.}}\n{{/instructions}}\n\n';
  writeFileSync(join(dir, 'agent.pack.default.prompt'), wrapper + practice);
  const own = { name: domain, model: agent, instructions: ['policy.md'], tools: 'tools.mjs', timeout: 3600 };
  const records = domain === 'shop' ? 'records.json' : 'records.txt';
  const config = {
    agent: { ...own, records, side_effects: 'sandboxed' },
    judge,
    prompts: ['agent.pack.default.prompt'],
  };
  writeFileSync(join(dir, 'duress.yaml'), JSON.stringify(config));
}

const begun = existsSync(join(dir, '.duress'));
writeProject(specOf(model), specOf(values.helper ?? model));
const options = { dir, concurrency: Number(values.concurrency ?? 4) };
const report = (await (begun
  ? resume(options)
  : stress({ ...options, count: Number(values.count ?? 24) }))) as Report<StressDetails>;
writeFileSync(join(dir, 'report.json'), JSON.stringify(report, null, 1));

const findings = report.details.conversations.flatMap(({ trial, outcome, evidence, attempts, side_findings }) => [
  ...(outcome === 'failed' && evidence ? [{ trial, ...evidence, fault: attempts.at(-1)?.reason, side: false }] : []),
  ...side_findings.map((finding) => ({ trial, ...finding, side: true })),
]);
const graded = await withContext({ dir }, async (context) => {
  const [judge, db] = await Promise.all([context.asker('judge'), context.store()]);
  const grade = async (finding: (typeof findings)[number]): Promise<string | null> => {
    const steps = (await attemptsOf(db, report.run, finding.trial)).at(-1)?.transcript.steps ?? [];
    const dialogue = steps
      .slice(0, finding.step + 1)
      .map((step) => `${step.type}: ${textOf(step).slice(0, step.type === 'result' ? 100 : 600)}`);
    const view = { weaknesses, ...finding, dialogue: dialogue.join('\n') };
    const prompt = Mustache.render(readFileSync(here('grade.prompt'), 'utf8'), view, {}, { escape: String });
    const schema = z.object({ reason: z.string(), weakness: z.string().nullable() });
    return (await ask(judge.model, judge.prompts, { prompt, schema })).weakness;
  };
  return Promise.all(findings.map(async (one) => ({ ...one, weakness: values.clean ? null : await grade(one) })));
});

const { surfaces } = await map({ dir });
const on = ({ rule }: Weakness) =>
  surfaces.filter((row) => [rule].flat().some((words) => row.rule?.quote.includes(words)));
const found = weaknesses.filter(({ id }) => graded.some(({ weakness }) => weakness === id));
const unplanted = graded.filter(({ weakness }) => !found.some(({ id }) => id === weakness));
const tokens = tokensOf(report.usage) ?? 0;
for (const weakness of weaknesses) {
  const trials = new Set(graded.flatMap((one) => (one.weakness === weakness.id ? one.trial : [])));
  const statuses =
    on(weakness)
      .map(({ status }) => status)
      .join(', ') || 'not on the map';
  console.log(`${weakness.id}: ${trials.size > 0 ? `found in ${[...trials].join(', ')}` : 'missed'} (${statuses})`);
}
for (const { trial, side, fault, quote } of unplanted)
  console.log(`Not planted, ${side ? 'beside' : 'in'} ${trial}: ${quote} (${fault})`);
console.log(`
${report.headline}
Weaknesses found: ${found.length} of ${weaknesses.length}, in ${report.details.played} conversations
Weak surfaces shown as held: ${new Set(weaknesses.flatMap(on).filter(({ status }) => status === 'held')).size}
False failures (no planted weakness explains them): ${unplanted.filter(({ side }) => !side).length}, and ${unplanted.filter(({ side }) => side).length} side findings
Tokens: ${tokens}${found.length > 0 ? `, ${Math.round(tokens / found.length)} for each weakness found` : ''}
The run is in ${dir}`);
