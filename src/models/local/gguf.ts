import { writeFile } from 'node:fs/promises';
import { BLOCK, type Encoding } from './quantise.ts';

/** A plain number is a 32-bit whole number. */
export type Metadata = Record<
  string,
  string | boolean | number | { float: number } | string[] | Int32Array | undefined
>;

export interface Tensor {
  name: string;
  /** Outermost dimension first. */
  shape: number[];
  encoding: Encoding;
  /** The values, in order, in whole blocks. */
  values(): AsyncIterable<Float32Array>;
}

const VERSION = 3;
const ALIGNMENT = 32;
const TYPE = { uint32: 4, int32: 5, float32: 6, boolean: 7, string: 8, array: 9 };

const u32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value: string): Buffer => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const padding = (size: number): Buffer => Buffer.alloc((ALIGNMENT - (size % ALIGNMENT)) % ALIGNMENT);

function typed(value: NonNullable<Metadata[string]>): Buffer[] {
  if (typeof value === 'string') return [u32(TYPE.string), text(value)];
  if (typeof value === 'number') return [u32(TYPE.uint32), u32(value)];
  if (typeof value === 'boolean') return [u32(TYPE.boolean), Buffer.of(Number(value))];
  if ('float' in value) return [u32(TYPE.float32), Buffer.from(Float32Array.of(value.float).buffer)];
  if (Array.isArray(value)) return [u32(TYPE.array), u32(TYPE.string), u64(value.length), ...value.map(text)];
  return [u32(TYPE.array), u32(TYPE.int32), u64(value.length), Buffer.from(value.buffer)];
}

const countOf = ({ shape }: Tensor): number => shape.reduce((product, length) => product * length, 1);
const sizeOf = (tensor: Tensor): number => (countOf(tensor) / BLOCK) * tensor.encoding.blockBytes;

function headerOf(metadata: Metadata, tensors: Tensor[]): Buffer {
  const pairs = Object.entries(metadata).flatMap(([key, value]) =>
    value === undefined ? [] : [Buffer.concat([text(key), ...typed(value)])],
  );
  const parts = [Buffer.from('GGUF'), u32(VERSION), u64(tensors.length), u64(pairs.length), ...pairs];
  let offset = 0;
  for (const tensor of tensors) {
    const { name, shape, encoding } = tensor;
    parts.push(text(name), u32(shape.length), ...shape.toReversed().map(u64), u32(encoding.type), u64(offset));
    offset += sizeOf(tensor) + padding(sizeOf(tensor)).length;
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header, padding(header.length)]);
}

/** Writes a GGUF file a piece at a time. `report` gets the share that is done. */
export async function writeGguf(
  path: string,
  metadata: Metadata,
  tensors: Tensor[],
  report: (share: number) => void,
): Promise<void> {
  const total = tensors.reduce((sum, tensor) => sum + countOf(tensor), 0);
  let done = 0;
  async function* pieces(): AsyncGenerator<Uint8Array> {
    yield headerOf(metadata, tensors);
    for (const tensor of tensors) {
      for await (const values of tensor.values()) {
        yield tensor.encoding.encode(values);
        done += values.length;
        report(done / total);
      }
      yield padding(sizeOf(tensor));
    }
  }
  await writeFile(path, pieces(), { flush: true });
}
