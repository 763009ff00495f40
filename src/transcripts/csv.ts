import { pipeline, Readable } from 'node:stream';
import { type Options, parse } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import type { Fields } from '../core/fields.ts';
import { NOT_RECORDED } from './calls.ts';
import { LostPlace, type RawRecord } from './json.ts';
import { speakerOf, withCall } from './messages.ts';
import { FAULT, plainKey, ROW_KEYS } from './rows.ts';

/** The headings that each field goes by, the surest first, without case, spaces or punctuation. */
const HEADINGS = Object.entries({
  conversation_id: `${ROW_KEYS.conversation_id} callid id`,
  role: 'role speaker authorrole sendertype authortype sender author from',
  content: 'content text message messagetext body utterance',
  turn: ROW_KEYS.turn,
  timestamp: ROW_KEYS.timestamp,
  tool: 'toolname tool functionname function',
  args: 'toolargs toolarguments toolinput arguments args',
  result: 'toolresult tooloutput',
  tool_calls: 'toolcalls',
  tool_call_id: 'toolcallid',
  name: 'name',
  task_id: 'taskid',
  reward: 'reward',
  model: 'model',
}).map(([field, names]) => ({ field, names: names.split(' ') }));

const LARGEST_ROW = 16 * 2 ** 20;
const LINE_BREAK = /\r\n|\r|\n/;
const FIX_QUOTE = 'Remove the quote, or put the whole cell in quotes and write each quote inside it twice';

export interface CsvLayout {
  delimiter: string;
  /** The line of the headings. */
  line: number;
  width: number;
  /** A space follows each delimiter. */
  spaced: boolean;
  columns: Map<string, number>;
}

function dialectOf({ delimiter, spaced }: CsvLayout): Options {
  return {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    bom: true,
    ltrim: spaced && delimiter !== '\t',
    relax_quotes: true,
    relax_column_count: true,
  };
}

/** Whether a column called just `id` is the message's own: both sides speak, and every row has a new one. */
function numbersMessages(head: string, layout: CsvLayout): boolean {
  const cell = (cells: string[], field: string): string => cells[layout.columns.get(field) ?? -1]?.trim() ?? '';
  const rows = parseAll(head, { ...dialectOf(layout), skip_records_with_error: true }).filter((cells) =>
    speakerOf(cell(cells, 'role')),
  );
  const speakers = new Set(rows.map((cells) => speakerOf(cell(cells, 'role'))));
  const ids = new Set(rows.map((cells) => cell(cells, 'conversation_id')));
  return speakers.has('user') && speakers.has('agent') && ids.size === rows.length && !ids.has('');
}

/** The layout of a file that starts with this text, if one of its first lines heads a role and a content column. */
export function csvLayout(head: string): CsvLayout | undefined {
  for (const [index, line] of head.split(/\r\n|\r|\n/, 5).entries()) {
    for (const delimiter of [',', ';', '\t', '|']) {
      const cells = line.split(delimiter).map(plainKey);
      const columns = new Map<string, number>();
      for (const { field, names } of HEADINGS) {
        const name = names.find((candidate) => cells.includes(candidate));
        if (name) columns.set(field, cells.indexOf(name));
      }
      // A line that starts with the delimiter is the head of a Markdown table.
      if (columns.has('role') && columns.has('content') && !line.startsWith('|')) {
        const spaced = line.includes(`${delimiter} `);
        const layout = { delimiter, line: index + 1, width: cells.length, spaced, columns };
        if (cells[columns.get('conversation_id') ?? -1] === 'id' && numbersMessages(head, layout)) {
          columns.delete('conversation_id');
        }
        return layout;
      }
    }
  }
  return undefined;
}

