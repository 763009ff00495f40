import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder } from '../support/folder.ts';
import { changedFields } from './differences.ts';
import { errorsOf, programFor } from './program.ts';
import { calls } from './readings.ts';
import { keysOf } from './schema-keys.ts';
import { FIXTURES, fixture } from './store.ts';
import { newShop, retake } from './today.ts';

const root = join(import.meta.dirname, '../..');
const { exports } = JSON.parse(fixture('notes/calls.json'));

test("each export takes the release's arguments, and gives its fields", { timeout: 240_000 }, async () => {
  const shop = await newShop();
  shop.clone();
  shop.restore();
  expect(await retake(calls, shop, changedFields)).toEqual([]);
  expect(shop.notes.exports).toMatchObject(exports);
});

test("a program that uses all of the release's types still compiles", { timeout: 240_000 }, () => {
  const functions = Object.keys(exports).filter((name) => /^[a-z]/.test(name));
  const program = programFor(join(FIXTURES, 'index.d.ts'), functions);
  expect(errorsOf(program, join(root, 'src/index.ts'))).toEqual([]);

  // It does notice an option or a field that is gone.
  const less = fixture('index.d.ts').replace('maxAge?:', 'age?:').replace('reps_needed?:', 'reps?:');
  const dir = folder({ 'package.json': { type: 'module' }, 'index.d.ts': less });
  expect(errorsOf(program, join(dir, 'index.d.ts')).join()).toMatch(/maxAge.*reps_needed/s);
});

test.each(Object.entries(JSON.parse(fixture('schemas.json'))))('%s has every key that it had', (path, keys) => {
  const today = keysOf(JSON.parse(readFileSync(join(root, path), 'utf8')));
  expect(keys.filter((key) => !today.includes(key))).toEqual([]);
});
