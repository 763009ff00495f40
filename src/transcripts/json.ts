import { messageOf } from '../core/errors.ts';

/** One value of a file, or why it could not be read. */
export type RawRecord = {
  line: number;
  /** Its place in the array that the file holds. */
  index?: number;
} & ({ value: unknown } | { broken: string });

/** A fault after which the records of a file can no longer be told apart, so that to skip one would lose many. */
export class LostPlace extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** The most characters in one line, one entry of a top-level array, or one top-level object. */
const LARGEST_RECORD = 256 * 2 ** 20;
/** An unfinished entry that is shorter is taken for the last one of a file that was cut short. */
const LONG_TAIL = 2 ** 12;

/** Python writes NaN and Infinity, which JSON lacks. They are read as null. */
function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!/NaN|Infinity/.test(text)) throw error;
    let quoted = false;
    const repaired = text.replace(/\\.|"|NaN|-?Infinity/g, (token) => {
      if (token === '"') quoted = !quoted;
      return quoted || /^["\\]/.test(token) ? token : 'null';
    });
    return JSON.parse(repaired);
  }
}

/** The text of one record, which arrives in pieces. */
class Pending {
  private text = '';
  size = 0;

  add(piece: string): void {
    this.size += piece.length;
    this.text = this.size > LARGEST_RECORD ? '' : this.text + piece;
  }

  take(line: number, index?: number): RawRecord[] {
    const { size } = this;
    // Trimming also drops the byte-order mark that joining files leaves in the middle.
    const text = this.text.trim();
    this.text = '';
    this.size = 0;
    if (size > LARGEST_RECORD) return [{ line, index, broken: 'the record is over 256 MB; export it as JSON Lines' }];
    try {
      return text ? [{ line, index, value: parse(text) }] : [];
    } catch (error) {
      // The parser's message quotes the text, which may hold a secret.
      return [{ line, index, broken: `not valid JSON (${messageOf(error).replace(/, (?:\.{3})?".*/s, '')})` }];
    }
  }
}

function isWhole(line: string): boolean {
  try {
    return typeof parse(line.trim()) === 'object';
  } catch {
    return false;
  }
}

/** Whether a file that starts with these whole lines has a value on each. Its first line may be the broken one. */
export function isJsonLines([first = '', ...later]: string[]): boolean {
  return isWhole(first) || (later.length > 0 && first.trim() !== '[' && later.every(isWhole));
}

export async function* jsonLines(chunks: AsyncIterable<string>): AsyncGenerator<RawRecord> {
  const pending = new Pending();
  let line = 1;
  for await (const chunk of chunks) {
    const pieces = chunk.split('\n');
    const open = pieces.pop() as string;
    for (const piece of pieces) {
      pending.add(piece);
      yield* pending.take(line++);
    }
    pending.add(open);
  }
  yield* pending.take(line);
}

/**
 * Cuts text into its top-level values, and a top-level array into its entries. It follows only strings and brackets
 * and leaves the rest to JSON.parse, which is many times quicker than a streaming parser and outlives a bad entry.
 */
class Splitter {
  private readonly pending = new Pending();
  private line = 1;
  private startLine: number | undefined;
  /** Set inside a top-level array. */
  private index: number | undefined;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private size = 0;

  push(chunk: string): RawRecord[] {
    const records: RawRecord[] = [];
    this.size += chunk.length;
    let from = 0;
    const finish = (end: number, next: number) => {
      this.pending.add(chunk.slice(from, end));
      records.push(...this.pending.take(this.startLine ?? this.line, this.index));
      this.startLine = undefined;
      from = next;
    };
    for (let at = 0; at < chunk.length; at++) {
      if (this.inString) {
        at = this.skipString(chunk, at);
        continue;
      }
      const char = chunk[at];
      if (char === '\n') this.line++;
      else if (char === ' ' || char === '\r' || char === '\t' || char === '\ufeff') continue;
      else if (
        this.depth === 0 &&
        (this.index === undefined ? char === '[' || char === ',' : /[,\]]/.test(`${char}`))
      ) {
        finish(at, at + 1);
        if (char === '[') this.index = 0;
        else this.index = char === ']' || this.index === undefined ? undefined : this.index + 1;
      } else {
        this.startLine ??= this.line;
        if (char === '"') this.inString = true;
        else if (char === '{' || char === '[') this.depth++;
        else if ((char === '}' || char === ']') && this.depth > 0 && --this.depth === 0) finish(at + 1, at + 1);
      }
    }
    this.pending.add(chunk.slice(from));
    return records;
  }

  /** Returns the place of the closing quote, or the end of the chunk. */
  private skipString(chunk: string, from: number): number {
    let at = this.escaped ? from + 1 : from;
    for (; at < chunk.length; at++) {
      const code = chunk.charCodeAt(at);
      if (code === 0x22) break;
      if (code === 0x5c) at++;
      else if (code === 0x0a && /\S/.test(chunk.slice(at, at + 200))) {
        throw new LostPlace(
          this.line,
          'not valid JSON (a string runs past the end of this line). Close it, and write a quote inside it as \\" and a line break as \\n',
        );
      }
    }
    this.inString = at >= chunk.length;
    this.escaped = at > chunk.length;
    return at;
  }

  end(): RawRecord[] {
    const { index, startLine: line = this.line } = this;
    if (index === undefined && this.depth === 0) return this.pending.take(line);
    if (index !== undefined && this.pending.size > Math.max(this.size / 2, LONG_TAIL)) {
      throw new LostPlace(
        line,
        `not valid JSON (entry ${index} never ends, and most of the file lies after its start). Close its quote or bracket`,
      );
    }
    return [{ line, index, broken: 'not valid JSON (the file is cut short, or a quote or bracket is never closed)' }];
  }
}

export async function* jsonValues(chunks: AsyncIterable<string>): AsyncGenerator<RawRecord> {
  const splitter = new Splitter();
  for await (const chunk of chunks) yield* splitter.push(chunk);
  yield* splitter.end();
}
