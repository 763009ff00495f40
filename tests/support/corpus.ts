import { join } from 'node:path';
import { describe } from 'vitest';
import { needs } from './needs.ts';

/** A path in the public test data, which lives outside the project. */
export const corpus = (...parts) => join(process.env.DURESS_CORPUS ?? '', ...parts);

export const describeCorpus = (name, body) => describe(name, needs('corpus'), body);
