import { type Finding, gist } from '../core/finding.ts';
import { sentencesOf } from '../core/sentences.ts';
import { wordingOf } from '../core/surface.ts';

/** How often instructions hold each of their sentences. */
export type Written = Map<string, number>;

/** What an audit found to settle a fault whose own sentences still stand. It is null once the fault is found again. */
export interface Cure {
  issue: string;
  sentence: string | null;
}

const keyOf = (sentence: string): string => gist(wordingOf(sentence));

export function writtenIn(instructions: string): Written {
  const written: Written = new Map();
  for (const key of sentencesOf(instructions).map(({ text }) => keyOf(text)))
    written.set(key, (written.get(key) ?? 0) + 1);
  return written;
}

/** Whether the instructions hold each of the sentences whole, as many times as it is listed. */
export function holdsAll(written: Written, sentences: string[]): boolean {
  const keys = sentences.map(keyOf);
  return keys.every((key) => (written.get(key) ?? 0) >= keys.filter((other) => other === key).length);
}

/** Whether an audit's fault is still in the instructions: its sentences are unchanged, and its cure is not there. */
export function stillStands({ proof }: Finding, written: Written, cure?: string): boolean {
  if (proof.source !== 'audit') return true;
  const sentences = proof.sentences.map(({ quote }) => quote);
  return holdsAll(written, sentences) && !(cure && holdsAll(written, [cure]));
}
