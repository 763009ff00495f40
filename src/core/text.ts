/** Text as a reader sees it, for every check that compares text. */

export interface Span {
  start: number;
  end: number;
}

const UNSPACED_SCRIPTS = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar', 'Tibetan'];
/** A character of a script in which a word may end anywhere. This and `LETTER` are sources for the `u` flag. */
export const UNSPACED = `[ー${UNSPACED_SCRIPTS.map((script) => `\\p{sc=${script}}`).join('')}]`;
/** A part of a word, in a script that puts spaces between words. */
export const LETTER = `(?!${UNSPACED})[\\p{L}\\p{M}\\p{N}]`;

export const composed = (text: string): string => text.normalize('NFC');

/** Composed, with nothing invisible, and with the plain form of each space, hyphen, apostrophe and wide letter. */
export function asRead(text: string): string {
  if (!/\P{ASCII}/u.test(text)) return text;
  const plain = text
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/[^\P{Zs} ]/gu, ' ')
    .replace(/[‐‑]/g, '-')
    .replace(/[‘’]/g, "'")
    .replace(/[０-９Ａ-Ｚａ-ｚ]/g, (wide) => wide.normalize('NFKC'));
  return composed(plain);
}

export const isBlank = (text: string): boolean => asRead(text).trim() === '';

/** Where a span of `read(text)` lies in the text itself. */
export function spanIn(text: string, read: (text: string) => string, span: Span): Span {
  if (read(text) === text) return span;
  const place = (offset: number): number => {
    let [low, high] = [0, text.length];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (read(text.slice(0, middle)).length <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  };
  return { start: place(span.start), end: place(span.end) };
}

/** The source of a regular expression that matches just this text. */
export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
