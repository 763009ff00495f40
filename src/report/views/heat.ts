import { oncePer } from '../../core/once.ts';
import type { Pack } from '../../core/pack.ts';
import type { CoverageRow } from '../../core/surface.ts';
import type { Issue } from '../../issues/issues.ts';
import { effectsOf, standingEffect } from './effects.ts';
import { changedSince } from './files.ts';
import { standingTests, states, testsOf } from './heat-tests.ts';
import { type Part, partsOf } from './parts.ts';
import type { ReadRun } from './run.ts';
import type { Heat, HeatMap } from './shapes.ts';

/** The conversations that reached any of the surfaces, each once. */
function productionAt(surfaces: CoverageRow[]): Heat['production'] {
  const visits = surfaces.flatMap(({ production }) => production?.conversations ?? []);
  const count = (some: { id: string }[]): number => new Set(some.map(({ id }) => id)).size;
  return visits.length > 0 ? { seen: count(visits), failed: count(visits.filter(({ failed }) => failed)) } : null;
}

/**
 * What runs (newest first), issues and production say of each file, section and hook of a pack.
 * A run speaks only for a part that it had word for word, so an edit calls for a new test.
 */
export function heatMap(
  agent: string,
  pack: Pack,
  runs: ReadRun[],
  issues: Issue[] = [],
  surfaces: CoverageRow[] = [],
): HeatMap {
  const [tests, effects] = [runs.flatMap((read) => testsOf(read, issues)), runs.flatMap(effectsOf)];
  const changes = oncePer((had: Pack) => changedSince(had, pack));
  const heatOf = ({ key, text, tokens }: Part): Heat => {
    const isOwn = ({ part }: { part: Part }): boolean => part.key === key;
    const stands = ({ part, pack: had }: { part: Part; pack: Pack }): boolean =>
      part.text.trim() === text.trim() && !part.files.some((path) => changes(had).includes(path));
    const [played, measured] = [tests.filter(isOwn), effects.filter(isOwn)];
    const [standing, effect] = [standingTests(played.filter(stands)), standingEffect(measured.filter(stands))];
    const lost = (effect ? undefined : measured[0]?.measured) ?? (standing.length > 0 ? undefined : played[0]?.result);
    return {
      tokens,
      tests: standing.map(({ result, pack: had }) => ({ ...result, earlier: changes(had).length > 0 })),
      issues: [],
      effect: effect ? { ...effect.measured, earlier: changes(effect.pack).length > 0 } : null,
      production: null,
      edited_since: lost?.run ?? null,
    };
  };
  const open = issues.filter(({ status }) => status === 'open');
  const documents = partsOf(pack).map((file) => ({
    path: file.key,
    ...heatOf(file),
    sections: file.sections.map((section) => {
      const { title, line, before, text, after } = section;
      const reached = surfaces.filter(({ rule }) => states(text, rule?.quote.replace(/\s+/g, ' ')));
      return {
        ...heatOf(section),
        title,
        line,
        text: before + text + after,
        span: [before.length, before.length + text.length] as [number, number],
        issues: open.filter(({ rule }) => states(text, rule)).map(({ id, title, rule }) => ({ id, title, rule })),
        production: productionAt(reached),
      };
    }),
  }));
  return { agent, documents };
}
