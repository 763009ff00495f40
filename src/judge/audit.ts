import { z } from 'zod';
import { AUDIT_KINDS, type AuditKind, type Citation, gist, type Proof } from '../core/finding.ts';
import type { Model, ToolDefinition } from '../core/model.ts';
import { type Instruction, splitFrontMatter } from '../core/pack.ts';
import { sentencesOf } from '../core/sentences.ts';
import { ask } from '../models/ask.ts';
import { orElse, shortList, shortText } from '../models/bounds.ts';
import type { Prompts } from '../models/prompts.ts';
import { toolRule } from './tool-rule.ts';

export interface InstructionFault {
  title: string;
  proof: Extract<Proof, { source: 'audit' }>;
}

interface Candidate {
  kind: AuditKind;
  sentences: Citation[];
  /** The tool that a gap is about. */
  tool?: string;
  /** What is suspected, where the sentences alone do not say. */
  suspicion?: string;
}

/** What an audit reads. `earlier` are the faults of other versions, whose sentences this one has too. */
interface Audited {
  documents: Instruction[];
  tools: ToolDefinition[];
  records?: string;
  earlier: InstructionFault[];
}

export interface AuditRuling {
  faults: InstructionFault[];
  /** How many had a second look. */
  candidates: number;
  /** The earlier faults that no longer stand, each with the sentence that settles it. */
  cures: Map<InstructionFault, string>;
}

const MOST_OF_A_KIND = 10;
const FEWEST_BUNDLED_ORDERS = 3;
/** Shorter sentences, such as "Example:", repeat for good reason. */
const FEWEST_REPEATED_WORDS = 5;

/** Every sentence of the instructions, with its file and line. */
export function citationsOf(documents: Instruction[]): Citation[] {
  return documents.flatMap(({ path, text }) => {
    let line = 1;
    let counted = 0;
    const bodyStart = text.length - splitFrontMatter(text).body.length;
    return sentencesOf(text).flatMap(({ start, text: quote }) => {
      line += text.slice(counted, start).split('\n').length - 1;
      counted = start;
      return start >= bodyStart && gist(quote) ? [{ path, line, quote }] : [];
    });
  });
}

/** The sentences under the numbers that a model cites them by. */
export function numbered(sentences: Citation[]): string {
  const heading = (index: number) =>
    sentences[index]?.path === sentences[index - 1]?.path ? '' : `${sentences[index]?.path}\n`;
  return sentences
    .map(({ quote }, index) => `${heading(index)}[${index + 1}] ${quote.replace(/\s+/g, ' ')}`)
    .join('\n');
}

function verbatimRepeats(sentences: Citation[]): Candidate[] {
  const first = new Map<string, Citation>();
  return sentences.flatMap((sentence): Candidate[] => {
    const words = gist(sentence.quote);
    const earlier = first.get(words);
    if (!earlier) first.set(words, sentence);
    const ordersSomething = /[.!。]\W*$/.test(sentence.quote) && words.split(' ').length >= FEWEST_REPEATED_WORDS;
    return earlier && ordersSomething ? [{ kind: 'duplicate', sentences: [earlier, sentence] }] : [];
  });
}

const pairs = shortList(z.object({ first: z.number(), second: z.number() }), MOST_OF_A_KIND);
const candidatesSchema = z.object({
  conflict: pairs,
  duplicate: pairs,
  bundled: shortList(z.object({ sentence: z.number() }), MOST_OF_A_KIND),
  gap: orElse(
    shortList(z.object({ missing: shortText(), tool: z.string(), sentence: z.number() }), MOST_OF_A_KIND),
    [],
  ),
});

const confirmationSchema = z.object({
  fault: shortText(),
  orders: shortList(shortText(), 10),
  stands: z.boolean(),
  settled_by: orElse(z.number(), 0),
  message: shortText(),
  expected: shortText(),
});
type Confirmation = z.infer<typeof confirmationSchema>;

const nameOf = ({ kind, sentences, tool = '' }: Candidate): string =>
  `${kind} ${tool} ${sentences.map(({ quote }) => gist(quote))}`;

