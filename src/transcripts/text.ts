import { isUtf8 } from 'node:buffer';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { decoderFor } from '../core/decode.ts';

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

/** Spreadsheets save Windows-1252, and a log may mix it with UTF-8. Each line that is not UTF-8 is made so. */
async function* asUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const legacy = new TextDecoder('windows-1252');
  const mended = (line: Buffer) => (isUtf8(line) ? line : Buffer.from(legacy.decode(line, { stream: true })));
  const lines = (bytes: Buffer) =>
    bytes
      .toString('latin1')
      .split(/(?<=\n)/)
      .map((line) => mended(Buffer.from(line, 'latin1')));
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([rest, chunk]);
    // The last character may go on in the next chunk, so it waits there.
    const end =
      bytes.length - (/[\xc0-\xff][\x80-\xbf]{0,2}$/.exec(bytes.subarray(-3).toString('latin1'))?.[0].length ?? 0);
    rest = bytes.subarray(end);
    const whole = bytes.subarray(0, end);
    yield isUtf8(whole) ? whole : Buffer.concat(lines(whole));
  }
  yield mended(rest);
}

async function* buffers(source: AsyncIterable<Uint8Array | string>): AsyncGenerator<Buffer> {
  for await (const chunk of source) yield Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
}

/** Bytes as text, whether they are gzipped, UTF-8, UTF-16 or Windows-1252. */
export async function* textOf(source: AsyncIterable<Uint8Array | string>): AsyncGenerator<string> {
  const { head, all } = await peek(buffers(source), (read) => Buffer.concat(read).length >= 2);
  const start = Buffer.concat(head);
  if (start.toString('hex', 0, 2) === '1f8b')
    return yield* textOf(pipeline(Readable.from(all), createGunzip(), () => {}));
  const decoder = decoderFor(start, { fatal: false });
  for await (const chunk of decoder.encoding === 'utf-8' ? asUtf8(all) : all)
    yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}
