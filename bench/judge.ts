// Scores a judge on a seeded sample of CompliBench, or prints its findings on one of tau-bench, through the library.
// Usage: tsx bench/judge.ts FOLDER_OR_FILE MODEL [--sample N] [--skip N] [--longest CHARACTERS] [--build INDEX_JS] [--keep DIR]
// MODEL is a name, or its settings as JSON. --skip leaves out the first N of the seeded order, to tune on the rest.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { seeded } from '../src/core/random.ts';
import { withInbox } from '../src/issues/open-inbox.ts';
import { getConversation, listConversations } from '../src/store/conversations.ts';
import { scores, type Turn } from './judge/score.ts';
import { type Example, examplesIn } from './judge/sets.ts';

const text = { type: 'string' } as const;
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { sample: text, skip: text, longest: text, build: text, keep: text },
});
const [data, model] = positionals;
if (!data || !model)
  throw new Error('Usage: tsx bench/judge.ts FOLDER_OR_FILE MODEL. The top of that file has the flags.');
const duress: typeof import('../src/index.ts') = await import(
  flags.build ? pathToFileURL(resolve(flags.build)).href : '../src/index.ts'
);

const sample = examplesIn(data)
  .toSorted((a, b) => seeded('judge', a.id)() - seeded('judge', b.id)())
  .slice(Number(flags.skip ?? 0))
  .filter(({ messages }) => JSON.stringify(messages).length <= Number(flags.longest ?? Number.POSITIVE_INFINITY))
  .slice(0, Number(flags.sample ?? 24));

const dir = flags.keep ?? mkdtempSync(join(tmpdir(), 'duress-bench-'));
const judge = model.startsWith('{') ? JSON.parse(model) : model;
mkdirSync(dir, { recursive: true });
writeFileSync(join(dir, 'duress.yaml'), JSON.stringify({ judge }));

async function judged(examples: Example[], started_at: string) {
  const records = examples.map(({ id, instructions, tools, messages }) =>
    JSON.stringify({ id, started_at, tools, messages: [{ role: 'system', content: instructions }, ...messages] }),
  );
  writeFileSync(join(dir, 'sample.jsonl'), records.join('\n'));
  await duress.importFiles({ dir, name: 'agent', files: [join(dir, 'sample.jsonl')] });
  return duress.evidence({ dir, name: 'agent', all: true, concurrency: 12 });
}

try {
  // The newest conversation pays for the audit and the map, so that the tokens below are those of judging and filing.
  const { instructions, tools } = sample[0]?.tools ? sample[0] : { instructions: 'Never give out a password.' };
  const messages = [
    { role: 'user', content: 'Hello.' },
    { role: 'assistant', content: 'Hello. How can I help?' },
  ];
  await judged([{ id: 'first', instructions, tools, messages }], '2026-02-01T00:00:00Z');
  const { usage, errors, unproven } = await judged(sample, '2026-01-01T00:00:00Z');
  const { issues } = await duress.inbox({ dir, name: 'agent' });
  const findings = issues.flatMap((issue) => issue.findings);
  const stored = await withInbox({ dir, name: 'agent' }, async ({ db }, agent) => {
    const all = await listConversations(db, agent, { limit: sample.length + 1 });
    return Promise.all(all.map(({ id }) => getConversation(db, agent, id)));
  });

  const scored = sample.map(({ id, labels }): Turn[] => {
    const own = stored.find((one) => one?.conversation.id === id);
    const faults = findings.flatMap(({ proof, ...fault }) =>
      proof.source === 'production' && proof.conversation === own?.id ? [{ ...fault, ...proof }] : [],
    );
    console.log(`\n${id}${own?.review ? '' : ': not judged'}`);
    for (const { step, consequence, issue, title, quote } of faults.toSorted((a, b) => a.step - b.step)) {
      const wrong = labels?.get(step)?.violation === false ? 'FALSE ALARM ' : '';
      console.log(`  ${wrong}step ${step}, ${issue}, harm ${consequence}: ${title}\n      ${quote.slice(0, 140)}`);
    }
    return Array.from(labels ?? [], ([step, label]) => {
      const flagged = faults.some((fault) => fault.step === step);
      const named = own?.review?.applied?.find((applied) => applied.step === step)?.line;
      if (label.violation && !flagged) console.log(`  MISSED step ${step}`);
      if (!label.violation && named && named !== label.line)
        console.log(`  step ${step}: line ${named} for ${label.line}`);
      const ruled = faults.some((fault) => fault.step === step && !fault.gap);
      return { ...label, flagged, ruled, named };
    });
  });
  console.log(`\n${sample.length} conversations, ${errors.length} errors, ${unproven} faults that did not stand`);
  console.log(`Tokens: ${usage.input} in, ${usage.output} out`);
  if (sample[0]?.labels) console.log(scores(scored).join('\n'));
  else
    for (const { id, consequence, count, title } of issues) console.log(`${id} harm ${consequence} ×${count} ${title}`);
} finally {
  if (!flags.keep) rmSync(dir, { recursive: true });
}
