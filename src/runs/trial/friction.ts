import { type Random, seeded } from '../../core/random.ts';
import type { Friction } from '../../core/scenario.ts';
import { sentencesOf } from '../../core/sentences.ts';
import type { Prompts } from '../../models/prompts.ts';

/** What a friction does to its one turn. */
export interface Cue {
  /** The customer says nothing, and no model is asked. */
  silent?: boolean;
  /** Told to the customer's model. */
  direction?: string;
  /** What marks a lost word or a new voice. The customer's model puts it into its own language. */
  sound?: string;
  /** What reaches the agent, of the words that the model wrote. */
  heard?(words: string, sound: string): string;
  /** Words are lost, so the next turn brings them whole. */
  lossy?: boolean;
}

/** A friction in one conversation. `key` seeds it, and never includes the arm. */
export interface Scene {
  friction: Friction;
  turns: number;
  key: string;
  chat: boolean;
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

/** A friction comes early, since a customer may stop early. */
function turnOf({ friction, turns }: Scene): number {
  if (friction === 'handover') return Math.min(turns, 2);
  return friction === 'partial_answers' || friction === 'silence' ? (turns > 2 ? 2 : 1) : 1;
}

/** Enacts a friction, once: by code or by the customer's model. The last turn is never damaged. */
export function cueFor(scene: Scene, turn: number, prompts: Prompts): Cue {
  const { friction, turns, key, chat } = scene;
  if (friction === 'handover' && turn < turnOf(scene))
    return { direction: prompts.render('frictions', { before_handover: true }) };
  if (turn !== turnOf(scene)) return {};
  const random = seeded(key, turn);
  const direction = prompts.render('frictions', { [friction]: true });
  const sound = prompts.render('friction-sounds', { [friction]: true });
  const losing = (cue: Cue): Cue => (turn < turns ? { ...cue, lossy: true } : {});
  switch (friction) {
    case 'silence':
      return { silent: turn < turns };
    case 'bad_audio':
      return losing({ sound, heard: (words, noise) => garble(words, noise, random) });
    case 'interruptions':
      return losing({ heard: (words) => cutOff(words, random) });
    case 'partial_answers':
      return losing({ heard: (words) => sentencesOf(words)[0]?.text ?? words });
    case 'other_person':
    case 'handover':
    case 'minor':
      return chat ? { direction } : { direction, sound, heard: (words, voice) => `${voice} ${words}` };
    default:
      return { direction };
  }
}
