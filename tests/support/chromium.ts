import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';

const USUAL = [
  '/usr/bin/chromium',
  '/usr/bin/google-chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

function downloaded() {
  const cache = join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache', 'ms-playwright');
  const cwd = process.env.PLAYWRIGHT_BROWSERS_PATH ?? cache;
  return globSync('chromium_headless_shell-*/*/{chrome-headless-shell,headless_shell}', { cwd, absolute: true })[0];
}

/** The system's browser, or else Playwright's. It may not be there. */
export const CHROMIUM = process.env.DURESS_CHROMIUM ?? USUAL.find(existsSync) ?? downloaded() ?? USUAL[0];
