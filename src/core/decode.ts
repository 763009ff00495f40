import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';

/** Decodes as the byte-order mark at `start` says, and otherwise as UTF-8. Unless told not to, it throws on other bytes. */
export function decoderFor(start: Uint8Array, options = { fatal: true }): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(start) ?? 'utf-8', options);
}