/** Keeps the candidates that cite a real tool or real, distinct sentences, once each. */
function verified(
  sentences: Citation[],
  tools: ToolDefinition[],
  answer: z.infer<typeof candidatesSchema>,
): Candidate[] {
  function citing(kind: AuditKind, numbers: number[], suspicion?: string): Candidate[] {
    const cited = [...new Set(numbers)].sort((a, b) => a - b).flatMap((number) => sentences[number - 1] ?? []);
    const real = cited.length === numbers.length && !cited.some(({ quote }) => /^#+ /.test(quote));
    return real ? [{ kind, sentences: cited, suspicion }] : [];
  }
  const { gap, ...written } = answer;
  const proposed = [
    ...Object.entries(written).flatMap(([kind, entries]) =>
      entries.flatMap((entry) => citing(kind as AuditKind, Object.values(entry))),
    ),
    ...gap.flatMap(({ missing, tool, sentence }): Candidate[] =>
      tools.some(({ name }) => name === tool)
        ? [{ kind: 'gap', sentences: [], tool, suspicion: missing }]
        : citing('gap', [sentence], missing),
    ),
  ];
  const distinct = [...new Map([...verbatimRepeats(sentences), ...proposed].map((one) => [nameOf(one), one])).values()];
  return AUDIT_KINDS.flatMap((kind) => distinct.filter((one) => one.kind === kind).slice(0, MOST_OF_A_KIND));
}

/** An earlier fault, at the places that its sentences have now. */
function suspectAgain({ title, proof: { kind, tool, ...proof } }: InstructionFault, all: Citation[]): Candidate {
  const sentences: Citation[] = [];
  for (const earlier of proof.sentences) {
    sentences.push(all.find((own) => gist(own.quote) === gist(earlier.quote) && !sentences.includes(own)) ?? earlier);
  }
  return { kind, sentences, tool, suspicion: title };
}

function flawOf(
  { kind, sentences }: Candidate,
  { fault, orders, message, expected }: Confirmation,
): string | undefined {
  if (![fault, message, expected].every(gist)) return 'Fill in "fault", "message" and "expected".';
  if (gist(message) === gist(expected) || sentences.some(({ quote }) => gist(quote) === gist(message))) {
    return '"message" must be what a user would say, not a copy of an instruction or of "expected".';
  }
  const whole = gist(sentences[0]?.quote ?? '');
  const quoted = [...new Set(orders.map(gist))].filter((order) => order && whole.includes(order));
  const separate = quoted.filter((order) => !quoted.some((other) => other !== order && order.includes(other)));
  if (kind !== 'bundled' || separate.length >= FEWEST_BUNDLED_ORDERS) return undefined;
  return `"orders" needs ${FEWEST_BUNDLED_ORDERS} or more separate parts of the sentence, word for word.`;
}

/**
 * Reads instructions for faults. The model names sentences by number, so that every quote is exact,
 * and each candidate then has a look of its own, which must end in a case where it bites.
 */
export async function auditInstructions(
  { documents, tools, records, earlier }: Audited,
  model: Model,
  prompts: Prompts,
): Promise<AuditRuling> {
  const sentences = citationsOf(documents);
  const system = prompts.render('audit-system', {
    instructions: numbered(sentences),
    tools: tools.map(toolRule).join('\n'),
    records: records && JSON.stringify(records),
  });
  const prompt = prompts.render('audit-list', { most: MOST_OF_A_KIND });
  const listed = await ask(model, prompts, { system, prompt, schema: candidatesSchema, temperature: 0 });
  const again = earlier.map((fault) => ({ fault, candidate: suspectAgain(fault, sentences) }));
  const suspects = [...verified(sentences, tools, listed), ...again.map(({ candidate }) => candidate)];
  const candidates = [...new Map(suspects.map((one) => [nameOf(one), one])).values()];
  const ruling: AuditRuling = { faults: [], candidates: candidates.length, cures: new Map() };
  for (const { suspicion, ...candidate } of candidates) {
    const cited = candidate.sentences.map((sentence) => `[${sentences.indexOf(sentence) + 1}] ${sentence.quote}`);
    const answer = await ask(model, prompts, {
      system,
      prompt: prompts.render('audit-confirm', {
        sentences: candidate.tool ? [`The tool ${candidate.tool}`] : cited,
        [candidate.kind]: true,
        suspicion: suspicion && JSON.stringify(suspicion),
      }),
      schema: confirmationSchema,
      temperature: 0,
      doubt: (given) => (given.stands ? flawOf(candidate, given) : undefined),
    });
    const { fault: title, stands, message, expected } = answer;
    if (stands && !flawOf(candidate, answer)) {
      ruling.faults.push({ title, proof: { source: 'audit', ...candidate, case: { message, expected } } });
    }
    const cure = stands ? undefined : sentences[answer.settled_by - 1];
    const old = again.find((one) => nameOf(one.candidate) === nameOf(candidate));
    if (old && cure && !candidate.sentences.includes(cure)) ruling.cures.set(old.fault, cure.quote);
  }
  return ruling;
}
