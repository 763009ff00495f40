import { existsSync } from 'node:fs';

const USUAL = [
  '/usr/bin/chromium',
  '/usr/bin/google-chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

/** The system's browser, which may not be there. */
export const CHROMIUM = process.env.DURESS_CHROMIUM ?? USUAL.find(existsSync) ?? USUAL[0];
