import { join } from 'node:path';
import { describe } from 'vitest';

/** A path in the public test data, which lives outside the project. */
export const corpus = (...parts) => join(process.env.DURESS_CORPUS ?? '', ...parts);

export function describeCorpus(name, body) {
  if (process.env.DURESS_CORPUS) describe(name, body);
  else describe.skip(`${name} (skipped: DURESS_CORPUS is not set)`, body);
}
