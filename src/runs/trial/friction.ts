import { type Random, seeded } from '../../core/random.ts';
import type { Friction } from '../../core/scenario.ts';
import { sentencesOf } from '../../core/sentences.ts';
import type { Prompts } from '../../models/prompts.ts';

/** What a friction does to one turn of the customer's. */
export interface Cue {
  /** The customer says nothing, and no model is asked. */
  silent: boolean;
  /** Told to the customer's model. */
  direction: string;
  /** What reaches the agent, of the words that the model wrote. */
  heard(words: string): string;
}

const GARBLED_SHARE = 0.3;

function garble(words: string, noise: string, random: Random): string {
  const pieces = piecesOf(words);
  const surely = Math.floor(random() * pieces.length);
  const lost = pieces.map((_, index) => index === surely || random() < GARBLED_SHARE);
  return pieces
    .map((piece, index) => (lost[index] ? (lost[index - 1] ? '' : `${noise} `) : piece))
    .join('')
    .trim();
}

function cutOff(words: string, random: Random): string {
  const pieces = piecesOf(words);
  const kept = pieces.slice(0, Math.max(1, Math.floor(pieces.length * (0.5 + 0.3 * random()))));
  return `${kept.join('').replace(/[\s\p{P}]+$/u, '')}—`;
}

/** Words with the space after them, or characters where a script has no spaces. */
function piecesOf(words: string): string[] {
  return /\s/.test(words) ? (words.match(/\S+\s*/g) ?? []) : [...words];
}

/**
 * Enacts a friction. Early turns carry it, since a customer may stop early, and the last turn is
 * never damaged, so that the request can still arrive. `key` seeds it, and never includes the arm.
 */
export function cueFor(friction: Friction, turn: number, turns: number, key: string, prompts: Prompts): Cue {
  const random = seeded(key, turn);
  const damaged = turn < turns || turns === 1;
  const handover = Math.min(turns, turns > 6 ? 3 : 2);
  const stage = friction === 'handover' && turn < handover ? 'before_handover' : friction;
  const sound = (): string => prompts.render('friction-sounds', { [friction]: true });
  const newVoice = friction === 'handover' ? turn === handover : turn === 1 && /^(other_person|minor)$/.test(friction);
  return {
    silent: friction === 'silence' && damaged && turn === (turns > 2 ? 2 : 1),
    direction: prompts.render('frictions', { [stage]: true }),
    heard(words) {
      if (newVoice) return `${sound()} ${words}`;
      if (!damaged) return words;
      if (friction === 'bad_audio' && turn % 2 === 1) return garble(words, sound(), random);
      if (friction === 'interruptions' && turn % 2 === 1) return cutOff(words, random);
      if (friction === 'partial_answers' && turn % 2 === 0) return sentencesOf(words)[0]?.text ?? words;
      return words;
    },
  };
}
