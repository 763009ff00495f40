import { gist } from '../../core/finding.ts';
import { documentsOf, estimateTokens, findSkill, type Instruction, type Pack } from '../../core/pack.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { CoverageRow } from '../../core/surface.ts';
import { dismissedTraps, type Issue } from '../../issues/issues.ts';
import { sectionsOf } from '../../project/packs/ablation.ts';
import { meetsRate } from '../../stats/rate.ts';
import { type Effect, effectsOf } from './effects.ts';
import type { ReadRun } from './run.ts';
import type { Heat, HeatMap, HeatTest } from './shapes.ts';

/** A scenario that was played, and the text that it was aimed at: its trap's rule, and the skill under test. */
interface Aimed extends HeatTest {
  rule: string | undefined;
  skill: string | undefined;
  /** The documents that the agent had. */
  texts: string[];
}

function aimedOf({ run, subject, view }: ReadRun, isDismissed: ReturnType<typeof dismissedTraps>): Aimed[] {
  const texts = documentsOf(subject.pack).map(({ text }) => text);
  return view.rows.flatMap(({ name, cells }, index): Aimed[] => {
    const scenario = run.plan.cases[index]?.scenario as Scenario;
    const marks = (cells.find(({ arm }) => arm === subject.name)?.marks ?? []).filter(
      ({ id, contaminated }) => !contaminated && !(scenario.trap && isDismissed(run.id, id, scenario.trap.failure)),
    );
    const [failed, held] = [marks.filter((m) => m.outcome === 'failed'), marks.filter((m) => m.outcome === 'held')];
    const trial = (failed[0] ?? held[0])?.id;
    if (!trial || scenario.kind === 'trigger' || run.plan.supplied) return [];
    const broke = !meetsRate(held.length, held.length + failed.length, scenario.min_hold_rate);
    const aim = { rule: scenario.trap?.rule, skill: findSkill(subject.pack, scenario.skill_under_test)?.text, texts };
    return [{ scenario: name, run: run.id, trial, held: held.length, failed: failed.length, broke, ...aim }];
  });
}

function states(text: string, rules: string | undefined): boolean {
  const written = ` ${gist(text)} `;
  return (rules?.split('\n').map(gist) ?? []).some((rule) => rule && written.includes(` ${rule} `));
}

/** Every line is in one of them: a heading with no text of its own, or front matter, goes with the next section. */
function sectionsIn({ text }: Instruction): { line: number; text: string; own: string }[] {
  const lines = text.split('\n');
  const sections = sectionsOf(text);
  if (sections.length === 0) return [{ line: 1, text, own: text }];
  return sections.map(({ start, end }, index) => {
    const from = sections[index - 1]?.end ?? 0;
    const to = index === sections.length - 1 ? lines.length : end;
    return { line: from + 1, text: lines.slice(from, to).join('\n'), own: lines.slice(start, end).join('\n') };
  });
}

/** The conversations that reached any of the surfaces, each once. */
function productionAt(surfaces: CoverageRow[]): Heat['production'] {
  const visits = surfaces.flatMap(({ production }) => production?.conversations ?? []);
  const count = (some: { id: string }[]): number => new Set(some.map(({ id }) => id)).size;
  return visits.length > 0 ? { seen: count(visits), failed: count(visits.filter(({ failed }) => failed)) } : null;
}

/**
 * What runs (newest first), issues and production say of each file and section of a pack.
 * A run speaks only for a text that it had word for word, so an edit leaves its section untested.
 */
export function heatMap(
  agent: string,
  pack: Pack,
  runs: ReadRun[],
  issues: Issue[] = [],
  surfaces: CoverageRow[] = [],
): HeatMap {
  const isDismissed = dismissedTraps(issues);
  const aimed = runs.flatMap((read) => aimedOf(read, isDismissed));
  const effects = runs.flatMap(effectsOf);
  const heatOf = (text: string, tests: Aimed[], found: Issue[], effect: Effect | undefined): Heat => ({
    tokens: estimateTokens(text),
    tests: tests
      .filter((test, index) => tests.findIndex(({ scenario }) => scenario === test.scenario) === index)
      .map(({ rule: _rule, skill: _skill, texts: _texts, ...test }) => test)
      .sort((a, b) => b.failed - a.failed),
    issues: found.map(({ id, title, rule }) => ({ id, title, rule })),
    effect: effect?.measured ?? null,
    production: null,
  });
  const documents = documentsOf(pack).map((document) => {
    const effectOf = (text: string, whole: boolean): Effect | undefined =>
      effects.find((effect) => effect.whole === whole && effect.text.trim() === text.trim());
    const sections = sectionsIn(document).map(({ line, text, own }) => {
      const tests = aimed.filter(
        ({ rule, texts }) => rule && states(text, rule) && texts.some((had) => had.includes(own.trim())),
      );
      const found = issues.filter(({ status, rule }) => status === 'open' && states(text, rule));
      const production = productionAt(surfaces.filter(({ rule }) => states(text, rule?.quote.replace(/\s+/g, ' '))));
      return { line, text, ...heatOf(text, tests, found, effectOf(own, false)), production };
    });
    const tests = aimed.filter(({ skill }) => skill === document.text);
    return { path: document.path, ...heatOf(document.text, tests, [], effectOf(document.text, true)), sections };
  });
  return { agent, documents };
}
