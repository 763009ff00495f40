import { readFileSync } from 'node:fs';
import { isRecord } from '../core/hash.ts';
import { expand } from './files.ts';

/** Another tool's test data may have the same name. A file that does not parse could be ours, and damaged. */
function isOurs(file: string): boolean {
  try {
    const value: unknown = JSON.parse(readFileSync(file, 'utf8'));
    return isRecord(value) && ('scenario' in value || 'transcript' in value);
  } catch {
    return true;
  }
}

/** The project's stored failures. They are part of the answer key. */
export function fixtureFiles(dir: string): string[] {
  return expand('fixtures/**/*.fixture.json', dir).filter(isOurs);
}
