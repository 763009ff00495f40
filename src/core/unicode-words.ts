import { LETTER, UNSPACED } from './text.ts';

/**
 * RE2's `\b` knows only ASCII, and it has no look-around to write a better one with. So a gap is put before each
 * character of the text, and at its end. The gap opens with `_` or a space, whichever makes the ASCII `\b` tell the
 * truth there, and each part of the pattern that takes a character steps over a gap first.
 */
const MARK = '\uffff';
const GAP = '[_ ]\\x{ffff}';
const WORD = '\\pL\\pM\\pN_';

const ESCAPE = String.raw`\\(?:[pPxu]\{[^}]*\}|[pP].|x..|u[\da-fA-F]{4}|[0-7]{1,3}|.)`;
const CLASS = String.raw`\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]`;
const SYNTAX = String.raw`\(\?(?:P?<\w+>|[\w-]*[:)])|\{\d+(?:,\d*)?\}|[()|*+?^]|\\[bBA]`;
const PARTS = new RegExp(`(${SYNTAX})|${ESCAPE}|${CLASS}|.`, 'gsu');

const IS_LETTER = new RegExp(`${LETTER}|_`, 'u');
const IS_UNSPACED = new RegExp(UNSPACED, 'u');

/** Whether RE2 alone would mistake the text's words. */
export function needsGaps(source: string, text: string): boolean {
  return /\\[bBwW]/.test(source) && !source.includes('\\Q') && /[^\P{L}a-zA-Z]/u.test(text);
}

export function patternWithGaps(source: string): string {
  return source.replace(PARTS, (part, syntax) => {
    if (syntax) return part;
    if (part === '\\w' || part === '\\W') return `(?:${GAP}[${part === '\\W' ? '^' : ''}${WORD}])`;
    return `(?:${GAP}${part.replace(/\\./g, (own) => (own === '\\w' ? WORD : own))})`;
  });
}

export function textWithGaps(text: string): string {
  let last = '';
  const parts = [...text.replaceAll(MARK, '\ufffd'), ''].map((next) => {
    const boundary = IS_UNSPACED.test(last + next) || IS_LETTER.test(last) !== IS_LETTER.test(next);
    const opening = /\w/.test(last) === boundary ? ' ' : '_';
    last = next;
    return opening + MARK + next;
  });
  return parts.join('');
}

/** An offset in the text with gaps, as one in the text. */
export function offsetWithoutGaps(gapped: string, offset: number): number {
  return offset - 2 * (gapped.slice(0, offset).split(MARK).length - 1);
}
