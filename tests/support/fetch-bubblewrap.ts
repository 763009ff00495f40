import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const cwd = fileURLToPath(new URL('../../node_modules/.cache/bubblewrap', import.meta.url));
export const FETCHED = join(cwd, 'usr/bin');

/** Where bubblewrap is not installed, unpacks the distribution's package for the tests. That takes apt, but not root. */
export function setup() {
  if (process.platform !== 'linux' || !spawnSync('bwrap', ['--version']).error) return;
  if (!existsSync(FETCHED)) {
    mkdirSync(cwd, { recursive: true });
    spawnSync('apt-get', ['download', 'bubblewrap'], { cwd, timeout: 30_000 });
    const archive = readdirSync(cwd).find((name) => name.endsWith('.deb'));
    if (archive) spawnSync('dpkg-deb', ['--extract', archive, '.'], { cwd });
  }
  if (existsSync(FETCHED)) process.env.PATH += delimiter + FETCHED;
}
