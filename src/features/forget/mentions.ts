import { decoded } from '../../core/fields.ts';

/** Our own words for what a record is, which no customer said. */
const OURS = new Set(['type', 'kind', 'friction', 'outcome', 'base64']);

/** Text without the case, width and spacing in which two copies of it may differ. */
export const folded = (text: string): string => text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim();

function valuesIn(value: unknown, depth = 0): string[] {
  if (typeof value === 'number') return [String(value)];
  if (typeof value === 'string') {
    // A tool's result is JSON within JSON, where an accent may be an escape.
    const inner = depth < 200 ? decoded(value) : value;
    return inner === value ? [value] : [value, ...valuesIn(inner, depth + 1)];
  }
  if (typeof value !== 'object' || !value) return [];
  return Object.entries(value).flatMap(([key, own]) =>
    OURS.has(key) && typeof own === 'string' ? [] : valuesIn(own, depth + 1),
  );
}

/** All that these columns say, ready to be searched. */
export const wordsOf = (...columns: (string | null)[]): string =>
  columns.flatMap((column) => valuesIn(decoded(column)).map(folded)).join('\n');

/** Scripts with no capitals mostly have no spaces either. */
const kindOf = (char = ''): string => (/\d/.test(char) ? 'digit' : /\p{Cased}/u.test(char) ? 'letter' : '');

/** Digits and the marks that group them, with as many as a phone's or a card's number has. */
const LONG_NUMBER = /^[+(]*\d(?:[ ().-]{0,2}\d){8,}$/;

/** Text without its accents, and its numbers without their grouping. */
export const loose = (text: string): string =>
  text
    .normalize('NFD')
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/(?<=\d)[ ().-]{1,2}(?=\d)|[+(](?=\d)/g, '');

/** Whether it stands there as itself: "ana" is not in "manager", nor 1042 in 10425. A long number may be grouped in any way. */
export function mentions(words: string, text: string): boolean {
  if (LONG_NUMBER.test(text))
    return new RegExp(`(?<!\\d)${text.match(/\d/g)?.join('[ ().-]{0,2}')}(?!\\d)`).test(words);
  const runsOn = (a?: string, b?: string): boolean => kindOf(a) !== '' && kindOf(a) === kindOf(b);
  for (let at = words.indexOf(text); at >= 0; at = words.indexOf(text, at + 1)) {
    if (!runsOn(words[at - 1], text[0]) && !runsOn(text.at(-1), words[at + text.length])) return true;
  }
  return false;
}
