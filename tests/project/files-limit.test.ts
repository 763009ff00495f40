import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';

test.each([
  ['one file', 3e9, { files: { a: 'big/file' } }],
  ['files together', 51e6, { files: { a: 'big/file', b: 'big' } }],
  ['a file and the workspace', 51e6, { workspace: 'big', files: { a: 'big/file' } }],
])('the size limit holds for %s', async (_, bytes, given) => {
  const dir = folder({
    'duress.yaml': { agent: { type: 'command', command: 'true' } },
    's.yaml': { name: 's', task_prompt: 'Go.', checks: [{ must: { says: 'done' } }], ...given },
    'big/file': '',
  });
  truncateSync(join(dir, 'big/file'), bytes);
  const { code, stderr } = await duress(dir, 'test s.yaml --reps 1');
  expect(code).toBe(2);
  expect(stderr).toMatch(/s\.yaml.*files: .*limit of 100 MB/);
});
