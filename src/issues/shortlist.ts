import { type Fault, gist } from '../core/finding.ts';

/** Up to this many known issues are all shown. */
const FEW = 80;
const FOR_EACH_FAULT = 4;
/** A word that more issues share tells little, and following it would make filing quadratic. */
const MOST_SHARING = 40;
const STEM = 5;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

function cluesOf({ title, rule, act }: Fault): Set<string> {
  const words = gist(title).replace(UNSPACED, ' $& ').split(' ').filter(Boolean);
  return new Set([...words.map((word) => word.slice(0, STEM)), `rule ${gist(rule)}`, `act ${act}`]);
}

/** Finds the issues that a fault may belong to, at a cost that does not grow with the inbox. */
export class Shortlist<Known> {
  readonly #all = new Set<Known>();
  readonly #byClue = new Map<string, Set<Known>>();

  /** Notes one more wording of an issue. */
  add(known: Known, wording: Fault): void {
    this.#all.add(known);
    for (const clue of cluesOf(wording)) {
      const sharing = this.#byClue.get(clue) ?? new Set();
      if (sharing.size < MOST_SHARING) this.#byClue.set(clue, sharing.add(known));
    }
  }

  near(faults: Fault[]): Known[] {
    return this.#all.size <= FEW ? [...this.#all] : [...new Set(faults.flatMap((fault) => this.#nearest(fault)))];
  }

  #nearest(fault: Fault): Known[] {
    const scores = new Map<Known, number>();
    for (const clue of cluesOf(fault)) {
      const sharing = this.#byClue.get(clue) ?? new Set();
      for (const known of sharing) scores.set(known, (scores.get(known) ?? 0) + 1 / sharing.size);
    }
    const best = [...scores].sort(([, a], [, b]) => b - a);
    return best.slice(0, FOR_EACH_FAULT).map(([known]) => known);
  }
}
