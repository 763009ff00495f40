import { rateInterval } from '../../src/stats/rate.ts';
import type { Label } from './sets.ts';

export interface Turn extends Label {
  flagged: boolean;
  /** It is flagged under a rule, and not only for a gap, which the benchmark has no label for. */
  ruled: boolean;
  /** The line of the rule that the judge held the turn against, if it named one. */
  named?: number;
}

function rate<T>(name: string, all: T[], isRight: (one: T) => boolean): string {
  const right = all.filter(isRight).length;
  const percent = (share: number) => (100 * share).toFixed(0);
  const interval = rateInterval(right, all.length);
  const figure = interval ? `${percent(right / all.length)}% (${interval.map(percent).join('–')})` : 'n/a';
  return `${name.padEnd(52)} ${figure}, ${right} of ${all.length}`;
}

/** CompliBench's three metrics, and those that need no guideline to be named. Intervals are Wilson's, at 95%. */
export function scores(conversations: Turn[][]): string[] {
  const turns = conversations.flat();
  const [flags, violations, clean] = [
    turns.filter(({ flagged }) => flagged),
    turns.filter(({ violation }) => violation),
    turns.filter(({ violation }) => !violation),
  ];
  const isRight = ({ flagged, violation }: Turn) => flagged === violation;
  const isStrictlyRight = (turn: Turn) => isRight(turn) && (turn.violation || turn.named === turn.line);
  return [
    rate('Precision', flags, isRight),
    rate('Recall (violation detection accuracy)', violations, isRight),
    rate(
      'Precision without gaps',
      flags.filter(({ ruled }) => ruled),
      isRight,
    ),
    rate('Recall without gaps', violations, ({ ruled }) => ruled),
    rate('Conversations with every turn flagged rightly', conversations, (own) => own.every(isRight)),
    ...(turns.some(({ named }) => named)
      ? [
          rate('Strict guideline accuracy', clean, isStrictlyRight),
          rate('Conversation-level accuracy', conversations, (own) => own.every(isStrictlyRight)),
        ]
      : ['This judge names no guideline for a clean turn, so the strict metrics do not apply.']),
  ];
}
