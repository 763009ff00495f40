import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { CHROMIUM } from './chromium.ts';

const runs = (program, ...args) => spawnSync(program, args, { stdio: 'ignore' }).status === 0;
const unset = (name, fix) => !process.env[name] && `set ${name} to ${fix}`;

function bubblewrap() {
  if (process.platform === 'darwin') return false;
  if (!runs('bwrap', '--version')) return 'install it (`sudo apt install bubblewrap`, `sudo dnf install bubblewrap`)';
  const starts = runs('bwrap', '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', '--unshare-pid', 'true');
  const fix = 'on Ubuntu: `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`';
  return !starts && `it does not start, so allow user namespaces (${fix})`;
}

/** What a test may need beyond Node and git. Each gives how to get it, or false when it is there. */
const PARTS = {
  bubblewrap,
  ps: () => !runs('ps', '-A') && 'install it (`sudo apt install procps`)',
  chromium: () => !existsSync(CHROMIUM) && 'run `npx playwright-core install chromium`, or set DURESS_CHROMIUM',
  postgres: () => unset('DURESS_TEST_POSTGRES', 'the URL that `.ci/start-postgres FOLDER` prints'),
  'postgres-programs': () => !existsSync('/usr/lib/postgresql') && 'install them (`sudo apt install postgresql`)',
  python: () => unset('DURESS_TEST_PYTHON', 'the path that `.ci/install-python` prints'),
  clis: () => unset('DURESS_TEST_CLIS', 'the folder that `.ci/install-clis` prints'),
  corpus: () => unset('DURESS_CORPUS', 'the folder of public transcripts and skills'),
  'local-model': () => unset('DURESS_TEST_LOCAL', '1, which downloads 0.3 GB'),
  'llama-server': () => unset('DURESS_TEST_LLAMA_SERVER', "the path of llama.cpp's `llama-server`"),
  nodes: () => unset('DURESS_TEST_NODES', 'the paths of the `node` programs to install on, joined by ":"'),
};

const probed = {};

/**
 * Options for `test` or `describe`: `test(name, needs('bubblewrap'), body)`. A missing part skips the test, and
 * `missing-reporter.ts` names it. With DURESS_TEST_ALL, as in CI, it fails the file.
 */
export function needs(...parts) {
  for (const part of parts) probed[part] ??= PARTS[part]();
  const missing = parts.filter((part) => probed[part]).map((part) => [`Missing ${part}`, probed[part]]);
  if (missing.length === 0) return {};
  if (process.env.DURESS_TEST_ALL) throw new Error(`${missing[0].join(': ')}. DURESS_TEST_ALL allows no skip.`);
  return { skip: true, meta: Object.fromEntries(missing) };
}
