import { open } from 'node:fs/promises';
import { UsageError } from '../../core/errors.ts';

export interface SourceTensor {
  name: string;
  shape: number[];
  /** Reads `count` values, from the `first`. */
  read(first: number, count: number): Promise<Float32Array>;
}

const MAX_HEADER_BYTES = 100e6;

async function readBytes(path: string, position: number, length: number): Promise<ArrayBuffer> {
  const file = await open(path);
  try {
    const bytes = new Uint8Array(length);
    const { bytesRead } = await file.read(bytes, 0, length, position);
    if (bytesRead < length) throw new UsageError(`${path} is cut short, so it is no safetensors file.`);
    return bytes.buffer;
  } finally {
    await file.close();
  }
}

function fromBfloat(buffer: ArrayBuffer): Float32Array {
  const upperHalves = new Uint16Array(buffer);
  const bits = new Uint32Array(upperHalves.length);
  for (let i = 0; i < bits.length; i++) bits[i] = (upperHalves[i] as number) << 16;
  return new Float32Array(bits.buffer);
}

function fromHalf(buffer: ArrayBuffer): Float32Array {
  const halves = new Uint16Array(buffer);
  const bits = new Uint32Array(halves.length);
  const values = new Float32Array(bits.buffer);
  for (let i = 0; i < bits.length; i++) {
    const half = halves[i] as number;
    bits[i] = ((half & 0x8000) << 16) | ((half & 0x7fff) << 13);
    // The two formats differ by 112 in the bias of the exponent.
    values[i] = (values[i] as number) * 2 ** 112;
  }
  return values;
}

const FORMATS: Record<string, { width: number; decode(buffer: ArrayBuffer): Float32Array }> = {
  BF16: { width: 2, decode: fromBfloat },
  F16: { width: 2, decode: fromHalf },
  F32: { width: 4, decode: (buffer) => new Float32Array(buffer) },
};

export async function readSafetensors(path: string): Promise<SourceTensor[]> {
  const length = Number(Buffer.from(await readBytes(path, 0, 8)).readBigUInt64LE());
  if (length > MAX_HEADER_BYTES) throw new UsageError(`${path} is no safetensors file.`);
  const header: Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }> = JSON.parse(
    Buffer.from(await readBytes(path, 8, length)).toString(),
  );
  return Object.entries(header)
    .filter(([name]) => name !== '__metadata__')
    .map(([name, { dtype, shape, data_offsets }]) => {
      const format = FORMATS[dtype];
      if (!format) throw new UsageError(`${path}: ${name} is stored as ${dtype}. Use a GGUF build of this model.`);
      const start = 8 + length + data_offsets[0];
      const { width, decode } = format;
      return {
        name,
        shape,
        read: async (first, count) => decode(await readBytes(path, start + first * width, count * width)),
      };
    });
}
