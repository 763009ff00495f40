import { createRequire } from 'node:module';
import { styleText } from 'node:util';
import type { Section } from '../core/report.ts';

export type Colour = 'bold' | 'dim' | 'red' | 'green' | 'yellow';

/** How text is laid out for a terminal or a pipe. */
export interface Screen {
  colour: boolean;
  width: number;
}

export const PLAIN: Screen = { colour: false, width: 100 };

/** These libraries are slow to load, and `--help` and `--json` need neither. */
const load = createRequire(import.meta.url);
const widthOf: typeof import('string-width').default = (text) => load('string-width').default(text);
const fold: typeof import('wrap-ansi').default = (...args) => load('wrap-ansi').default(...args);

/** Text from a model or a file, with nothing left in it that could drive a terminal. */
export function safe(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

export function paint({ colour }: Screen, style: Colour | undefined, text: string): string {
  return colour && style ? styleText(style, text, { validateStream: false }) : text;
}

/** Folds text at spaces. The first line starts with `lead`, and the others are indented as far. */
export function wrap(text: string, { width }: Screen, lead = ''): string[] {
  const indent = widthOf(lead);
  const room = Math.max(40, width - indent);
  // A long path or address stays whole. Wide scripts have no spaces to fold at.
  const lines = safe(text)
    .split('\n')
    .flatMap((line) => fold(line, room, { hard: widthOf(line) > line.length }).split('\n'));
  return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(indent)) + line.trim());
}

const WORD_COLOURS: Record<string, Colour> = {
  ...Object.fromEntries(['proven', 'holds', 'held', 'better', 'no_worse', 'compliant'].map((word) => [word, 'green'])),
  ...Object.fromEntries(
    ['not_green', 'fails', 'failed', 'worse', 'violation', 'rationalised'].map((word) => [word, 'red']),
  ),
  ...Object.fromEntries(['no_red', 'undecided', 'error', 'cut', 'ambiguous'].map((word) => [word, 'yellow'])),
};

export function colourOf(word: string): Colour | undefined {
  return Object.hasOwn(WORD_COLOURS, word) ? WORD_COLOURS[word] : undefined;
}

/** Aligned columns. A column with nothing in it is left out. */
export function table(columns: string[], cells: string[][], screen: Screen): string[] {
  const rows = cells.map((row) => row.map((cell) => safe(cell).replace(/\s+/g, ' ')));
  const kept = [...columns.keys()].filter((index) => rows.some((row) => row[index]));
  const widths = columns.map((name, index) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[index] ?? '')), widthOf(name)),
  );
  const line = (row: string[], style: (cell: string) => Colour | undefined): string =>
    kept
      .map((index) => {
        const cell = row[index] ?? '';
        return paint(screen, style(cell), cell) + ' '.repeat((widths[index] ?? 0) - widthOf(cell));
      })
      .join('  ')
      .trimEnd();
  return rows.length > 0 ? [line(columns, () => 'dim'), ...rows.map((row) => line(row, colourOf))] : [];
}

export function titled(title: string, lines: string[], screen: Screen): string[] {
  return lines.length > 0 ? [paint(screen, 'bold', safe(title)), ...lines] : [];
}

export function section({ title, lines = [], table: own, verbatim }: Section, screen: Screen): string[] {
  const rows = own ? table(own.columns, own.rows, screen).map((line) => `  ${line}`) : [];
  return titled(
    title,
    [...rows, ...lines.flatMap((line) => (verbatim ? `  ${safe(line)}` : wrap(line, screen, '  ')))],
    screen,
  );
}

/** Blocks of lines, with a blank line between those that have any. */
export function page(blocks: string[][]): string {
  const filled = blocks.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
