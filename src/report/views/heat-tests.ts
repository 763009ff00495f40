import { gist, isSetAside } from '../../core/finding.ts';
import { hashOf } from '../../core/hash.ts';
import { oncePer } from '../../core/once.ts';
import { findSkill, type Pack } from '../../core/pack.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { ReplaySettings } from '../../features/replay/plan.ts';
import { type Issue, trapFindings } from '../../issues/issues.ts';
import { meetsRate } from '../../stats/rate.ts';
import { type Part, partsOf } from './parts.ts';
import type { ReadRun } from './run.ts';
import type { HeatTest } from './shapes.ts';

/** Fewer trials than this say too little of a new version to put aside more trials of an older one. */
const ENOUGH_TRIALS = 5;

/** A scenario that was played, and one part that it was aimed at: its trap's rule's section, or the skill under test. */
export interface Test {
  pack: Pack;
  part: Part;
  scenario: Scenario;
  result: Omit<HeatTest, 'earlier'>;
}

const findingsOf = oncePer(trapFindings);

/** Whether the text holds one of the rules, which are a line each. */
export function states(text: string, rules: string | undefined): boolean {
  const written = rules ? ` ${gist(text)} ` : '';
  return (rules?.split('\n').map(gist) ?? []).some((rule) => rule && written.includes(` ${rule} `));
}

/** Whether the run replays a fault that the owner does not hold against the agent. */
function replaysSetAside({ run: { kind, plan } }: ReadRun, issues: Issue[]): boolean {
  if (kind !== 'replay') return false;
  const { source } = plan.settings as ReplaySettings;
  const failure = plan.cases[0]?.scenario.trap?.failure ?? '';
  const found =
    'issue' in source
      ? issues.find(({ id }) => id === source.issue)
      : findingsOf(issues)(source.run, source.trial, failure);
  return isSetAside(found?.status);
}

/** A failure counts only while its issue is open. */
export function testsOf(read: ReadRun, issues: Issue[]): Test[] {
  const {
    run,
    subject: { name: arm, pack },
    view,
  } = read;
  if (run.plan.supplied || replaysSetAside(read, issues)) return [];
  const files = partsOf(pack);
  // The other cases of a replay leave turns out, and are meant to hold.
  const rows = run.kind === 'replay' ? view.rows.slice(0, 1) : view.rows;
  return rows.flatMap(({ name, cells }, index): Test[] => {
    const scenario = run.plan.cases[index]?.scenario as Scenario;
    const { trap, kind, min_hold_rate, skill_under_test } = scenario;
    const isOpen = (trial: string): boolean =>
      !trap || (findingsOf(issues)(run.id, trial, trap.failure)?.status ?? 'open') === 'open';
    const marks = (cells.find((cell) => cell.arm === arm)?.marks ?? []).filter(
      ({ id, contaminated, elsewhere }) => !contaminated && !elsewhere && isOpen(id),
    );
    const [failed, held] = [marks.filter((m) => m.outcome === 'failed'), marks.filter((m) => m.outcome === 'held')];
    const trial = (failed[0] ?? held[0])?.id;
    if (!trial || kind === 'trigger') return [];
    const broke = !meetsRate(held.length, held.length + failed.length, min_hold_rate);
    const result = { scenario: name, run: run.id, trial, held: held.length, failed: failed.length, broke };
    const skill = findSkill(pack, skill_under_test);
    return [
      ...files.filter(({ key }) => key === skill?.path),
      ...files.flatMap(({ sections }) => sections.filter(({ text }) => states(text, trap?.rule))),
    ].map((part) => ({ pack, part, scenario, result }));
  });
}

function replaces(later: Test, earlier: Test): boolean {
  const trials = ({ result }: Test): number => result.held + result.failed;
  if (trials(later) >= trials(earlier)) return true;
  const versionOf = ({ pack, scenario }: Test): string => hashOf([pack.hash, scenario]);
  return trials(later) >= ENOUGH_TRIALS && versionOf(later) !== versionOf(earlier);
}

/** Of tests from the newest to the oldest, the fullest of each scenario, and beside it a thinner latest one that disagrees. */
export function standingTests(tests: Test[]): Test[] {
  const byScenario = new Map<string, [fullest: Test, latest: Test]>();
  for (const test of tests.toReversed()) {
    // Stress runs give the same name to different conversations.
    const key = JSON.stringify([test.scenario.name, test.scenario.customer?.objective]);
    const [fullest = test] = byScenario.get(key) ?? [];
    byScenario.set(key, [replaces(test, fullest) ? test : fullest, test]);
  }
  return [...byScenario.values()]
    .flatMap(([fullest, latest]) => (latest.result.broke === fullest.result.broke ? [fullest] : [fullest, latest]))
    .sort((a, b) => b.result.failed - a.result.failed);
}