/** A row as chat messages. */
function messagesOf(cells: string[], { columns }: CsvLayout): Fields[] {
  const filled = [...columns].flatMap(([field, at]) => {
    const cell = cells[at] ?? '';
    if (field === 'content') return [[field, cell.replaceAll('\r\n', '\n')]];
    return cell.trim() ? [[field, field === 'reward' ? cell.replace(',', '.') : cell.trim()]] : [];
  });
  const { tool, args, result, ...row } = { role: '', ...Object.fromEntries(filled) } as Fields;
  if (row.tool_calls) return [row];
  // Passing over them would hide a call, and so pass a check that should fail.
  if (!tool && (args !== undefined || (result !== undefined && speakerOf(row.role) !== 'result'))) {
    return [{ ...row, [FAULT]: "a row has a tool's arguments or result and not its name; give it under tool" }];
  }
  // With no column for them, nothing says that a call had no arguments.
  const unknown = columns.has('args') || speakerOf(row.role) === 'result' ? undefined : NOT_RECORDED;
  return tool ? withCall(row, tool, args ?? unknown, result) : [{ ...row, content: result ?? row.content }];
}

/** Whether a line inside a quoted cell is a row of the table, which a stray quote has swallowed. */
function isRow(line: string, { delimiter, columns }: CsvLayout): boolean {
  const cells = line.split(delimiter).map((cell) => cell.replaceAll('"', ''));
  const [role, content] = [columns.get('role') as number, columns.get('content') as number];
  // Text before the role may hold the delimiter.
  const roles = content < role ? cells.slice(role) : cells.slice(role, role + 1);
  return cells.length > Math.max(role, content) && roles.some((cell) => speakerOf(cell));
}

export async function* csvRows(chunks: AsyncIterable<string>, layout: CsvLayout): AsyncGenerator<RawRecord> {
  let next = 1;
  let unclosed = false;
  let [breaks, lastLine] = [0, 1];
  async function* counted(): AsyncGenerator<string> {
    for await (const chunk of chunks) {
      const breaksIn = (text: string): number => text.split(LINE_BREAK).length - 1;
      if (chunk.trim()) lastLine = breaks + breaksIn(chunk.trimEnd()) + 1;
      breaks += breaksIn(chunk);
      yield chunk;
    }
  }
  const starts = new WeakMap<string[], number>();
  const parser = parse({
    ...dialectOf(layout),
    max_record_size: LARGEST_ROW,
    skip_records_with_error: true,
    on_skip(error) {
      if (error?.code === 'CSV_MAX_RECORD_SIZE') {
        throw new LostPlace(next, `a quote in this row is never closed, or the row is over 16 MB. ${FIX_QUOTE}`);
      }
      unclosed = true;
      return undefined;
    },
    on_record(cells: string[]) {
      const [, ...later] = cells.join(layout.delimiter).split(LINE_BREAK);
      if (
        later.length > 0 &&
        cells.some((cell) =>
          cell
            .split(LINE_BREAK)
            .slice(1)
            .some((line) => isRow(line, layout)),
        )
      ) {
        throw new LostPlace(
          next,
          `a quote in this row takes in the rows after it. ${FIX_QUOTE}. If the text does hold such rows, export it as JSON Lines`,
        );
      }
      starts.set(cells, next);
      next += later.length + 1;
      return cells;
    },
  });
  for await (const cells of pipeline(Readable.from(counted()), parser, () => {}) as AsyncIterable<string[]>) {
    const line = starts.get(cells) as number;
    const used = cells.findLastIndex((cell) => cell.trim() !== '') + 1;
    const heading = /^\W*role\W*$/i.test(cells[layout.columns.get('role') as number] ?? '');
    if (line <= layout.line || used === 0 || heading) continue;
    if (used > layout.width) {
      const cause = `line ${line} has ${used} cells under ${layout.width} headings; quote any text that holds "${layout.delimiter}"`;
      yield { line, value: { ...messagesOf(cells, layout)[0], [FAULT]: cause } };
    } else for (const value of messagesOf(cells, layout)) yield { line, value };
  }
  if (unclosed && next < lastLine) throw new LostPlace(next, `a quote in this row is never closed. ${FIX_QUOTE}`);
  if (unclosed) yield { line: next, broken: 'not valid CSV (a quote is never closed)' };
}
