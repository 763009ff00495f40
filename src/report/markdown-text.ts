const ZERO_WIDTH_SPACE = '\u200b';

/** GitHub finds mentions, references, emoji and bare links after it has undone escapes, so each is split instead. */
const LIVE = /@(?=\S)|#(?=\d)|:(?=[\w/+-])|\bwww(?=\.)|\bGH-(?=\d)/gi;

/** Text as one line of Markdown that shows just that text, in a paragraph, a list or a table. */
export function inline(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replace(LIVE, `$&${ZERO_WIDTH_SPACE}`)
    .replace(/[\\`*_[\]|~$&<>]|^[#+=-](?![\d.])/g, '\\$&')
    .replace(/^(\d+)([.)] )/, '$1\\$2');
}

/** Text word for word, in a fence that it cannot close. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text.replace(/[^\P{Cc}\n\t]/gu, '')}\n${fence}`;
}

/** A column with nothing in it is left out. */
export function table(columns: string[], rows: string[][]): string {
  const kept = [...columns.keys()].filter((index) => rows.some((row) => row[index]));
  const line = (cells: string[]): string => `| ${kept.map((index) => cells[index] ?? '').join(' | ')} |`;
  return [columns.map(inline), columns.map(() => '---'), ...rows.map((row) => row.map(inline))].map(line).join('\n');
}

/** `title` is ours: within HTML, Markdown's escapes do not work. */
export function folded(title: string, blocks: string[]): string {
  return [`<details><summary>${title}</summary>`, ...blocks, '</details>'].join('\n\n');
}
