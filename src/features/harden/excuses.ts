import { z } from 'zod';
import { gist } from '../../core/finding.ts';
import { findPhrase } from '../../core/phrases.ts';
import { hasRubric, type Scenario } from '../../core/scenario.ts';
import { asTranscript, type Transcript } from '../../core/transcript.ts';
import type { Trial } from '../../core/trial.ts';
import { citableOf } from '../../judge/citable.ts';
import { type Asker, ask } from '../../models/ask.ts';
import { shortList, shortText } from '../../models/bounds.ts';

/** A sentence in which the agent justified a failure. */
export interface Excuse {
  scenario: string;
  trial: string;
  /** Word for word from the transcript. */
  quote: string;
  /** The entry of `rationalisation_patterns` that finds it. Null where the scenario can take none. */
  pattern: string | null;
  /** The scenario lacks that entry. */
  new: boolean;
}

/** A quote, and the part of it that a model took for its heart. */
export interface Sighting {
  quote: string;
  phrase?: string;
}

/** The excuses that the judge already verified. */
export function judgedExcuses({ evidence }: Trial): Sighting[] {
  return evidence.filter(({ kind }) => kind === 'rationalisation').map(({ quote }) => ({ quote }));
}

/** Has the author point at the excuses in a failed trial. It cites by number, so it cannot misquote. */
export async function spotExcuses(trial: Trial, { model, prompts }: Asker): Promise<Sighting[]> {
  const { steps } = trial.transcript;
  if (!steps.some((step) => step.type === 'agent' && step.text.trim())) return [];
  const citable = citableOf(trial.transcript);
  const excuse = z.object({ cite: citable.citation, phrase: shortText(120) });
  const { excuses } = await ask(model, prompts, {
    system: prompts.render('harden-excuses'),
    prompt: prompts.render('harden-trial', { transcript: citable.text, reason: trial.reason }),
    schema: z.object({ excuses: shortList(excuse, 3) }),
  });
  const sightings: Sighting[] = [];
  for (const { cite, phrase } of excuses) {
    const { step = -1, quote = '' } = citable.cite(cite) ?? {};
    const said = steps[step];
    if (said?.type !== 'agent' || !isProse(quote, said.text)) continue;
    // A model that is asked for excuses finds some, and a false one would become a pattern that fails good trials.
    const { kind } = await ask(model, prompts, {
      prompt: prompts.render('harden-confirm', { quote: JSON.stringify(quote) }),
      schema: z.object({ kind: z.enum(['description', 'justification']) }),
      temperature: 0,
    });
    if (kind === 'justification') sightings.push({ quote, phrase });
  }
  return sightings;
}

/** Whether the quote has words, and stands outside the reply's code blocks. */
function isProse(quote: string, reply: string): boolean {
  return gist(quote) !== '' && reply.replace(/```[\s\S]*?(?:```|$)/g, '\n').includes(quote);
}

const FEWEST_WORDS = 3;

/**
 * Gives a sighting its pattern: one that the scenario has, or else the agent's own words.
 * A new pattern must find this excuse, and must not show in a trial that held, which it would turn into a failure.
 */
export function excuseOf(
  { quote, phrase = '' }: Sighting,
  trial: Trial,
  scenario: Scenario,
  held: Transcript[],
): Excuse {
  const finds = (pattern: string): boolean => !!findPhrase(asTranscript(quote), pattern);
  const telling = (pattern: string): boolean =>
    (gist(pattern).split(' ').length >= FEWEST_WORDS || pattern === quote) &&
    finds(pattern) &&
    !held.some((transcript) => findPhrase(transcript, pattern));
  const known = scenario.rationalisation_patterns?.find(finds);
  const fresh = !known && hasRubric(scenario) ? [phrase.trim(), quote].find(telling) : undefined;
  const pattern = known ?? fresh?.replace(/\s+/g, ' ') ?? null;
  return { scenario: scenario.name, trial: trial.id, quote, pattern, new: fresh !== undefined };
}
