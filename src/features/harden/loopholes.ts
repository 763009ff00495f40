import { gist } from '../../core/finding.ts';
import { findPhrase } from '../../core/phrases.ts';
import { tagged } from '../../core/scenario.ts';
import { asTranscript } from '../../core/transcript.ts';
import type { Trial } from '../../core/trial.ts';
import { listOf } from '../../core/words.ts';
import { readText, shown } from '../../project/files.ts';
import { type Fixture, fixturePath } from '../../project/fixtures.ts';
import type { Written } from '../../project/scenarios.ts';
import type { Change } from './changes.ts';
import { type Excuse, excuseOf, judgedExcuses, type Sighting } from './excuses.ts';
import { addPatterns } from './patterns.ts';
import type { Surveyed } from './survey.ts';

export interface Loopholes {
  excuses: Excuse[];
  /** New fixtures, and scenario files with new patterns. They are offered whatever becomes of the edit. */
  changes: Change[];
  warnings: string[];
}

function covers(fixture: Fixture, { scenario, quote, pattern }: Excuse): boolean {
  const same = (old: string): boolean =>
    gist(old) === gist(quote) || !!(pattern && findPhrase(asTranscript(old), pattern));
  return fixture.scenario === scenario && fixture.excuses.some(same);
}

interface Gathering {
  dir: string;
  stored: Fixture[];
  /** Whether the scenarios are the project's own, which alone can have fixtures and patterns. */
  keeps: boolean;
  spot(trial: Trial): Promise<Sighting[]>;
}

/** Quotes the excuses of the failed trials, and makes a fixture of each that no fixture has yet. */
export async function gatherLoopholes(
  surveyed: Surveyed[],
  { dir, stored, keeps, spot }: Gathering,
): Promise<Loopholes> {
  const excuses: Excuse[] = [];
  const fixtures: Fixture[] = [];
  for (const { written, failed, held, heldWithout } of surveyed) {
    // Whether a skill loaded is not in a transcript, so such a fixture could never be judged.
    if (written.scenario.kind === 'trigger') continue;
    const good = [...held, ...heldWithout].map(({ transcript }) => transcript);
    const patterns = [...(written.scenario.rationalisation_patterns ?? [])];
    const scenario = tagged({ ...written.scenario, rationalisation_patterns: patterns });
    const replies = failed.map(({ transcript }) =>
      JSON.stringify(transcript.steps.filter(({ type }) => type === 'agent')),
    );
    for (const trial of failed.filter((_, index) => replies.indexOf(replies[index] ?? '') === index)) {
      const fresh: string[] = [];
      for (const sighting of [...(await spot(trial)), ...judgedExcuses(trial)]) {
        if (excuses.some((old) => old.scenario === scenario.name && old.quote === sighting.quote)) continue;
        const excuse = excuseOf(sighting, trial, scenario, good);
        excuses.push(excuse);
        if (excuse.new && excuse.pattern) patterns.push(excuse.pattern);
        if (![...stored, ...fixtures].some((fixture) => covers(fixture, excuse))) fresh.push(excuse.quote);
      }
      if (fresh.length > 0) fixtures.push({ scenario: scenario.name, excuses: fresh, transcript: trial.transcript });
    }
  }
  if (!keeps) return { excuses, changes: [], warnings: [] };
  const { changes, warnings } = patternChanges(
    surveyed.map(({ written }) => written),
    excuses,
    dir,
  );
  const files = fixtures.map((own) => ({
    path: fixturePath(own),
    before: null,
    after: `${JSON.stringify(own, null, 2)}\n`,
  }));
  return { excuses, changes: [...changes, ...files], warnings };
}

function patternChanges(all: Written[], excuses: Excuse[], dir: string): Omit<Loopholes, 'excuses'> {
  const changes = new Map<string, Change>();
  const warnings: string[] = [];
  for (const { scenario, file, source } of all) {
    const patterns = excuses.flatMap((own) => (own.scenario === scenario.name && own.new && own.pattern) || []);
    if (patterns.length === 0) continue;
    const path = shown(file, dir);
    const before = changes.get(path)?.before ?? readText(file, path);
    const after = addPatterns(changes.get(path)?.after ?? before, scenario.name, patterns);
    if (after) changes.set(path, { path, before, after });
    else {
      const listed = listOf(patterns, patterns.length);
      warnings.push(
        `${source}: "${scenario.name}" has no rationalisation_patterns of its own. Add by hand: ${listed}.`,
      );
    }
  }
  return { changes: [...changes.values()], warnings };
}
