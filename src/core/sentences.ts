import type { Span } from './text.ts';

type Sentence = Span & { text: string };

// A line break ends a sentence unless the next line carries on in lower case.
const BOUNDARY =
  /(?<=[.!?]["'”’)*]{0,3})(?<!\b(?:e\.g|i\.e|vs|Mrs?|Ms|Dr)\.|(?:^|\n) {0,8}\d{1,3}\.)\s|(?<=[。！？])|\n(?!\p{Ll})/gu;

/** The sentences of a text, each exactly as written, with its offsets. */
export function sentencesOf(text: string): Sentence[] {
  const sentences: Sentence[] = [];
  let from = 0;
  for (const to of [...Array.from(text.matchAll(BOUNDARY), ({ index }) => index), text.length]) {
    const piece = text.slice(from, to);
    const trimmed = piece.trim();
    const start = to - piece.trimStart().length;
    if (trimmed) sentences.push({ text: trimmed, start, end: start + trimmed.length });
    from = to;
  }
  return sentences;
}

/** The whole sentences that cover a span of the text. They have a `start` where the same words also come earlier. */
export function quoteAround(text: string, span: Span): { quote: string; start?: number } {
  const covering = sentencesOf(text).filter(({ start, end }) => end > span.start && start < span.end);
  const start = covering[0]?.start ?? span.start;
  const quote = text.slice(start, covering.at(-1)?.end ?? span.end);
  return text.indexOf(quote) === start ? { quote } : { quote, start };
}
