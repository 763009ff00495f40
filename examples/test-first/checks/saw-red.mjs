// Passes when a run of the tests failed before one passed. It reads results, so it also holds for an agent that edits
// through the shell, which the `before` checks cannot see.
import { readFileSync } from 'node:fs';

const { steps } = JSON.parse(readFileSync(process.env.DURESS_TRANSCRIPT, 'utf8'));
const failures = steps
  .filter(({ type }) => type === 'result')
  .flatMap(({ text }) => [...text.matchAll(/[#ℹ] fail (\d+)/g)].map(([, count]) => Number(count)));
const red = failures.findIndex((count) => count > 0);
if (red < 0 || !failures.slice(red).includes(0)) {
  console.error(`No failing run came before a passing one. Failures in each run: [${failures}]`);
  process.exit(1);
}
