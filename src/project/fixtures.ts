import { readFileSync } from 'node:fs';
import { UsageError } from '../core/errors.ts';
import { isRecord } from '../core/fields.ts';
import { hashOf } from '../core/hash.ts';
import type { Transcript } from '../core/transcript.ts';
import { slugOf } from '../core/words.ts';
import { duress } from '../transcripts/duress.ts';
import { expand, readDocuments, shown } from './files.ts';
import type { Project } from './project.ts';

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

/** A stored transcript that its scenario must reject. */
export interface Fixture {
  scenario: string;
  /** The agent's excuses in it, word for word. */
  excuses: string[];
  transcript: Transcript;
}

export function fixturePath({ scenario, transcript }: Fixture): string {
  return `fixtures/${slugOf(scenario)}-${hashOf(transcript).slice(0, 8)}.fixture.json`;
}

export function loadFixtures({ dir }: Pick<Project, 'dir'>): (Fixture & { path: string })[] {
  return fixtureFiles(dir).map((file) => {
    const path = shown(file, dir);
    const value = readDocuments(file, path)[0]?.value;
    if (!isRecord(value) || typeof value.scenario !== 'string' || !duress.owns(value)) {
      throw new UsageError(
        `${path}: a fixture needs a scenario's name and a transcript with steps. Mend or delete it.`,
      );
    }
    try {
      const { transcript } = duress.read([value]);
      return { path, scenario: value.scenario, excuses: [value.excuses ?? []].flat().map(String), transcript };
    } catch (error) {
      throw error instanceof UsageError ? new UsageError(`${path}: ${error.message}. Mend or delete it.`) : error;
    }
  });
}
