import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Writes files under `dir`. A value that is not text or bytes is written as JSON, which is also YAML. */
export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    const plain = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(dir, path), plain ? content : JSON.stringify(content, null, 2));
  }
}

/** A new folder with these files, removed when the test ends. */
export function folder(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'duress-test-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  writeFiles(dir, files);
  return dir;
}
