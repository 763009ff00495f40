import assert from 'node:assert/strict';
import test from 'node:test';
import { handle } from '../src/handle.js';

test('greets the user', () => {
  assert.deepEqual(handle({ user: 'guest' }), { status: 200, body: 'Hello, guest.' });
});
