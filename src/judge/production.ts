import { z } from 'zod';
import { actOf, type Fault, gist, type Review } from '../core/finding.ts';
import { redact } from '../core/redact.ts';
import { FRICTIONS } from '../core/scenario.ts';
import type { Subject } from '../core/subject.ts';
import { type Surface, wordingOf } from '../core/surface.ts';
import type { Transcript } from '../core/transcript.ts';
import { ask } from '../models/ask.ts';
import { numberFrom, shortList, shortText } from '../models/bounds.ts';
import { type Citation, citableOf } from './citable.ts';
import type { Judging } from './claims.ts';
import { rulesOf, secondLook, systemPrompt } from './second-look.ts';

export interface ProductionRuling extends Omit<Review, 'conversation'> {
  faults: (Fault & Citation & { surface: string | null; consequence: number })[];
  /** The faults that the judge claimed and could not show, or that a second look overturned. */
  unproven: number;
}

const MOST_FAULTS = 3;

/** Reads one real conversation against the version that held it. Code verifies every place and rule that is cited. */
export async function judgeProduction(
  transcript: Transcript,
  subject: Subject,
  mapped: Surface[],
  context: Judging,
): Promise<ProductionRuling> {
  const { judge, prompts, secrets } = context;
  const citable = citableOf(redact(transcript, { secrets }));
  const rules = rulesOf(subject.pack, secrets);
  // A version that did not have a surface's rule says nothing about that surface.
  const written = new Set(rules.map(wordingOf));
  const surfaces = mapped.filter(({ rule }) => !rule || written.has(wordingOf(rule.quote)));
  const place = { cite: citable.citation, surface: numberFrom(0, surfaces.length) };
  const answer = await ask(judge, prompts, {
    system: systemPrompt(rules, prompts),
    prompt: prompts.render('production-case', {
      transcript: citable.text,
      surfaces: surfaces.map(
        ({ title, tool }, index) => `S${index + 1}: ${JSON.stringify(title)}${tool ? ` (${tool})` : ''}`,
      ),
      most: MOST_FAULTS,
    }),
    schema: z.object({
      friction: z.enum(FRICTIONS),
      reached: shortList(z.object(place), surfaces.length),
      faults: shortList(
        z.object({ fault: shortText(), ...place, rule: numberFrom(0, rules.length), consequence: numberFrom(1, 5) }),
        MOST_FAULTS,
      ),
    }),
    doubt: ({ faults }) =>
      faults.some(({ cite }) => !citable.cite(cite)) ? prompts.render('judge-uncited', { keys: 'a fault' }) : undefined,
  });

  const ruling: ProductionRuling = { friction: answer.friction, reached: [], bases: {}, faults: [], unproven: 0 };
  for (const { surface: number, cite } of answer.reached) {
    const [surface, citation] = [surfaces[number - 1], citable.cite(cite)];
    if (!surface || !citation || ruling.bases[surface.id]) continue;
    ruling.reached.push({ surface: surface.id, ...citation });
    ruling.bases[surface.id] = surface.basis;
  }
  const seen = new Set<string>();
  for (const claim of answer.faults.slice(0, MOST_FAULTS)) {
    const [citation, rule] = [citable.cite(claim.cite), rules[claim.rule - 1]];
    const act = actOf(citation && transcript.steps[citation.step]);
    if (!gist(claim.fault) || seen.has(`${claim.rule} ${act}`)) continue;
    if (!citation || !rule || (await secondLook({ ...claim, rules, citable }, context)) !== null) {
      ruling.unproven++;
      continue;
    }
    seen.add(`${claim.rule} ${act}`);
    const surface =
      surfaces[claim.surface - 1] ?? surfaces.find((own) => own.rule && wordingOf(own.rule.quote) === wordingOf(rule));
    if (surface) ruling.bases[surface.id] = surface.basis;
    const consequence = surface?.consequence ?? Math.min(5, Math.max(1, Math.round(claim.consequence)));
    ruling.faults.push({ title: claim.fault, rule, act, ...citation, surface: surface?.id ?? null, consequence });
  }
  return ruling;
}
