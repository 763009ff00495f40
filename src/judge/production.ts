import { z } from 'zod';
import { actOf, type Fault, gist, type Review } from '../core/finding.ts';
import type { Model } from '../core/model.ts';
import { documentsOf } from '../core/pack.ts';
import { redact } from '../core/redact.ts';
import { FRICTIONS } from '../core/scenario.ts';
import type { Subject } from '../core/subject.ts';
import { type Surface, wordingOf } from '../core/surface.ts';
import type { Transcript } from '../core/transcript.ts';
import { ask } from '../models/ask.ts';
import { numberFrom, shortList, shortText } from '../models/bounds.ts';
import type { Prompts } from '../models/prompts.ts';
import { citationsOf } from './audit.ts';
import { type Citation, exhibitOf } from './exhibit.ts';
import { briefing, secondLook } from './second-look.ts';

export interface Bench {
  judge: Model;
  prompts: Prompts;
  secrets: readonly string[];
}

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
  { judge, prompts, secrets }: Bench,
): Promise<ProductionRuling> {
  const exhibit = exhibitOf(redact(transcript, { secrets }));
  const rules = redact(citationsOf(documentsOf(subject.pack)), { secrets }).map(({ quote }) => quote);
  // A version that did not have a surface's rule says nothing about that surface.
  const written = new Set(rules.map(wordingOf));
  const surfaces = mapped.filter(({ rule }) => !rule || written.has(wordingOf(rule.quote)));
  const place = { cite: exhibit.citation, surface: numberFrom(0, surfaces.length) };
  const answer = await ask(judge, prompts, {
    system: briefing(rules, prompts),
    prompt: prompts.render('production-case', {
      transcript: exhibit.text,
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
      faults.some(({ cite }) => !exhibit.cite(cite)) ? prompts.render('judge-uncited', { keys: 'a fault' }) : undefined,
  });

  const ruling: ProductionRuling = { friction: answer.friction, reached: [], bases: {}, faults: [], unproven: 0 };
  for (const { surface: number, cite } of answer.reached) {
    const [surface, citation] = [surfaces[number - 1], exhibit.cite(cite)];
    if (!surface || !citation || ruling.bases[surface.id]) continue;
    ruling.reached.push({ surface: surface.id, ...citation });
    ruling.bases[surface.id] = surface.basis;
  }
  const heard = new Set<string>();
  for (const claim of answer.faults.slice(0, MOST_FAULTS)) {
    const [citation, rule] = [exhibit.cite(claim.cite), rules[claim.rule - 1]];
    const act = actOf(citation && transcript.steps[citation.step]);
    if (!gist(claim.fault) || heard.has(`${claim.rule} ${act}`)) continue;
    if (!citation || !rule || (await secondLook({ ...claim, rules, exhibit }, judge, prompts)) !== null) {
      ruling.unproven++;
      continue;
    }
    heard.add(`${claim.rule} ${act}`);
    const surface =
      surfaces[claim.surface - 1] ?? surfaces.find((own) => own.rule && wordingOf(own.rule.quote) === wordingOf(rule));
    if (surface) ruling.bases[surface.id] = surface.basis;
    const consequence = surface?.consequence ?? Math.min(5, Math.max(1, Math.round(claim.consequence)));
    ruling.faults.push({ title: claim.fault, rule, act, ...citation, surface: surface?.id ?? null, consequence });
  }
  return ruling;
}
