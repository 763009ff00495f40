import { mkdirSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { modelFile } from '../../src/models/local/model-file.ts';
import { Q4_0, Q8_0 } from '../../src/models/local/quantise.ts';
import { readSafetensors } from '../../src/models/local/safetensors.ts';
import { sourceOf } from '../../src/models/local/source.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { hub, safetensorsFile, tinyRepository } from './tiny-model.ts';

const get = (name = 'owner/tiny', emit = () => {}) => modelFile(sourceOf(name), '/project', emit);
const weights = Buffer.from('0123456789'.repeat(1000));
const published = { 'tiny-Q4_K_M.gguf': Buffer.from('smaller'), 'tiny-Q8_0.gguf': weights };

describe('downloading', () => {
  test('a published GGUF is fetched once, with progress and the token', async () => {
    const { requests } = await hub(published);
    const events = [];
    expect(readFileSync(await get('owner/tiny', (event) => events.push(event)))).toEqual(weights);
    await get();
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer made-up', 'Bearer made-up']);
    expect(events.at(-1)).toMatchObject({ done: weights.length, total: weights.length });
  });

  test('the quantisation chooses the file, and one that is missing lists the others', async () => {
    await hub(published);
    expect(readFileSync(await get('owner/tiny:q4_k_m'), 'utf8')).toBe('smaller');
    await expect(get('owner/tiny:Q2_K')).rejects.toThrow('It has tiny-Q4_K_M.gguf, tiny-Q8_0.gguf');
  });

  test('a download that is cut goes on from where it stopped', async () => {
    const { requests } = await hub(published, ({ index }, response) => {
      if (index === 1) response.end(weights.subarray(0, 4000));
    });
    expect(readFileSync(await get())).toEqual(weights);
    expect(requests.at(-1).headers.range).toBe('bytes=4000-');
  });

  test("a killed process's lock and part are taken over, even if the server ignores ranges", async () => {
    const { dir } = await hub(published, () => ({ body: weights }));
    writeFiles(dir, { 'default.gguf.lock': String(2 ** 30), 'default.gguf.part': '0123' });
    expect(readFileSync(await get())).toEqual(weights);
    expect(readdirSync(dir)).toEqual(['default.gguf']);
  });

  test('a lock that nobody has touched for a long time is taken over', async () => {
    const { dir } = await hub(published);
    mkdirSync(`${dir}/default.gguf.busy`, { recursive: true });
    utimesSync(`${dir}/default.gguf.busy`, 0, 0);
    expect(readFileSync(await get())).toEqual(weights);
    expect(readdirSync(dir)).toEqual(['default.gguf']);
  });

  test('a file with the wrong checksum never lands in the cache', async () => {
    const { dir } = await hub(published, () => ({ body: Buffer.alloc(weights.length) }));
    await expect(get()).rejects.toThrow('does not match its published checksum');
    expect(readdirSync(dir)).toEqual([]);
  });

  test('two at once download once', async () => {
    const { requests } = await hub(published);
    await Promise.all([get(), get()]);
    expect(requests).toHaveLength(2);
  });

  test('a wrong name or path says what to check', async () => {
    await hub(published);
    await expect(get('owner/other')).rejects.toThrow(/HTTP 404 for owner\/other.*HF_TOKEN/);
    await expect(get('./none.gguf')).rejects.toThrow('no model file at /project/none.gguf');
  });
});

describe('converting', () => {
  test('leaves the GGUF alone in the cache', async () => {
    const { dir } = await hub(tinyRepository());
    expect(readFileSync(await get('owner/tiny:Q4_0')).toString('latin1', 0, 5)).toBe('GGUF\x03');
    expect(readdirSync(dir)).toEqual(['Q4_0.gguf']);
  });

  test.each([
    ['owner/tiny', { model_type: 'qwen2' }, 'Use a GGUF build'],
    ['owner/tiny', { rope_scaling: { factor: 8 } }, 'rope_scaling'],
    ['owner/tiny', { model_type: 'smollm3', no_rope_layers: [0] }, 'no_rope_layers'],
    ['owner/tiny', { model_type: 'smollm3', use_sliding_window: true }, 'use_sliding_window'],
    ['owner/tiny:Q5_K', {}, ':Q8_0 or :Q4_0'],
  ])('%s with %j is refused before the weights are fetched', async (name, config, words) => {
    const { requests } = await hub(tinyRepository(config));
    await expect(get(name)).rejects.toThrow(words);
    expect(requests.filter(({ path }) => path.endsWith('.safetensors'))).toEqual([]);
  });

  test.each([
    ['BF16', Uint16Array.of(0x3fc0, 0xbe80, 0x3380)],
    ['F16', Uint16Array.of(0x3e00, 0xb400, 0x0001)],
    ['F32', Float32Array.of(1.5, -0.25, 2 ** -24)],
  ])('reads %s weights', async (dtype, stored) => {
    const dir = folder({
      'model.safetensors': safetensorsFile({ w: { dtype, shape: [3], data_offsets: [0] } }, stored),
    });
    const [tensor] = await readSafetensors(`${dir}/model.safetensors`);
    expect([...(await tensor.read(0, 3))]).toEqual([1.5, -0.25, 2 ** -24]);
    await expect(tensor.read(1, 3)).rejects.toThrow('cut short');
  });

  test("blocks have ggml's layout", () => {
    const block = (values) => Float32Array.from({ length: 32 }, (_, index) => values[index] ?? 0);
    // Each scale is 0.5, which is 0x3800 as a 16-bit float.
    expect([...Q8_0.encode(block([63.5, -1, 0.3])).subarray(0, 6)]).toEqual([0x00, 0x38, 127, 254, 1, 0]);
    expect([...Q4_0.encode(block({ 0: -4, 1: 1, 16: 3.5 })).subarray(0, 5)]).toEqual([0x00, 0x38, 0xf0, 0x8a, 0x88]);
  });
});
