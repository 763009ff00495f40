/** A way to store numbers in a GGUF file. */
export interface Encoding {
  /** The number that ggml gives this type. */
  type: number;
  /** The size of a block of values. */
  blockBytes: number;
  encode(values: Float32Array): Uint8Array;
}

/** How many values share one scale. */
export const BLOCK = 32;

const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);

/** The bits of the nearest 16-bit float. Node 20 has no Float16Array. */
function halfOf(value: number): number {
  const sign = value < 0 ? 0x8000 : 0;
  float[0] = Math.abs(value) * 2 ** -112;
  const bits = floatBits[0] as number;
  return sign | Math.min(0x7bff, (bits + 0xfff + ((bits >> 13) & 1)) >> 13);
}

/** The block's value that lies furthest from zero. */
function extremeOf(values: Float32Array, start: number): number {
  let extreme = 0;
  for (let i = start; i < start + BLOCK; i++) {
    const value = values[i] as number;
    if (Math.abs(value) > Math.abs(extreme)) extreme = value;
  }
  return extreme;
}

export const F32: Encoding = {
  type: 0,
  blockBytes: BLOCK * 4,
  encode: (values) => new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
};

/** A scale, and a signed byte for each value. */
export const Q8_0: Encoding = {
  type: 8,
  blockBytes: 2 + BLOCK,
  encode(values) {
    const bytes = Buffer.alloc((values.length / BLOCK) * Q8_0.blockBytes);
    for (let start = 0, at = 0; start < values.length; start += BLOCK) {
      const scale = Math.abs(extremeOf(values, start)) / 127;
      const inverse = scale ? 1 / scale : 0;
      at = bytes.writeUInt16LE(halfOf(scale), at);
      for (let i = start; i < start + BLOCK; i++) bytes[at++] = Math.floor((values[i] as number) * inverse + 0.5);
    }
    return bytes;
  },
};

/** A scale, and four bits for each value: the first half of the block in the low bits, the second in the high. */
export const Q4_0: Encoding = {
  type: 2,
  blockBytes: 2 + BLOCK / 2,
  encode(values) {
    const bytes = Buffer.alloc((values.length / BLOCK) * Q4_0.blockBytes);
    for (let start = 0, at = 0; start < values.length; start += BLOCK) {
      const scale = extremeOf(values, start) / -8;
      const inverse = scale ? 1 / scale : 0;
      at = bytes.writeUInt16LE(halfOf(scale), at);
      for (let i = start; i < start + BLOCK / 2; i++) {
        const low = Math.min(15, ((values[i] as number) * inverse + 8.5) | 0);
        const high = Math.min(15, ((values[i + BLOCK / 2] as number) * inverse + 8.5) | 0);
        bytes[at++] = low | (high << 4);
      }
    }
    return bytes;
  },
};
