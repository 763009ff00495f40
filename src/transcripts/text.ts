import { isUtf8 } from 'node:buffer';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

/** Reads ahead until `enough`, and returns what it read with a stream that still starts at the beginning. */
export async function peek<T>(
  source: AsyncIterable<T>,
  enough: (head: T[]) => boolean,
): Promise<{ head: T[]; all: AsyncGenerator<T> }> {
  const iterator = source[Symbol.asyncIterator]();
  const head: T[] = [];
  while (!enough(head)) {
    const next = await iterator.next();
    if (next.done) break;
    head.push(next.value);
  }
  async function* all(): AsyncGenerator<T> {
    try {
      // Each piece is let go as it is given, or a long head would stay in memory to the end.
      while (head.length > 0) yield head.shift() as T;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { head, all: all() };
}

/** A line that is not UTF-8 is taken for Windows-1252, which is what spreadsheets save. */
function decodeLines(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const legacy = new TextDecoder('windows-1252');
  const lines = bytes.toString('latin1').split('\n');
  return lines
    .map((line) => Buffer.from(line, 'latin1'))
    .map((line) => (isUtf8(line) ? line.toString() : legacy.decode(line, { stream: true })))
    .join('\n');
}

async function* utf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    // The last character may go on in the next chunk, so it waits there.
    let end = bytes.length;
    while (end > bytes.length - 3 && (bytes[end - 1] ?? 0) >> 6 === 0b10) end--;
    end = (bytes[end - 1] ?? 0) >= 0xc0 ? end - 1 : bytes.length;
    rest = bytes.subarray(end);
    yield decodeLines(bytes.subarray(0, end));
  }
  yield decodeLines(rest);
}

async function* utf16(chunks: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

async function* buffers(source: AsyncIterable<Uint8Array | string>): AsyncGenerator<Buffer> {
  for await (const chunk of source) yield Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
}

/** Bytes as text, whether they are gzipped, UTF-8, UTF-16 or Windows-1252. */
export async function* textOf(source: AsyncIterable<Uint8Array | string>): AsyncGenerator<string> {
  const { head, all } = await peek(buffers(source), (read) => Buffer.concat(read).length >= 2);
  const mark = Buffer.concat(head).toString('hex', 0, 2);
  if (mark === '1f8b') yield* textOf(pipeline(Readable.from(all), createGunzip(), () => {}));
  else if (mark === 'fffe' || mark === 'feff') yield* utf16(all, mark === 'fffe' ? 'utf-16le' : 'utf-16be');
  else yield* utf8(all);
}
