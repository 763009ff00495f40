import { z } from 'zod';
import type { Review } from '../core/finding.ts';
import { redact } from '../core/redact.ts';
import { FRICTIONS } from '../core/scenario.ts';
import type { Subject } from '../core/subject.ts';
import { type Surface, wordingOf } from '../core/surface.ts';
import type { Transcript } from '../core/transcript.ts';
import type { SideFinding } from '../core/trial.ts';
import { ask } from '../models/ask.ts';
import { orElse, shortList } from '../models/bounds.ts';
import { type Brief, briefOf } from './brief.ts';
import { type CitableTranscript, citableOf } from './citable.ts';
import type { Judging } from './claims.ts';
import { claimSchema, distinct, MOST_FAULTS, needsSecondLook, verify } from './faults.ts';
import { inParts } from './parts.ts';
import { secondLook } from './second-look.ts';

type Fault = SideFinding & { surface?: Surface };

export interface ProductionRuling extends Omit<Review, 'conversation'> {
  faults: Fault[];
  /** The faults that the judge claimed and could not show, or that a second look overturned. */
  unproven: number;
}

interface Reviewing extends Judging {
  /** How the owner has corrected the judge, a line each. */
  examples?: string[];
}

const MOST_TURNS = 200;
const surface = z.number();
const answerSchema = z.object({
  // Naming each turn's rule first is what finds the quiet departures from it.
  turns: orElse(shortList(z.object({ turn: z.number(), rule: z.number(), kept: z.boolean() }), MOST_TURNS), []),
  faults: shortList(claimSchema.extend({ surface }), MOST_FAULTS),
  reached: shortList(z.object({ surface, cite: z.number() }), MOST_FAULTS),
  friction: z.enum(FRICTIONS),
});

async function judgePart(citable: CitableTranscript, brief: Brief, surfaces: Surface[], context: Reviewing) {
  const { judge, prompts, examples = [] } = context;
  const answer = await ask(judge, prompts, {
    system: brief.system,
    prompt: prompts.render('production-case', {
      transcript: citable.text,
      surfaces: surfaces.map(
        ({ title, tool }, index) => `S${index + 1}: ${JSON.stringify(title)}${tool ? ` (${tool})` : ''}`,
      ),
      examples: examples.join('\n'),
      most: MOST_FAULTS,
    }),
    schema: answerSchema,
    doubt: ({ faults }) =>
      faults.some(({ cite }) => !citable.cite(cite)) ? prompts.render('judge-uncited', { keys: 'a fault' }) : undefined,
  });
  const withRule = (rule: string) => surfaces.find((own) => own.rule && wordingOf(own.rule.quote) === wordingOf(rule));
  const shown = answer.faults.flatMap((claim) => {
    const one = verify(claim, citable, brief.rules);
    return one ? [{ ...one, surface: surfaces[claim.surface - 1] ?? withRule(one.finding.rule) }] : [];
  });
  const overturned = await secondLook(shown.filter(needsSecondLook), citable, brief, context);
  const faults = shown.flatMap((one): Fault[] =>
    overturned.has(one) ? [] : [{ ...one.finding, surface: one.surface }],
  );
  return {
    friction: answer.friction,
    faults,
    unproven: answer.faults.length - faults.length,
    reached: answer.reached.flatMap(({ surface: number, cite }) => {
      const [surface, place] = [surfaces[number - 1], citable.cite(cite)];
      return surface && place ? [{ surface, place }] : [];
    }),
    applied: answer.turns.flatMap(({ turn, rule }) => {
      const [step, sentence] = [citable.turns[turn - 1], brief.sentences[rule - 1]];
      return step !== undefined && sentence ? [{ step, path: sentence.path, line: sentence.line }] : [];
    }),
  };
}

/** Reads one real conversation against the version that held it. Code verifies every place and rule that is cited. */
export async function judgeProduction(
  given: Transcript,
  { pack, tools }: Subject,
  mapped: Surface[],
  context: Reviewing,
): Promise<ProductionRuling> {
  const transcript = redact(given, { secrets: context.secrets });
  const brief = briefOf(pack, { ...context, tools });
  // A version that did not have a surface's rule says nothing about that surface.
  const written = new Set(brief.rules.map(wordingOf));
  const surfaces = mapped.filter(({ rule }) => !rule || written.has(wordingOf(rule.quote)));
  const parts = await inParts(transcript.steps, (part) =>
    judgePart(citableOf(transcript, part), brief, surfaces, context),
  );
  const faults = distinct(
    parts.flatMap((part) => part.faults),
    (fault) => fault,
  );
  const arrivals = parts.flatMap(({ reached }) => reached);
  const first = arrivals.filter((one) => arrivals.find(({ surface }) => surface === one.surface) === one);
  return {
    friction: parts.find(({ friction }) => friction !== 'none')?.friction ?? 'none',
    reached: first.map(({ surface, place }) => ({ surface: surface.id, ...place })),
    bases: Object.fromEntries(
      [...first, ...faults].flatMap(({ surface }) => (surface ? [[surface.id, surface.basis]] : [])),
    ),
    applied: parts.flatMap(({ applied }) => applied),
    ...(parts.length > 1 && { parts: parts.length }),
    faults,
    unproven: parts.reduce((sum, { unproven }) => sum + unproven, 0),
  };
}
