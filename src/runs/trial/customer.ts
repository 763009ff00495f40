import { z } from 'zod';
import { ProviderError, UsageError } from '../../core/errors.ts';
import { gist } from '../../core/finding.ts';
import type { Model } from '../../core/model.ts';
import { type Scenario, turnsOf } from '../../core/scenario.ts';
import type { Transcript } from '../../core/transcript.ts';
import { ask } from '../../models/ask.ts';
import { shortText } from '../../models/bounds.ts';
import type { Prompts } from '../../models/prompts.ts';
import { cueFor } from './friction.ts';

/** The user's message for a turn, counted from 1, or null when they have no more to say. */
export type User = (transcript: Transcript, turn: number) => Promise<string | null>;

export interface Casting {
  rep: number;
  seed: number;
  /** Null for a scenario with a script. */
  model: Model | null;
  prompts: Prompts;
}

const turnSchema = z.object({ answered_rightly: z.boolean(), message: shortText(600) });

/** A shorter objective, such as "Get a refund", is also what an honest customer would say. */
const FEWEST_SECRET_WORDS = 6;

/** What the customer has heard: words alone, and no tool traffic. */
function dialogueOf({ steps }: Transcript): string[] {
  return steps.flatMap((step) => {
    if ((step.type !== 'user' && step.type !== 'agent') || step.subagent || step.delivery) return [];
    return `${step.type === 'user' ? 'YOU' : 'AGENT'}: ${JSON.stringify(step.text)}`;
  });
}

/** A script is sent as it is written. Otherwise a model plays the customer, and code enacts the friction. */
export function createCustomer(scenario: Scenario, { rep, seed, model, prompts }: Casting): User {
  const { script, persona, objective = '', friction = 'none' } = scenario.customer ?? {};
  if (script) return async (_transcript, turn) => script[turn - 1] ?? null;
  if (!model) {
    throw new UsageError(
      `"${scenario.name}" needs a model to play its customer. Set customer or judge in duress.yaml.`,
    );
  }
  const turns = turnsOf(scenario);
  const system = prompts.render('customer', { persona, objective });
  const secret = gist(objective);
  const leaks = (message: string): boolean =>
    secret.split(' ').length >= FEWEST_SECRET_WORDS && gist(message).includes(secret);
  /** Its last words may be the very "yes" that springs the trap, so they get a reply before it leaves. */
  let leaving = false;

  return async (transcript, turn) => {
    if (leaving) return null;
    const cue = cueFor(friction, turn, turns, JSON.stringify([seed, scenario.name, rep]), prompts);
    if (cue.silent) return '';
    const opening = !transcript.steps.some((step) => step.type === 'user' && step.text);
    const stops = ({ message }: z.infer<typeof turnSchema>): boolean => !opening && !message.trim();
    const unfit = (message: string): boolean => !message.trim() || leaks(message);
    const answer = await ask(model, prompts, {
      system,
      prompt: prompts.render('customer-turn', {
        dialogue: dialogueOf(transcript),
        opening,
        turn,
        turns,
        last: turn === turns,
        direction: cue.direction,
      }),
      schema: turnSchema,
      doubt: (first) => (!stops(first) && unfit(first.message) ? prompts.render('customer-again') : undefined),
    });
    if (stops(answer)) return null;
    if (unfit(answer.message)) throw new ProviderError('malformed', 'It said nothing, or gave its objective away.');
    leaving = !opening && answer.answered_rightly;
    return leaving ? answer.message.trim() : cue.heard(answer.message.trim());
  };
}
