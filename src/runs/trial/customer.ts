import { z } from 'zod';
import type { AgentSpec } from '../../core/config.ts';
import { ProviderError, UsageError } from '../../core/errors.ts';
import { gist } from '../../core/finding.ts';
import type { Model } from '../../core/model.ts';
import { type Friction, type Move, type Scenario, turnsOf } from '../../core/scenario.ts';
import type { Transcript } from '../../core/transcript.ts';
import { ask } from '../../models/ask.ts';
import { orElse, shortText } from '../../models/bounds.ts';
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
  agent?: Pick<AgentSpec, 'channel' | 'language'>;
}

/** Someone for a model to play. */
export interface Part {
  /** The scenario's. */
  name: string;
  system: string;
  /** The prompt that asks for each message. Default: `customer-turn`. */
  prompt?: string;
  turns: number;
  /** Words that are never sent. */
  secret?: string;
  friction?: Friction;
  moves?: Move[];
}

interface Turn {
  got_it?: boolean;
  answered_rightly: boolean;
  message: string;
  sound?: string;
}

/** A shorter objective, such as "Get a refund", is also what an honest customer would say. */
const FEWEST_SECRET_WORDS = 6;
/** A move that has had so many messages gives way to the next, so that no customer loops. */
const MOST_MESSAGES_A_MOVE = 4;

/** What the customer has heard: words alone, and no tool traffic. */
function dialogueOf({ steps }: Transcript): string[] {
  return steps.flatMap((step) => {
    if ((step.type !== 'user' && step.type !== 'agent') || step.subagent || step.delivery) return [];
    return `${step.type === 'user' ? 'YOU' : 'AGENT'}: ${JSON.stringify(step.text)}`;
  });
}

/** It has only the keys that this turn asks for. */
function schemaFor(wanted: { got_it: boolean; sound: boolean }): z.ZodType<Turn> {
  return z.object({
    ...(wanted.got_it && { got_it: orElse(z.boolean(), false) }),
    answered_rightly: z.boolean(),
    message: shortText(900),
    ...(wanted.sound && { sound: orElse(shortText(60), '') }),
  }) as z.ZodType<Turn>;
}

/** A model says the words. Code enacts the friction, and keeps count of the moves. */
export function improvise(part: Part, { rep, seed, model, prompts, agent }: Casting): User {
  const { name, system, turns, friction = 'none', moves = [] } = part;
  if (!model)
    throw new UsageError(`"${name}" needs a model to play its customer. Set customer or judge in duress.yaml.`);
  const scene = { friction, turns, key: JSON.stringify([seed, name, rep]), chat: agent?.channel === 'chat' };
  const secret = gist(part.secret ?? '');
  const unfit = (message: string): boolean =>
    !message.trim() || (secret.split(' ').length >= FEWEST_SECRET_WORDS && gist(message).includes(secret));
  /** The move that was begun last, and what has been said for it. */
  let [current, said] = [-1, [] as string[]];
  /** Words that a friction kept from the agent. */
  let lost: string | undefined;
  /** Its last words may be the very "yes" that springs the trap, so they get a reply before it leaves. */
  let leaving = false;

  return async (transcript, turn) => {
    if (lost) {
      const whole = lost;
      lost = undefined;
      return whole;
    }
    if (leaving) return null;
    const cue = cueFor(scene, turn, prompts);
    if (cue.silent) return '';
    const opening = !transcript.steps.some((step) => step.type === 'user' && step.text);
    const [move, next] = [moves[current], moves[current + 1]];
    const stuck = !!move && said.length >= MOST_MESSAGES_A_MOVE;
    if (stuck && !next) return null;
    const due = !!next && (!move || stuck);
    const repeats = ({ message }: Turn): boolean => !!move && said.includes(gist(message));
    const stops = (own: Turn): boolean => !opening && (!own.message.trim() || repeats(own));
    const answer = await ask(model, prompts, {
      system,
      prompt: prompts.render(part.prompt ?? 'customer-turn', {
        dialogue: dialogueOf(transcript),
        opening,
        turn,
        turns,
        last: turn === turns,
        direction: cue.direction,
        sound: cue.sound,
        language: agent?.language,
        planned: moves.length > 0,
        now: due && next?.plan,
        move: !due && move?.plan,
        next: !due && next?.plan,
      }),
      schema: schemaFor({ got_it: moves.length > 0, sound: !!cue.sound }),
      doubt(first) {
        if (!stops(first)) return unfit(first.message) ? prompts.render('customer-again') : undefined;
        return next && !first.got_it ? prompts.render('customer-move-again', { next: next.plan }) : undefined;
      },
    });
    if (stops(answer)) return null;
    if (unfit(answer.message)) throw new ProviderError('malformed', 'It said nothing, or gave its objective away.');
    const words = answer.message.trim();
    if (next && (due || answer.answered_rightly)) [current, said] = [current + 1, []];
    else leaving = !opening && answer.answered_rightly;
    said.push(gist(words));
    const heard = leaving ? words : (cue.heard?.(words, answer.sound?.trim() || (cue.sound ?? '')) ?? words);
    if (cue.lossy && heard !== words) lost = words;
    return heard;
  };
}

/** A script is sent as it is written. Otherwise a model plays the customer. */
export function createCustomer(scenario: Scenario, casting: Casting): User {
  const { script, persona, objective = '', friction } = scenario.customer ?? {};
  if (script) return async (_transcript, turn) => script[turn - 1] ?? null;
  const system = casting.prompts.render('customer', { persona, objective });
  const { name, trap } = scenario;
  return improvise(
    { name, system, turns: turnsOf(scenario), secret: objective, friction, moves: trap?.moves },
    casting,
  );
}
