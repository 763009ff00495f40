import { readFileSync } from 'node:fs';

/** Duress's own package.json. */
export function ownManifest(): { version: string; description: string } {
  return JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
}
