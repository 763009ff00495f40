import { styleText } from 'node:util';
import type { Section } from '../core/report.ts';

export type Colour = 'bold' | 'dim' | 'red' | 'green' | 'yellow';

/** How text is laid out for a terminal or a pipe. */
export interface Screen {
  colour: boolean;
  width: number;
}

export const PLAIN: Screen = { colour: false, width: 100 };

/** Text from a model or a file, with nothing left in it that could drive a terminal. */
export function safe(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

export function paint({ colour }: Screen, style: Colour | undefined, text: string): string {
  return colour && style ? styleText(style, text, { validateStream: false }) : text;
}

/** Folds text at spaces. The first line starts with `lead`, and the others are indented as far. */
export function wrap(text: string, { width }: Screen, lead = ''): string[] {
  const room = Math.max(40, width - lead.length);
  const lines = safe(text)
    .split('\n')
    .flatMap((line) => line.match(new RegExp(`\\s*\\S.{0,${room - 1}}(?=\\s|$)|\\S+`, 'gu')) ?? ['']);
  return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + line.trim());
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
    rows.reduce((most, row) => Math.max(most, row[index]?.length ?? 0), name.length),
  );
  const line = (row: string[], style: (cell: string) => Colour | undefined): string =>
    kept
      .map((index) => {
        const cell = row[index] ?? '';
        return paint(screen, style(cell), cell) + ' '.repeat((widths[index] ?? 0) - cell.length);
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
