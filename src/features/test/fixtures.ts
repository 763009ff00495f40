import { UsageError } from '../../core/errors.ts';
import { hashOf, isRecord } from '../../core/hash.ts';
import type { Arm } from '../../core/plan.ts';
import type { Transcript } from '../../core/transcript.ts';
import type { Outcome } from '../../core/trial.ts';
import { charge, type Spend, shareSpent } from '../../core/usage.ts';
import { listOf, plural, slugOf } from '../../core/words.ts';
import { readDocuments, shown } from '../../project/files.ts';
import { fixtureFiles } from '../../project/fixtures.ts';
import type { Project } from '../../project/project.ts';
import type { Written } from '../../project/scenarios.ts';
import type { Conclusion, Rule } from '../../runs/feature.ts';
import { openStage } from '../../runs/open-plan.ts';
import { makePlan, type RunOptions } from '../../runs/plan/plan.ts';
import { runTrial } from '../../runs/trial/trial.ts';
import { duress } from '../../transcripts/duress.ts';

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

export interface Replayed {
  path: string;
  scenario: string;
  /** Anything but `failed` lets it through, except `error`, which tells nothing. */
  outcome: Outcome;
  reason: string;
}

/** Judges the fixtures of these scenarios as they are now written. No agent is started. */
export async function replayFixtures(
  project: Project,
  options: RunOptions,
  { arm, written, whole }: { arm: Arm; written: Written[]; whole: boolean },
): Promise<{ fixtures: Replayed[]; spent: Spend; warnings: string[] }> {
  const all = loadFixtures(project);
  const judged = written.filter(({ scenario }) => all.some((fixture) => fixture.scenario === scenario.name));
  const placeOf = ({ scenario }: Fixture): number => judged.findIndex((own) => own.scenario.name === scenario);
  const orphans = whole ? all.filter((fixture) => placeOf(fixture) < 0).map(({ path }) => path) : [];
  const warnings =
    orphans.length > 0 ? [`No scenario has the name given in ${listOf(orphans)}. Mend or delete it.`] : [];
  const [fixtures, spent]: [Replayed[], Spend] = [[], {}];
  if (judged.length === 0 || options.dryRun) return { fixtures, spent, warnings };

  const cases = judged.map((own) => ({ ...own, first: 1, last: 1, fixed: true }));
  const plan = makePlan(project, options, { kind: 'score', supplied: true, arms: [arm], cases, settings: null });
  const { onEvent: emit = () => {}, signal = new AbortController().signal } = options;
  const stage = await openStage(plan, { run: 'fixtures', dir: project.dir, emit });
  const due = all.filter((fixture) => placeOf(fixture) >= 0);
  try {
    for (const fixture of due) {
      const { path, scenario, transcript } = fixture;
      emit({ type: 'run.progress', label: 'Replaying fixtures', done: fixtures.length, total: due.length });
      const job = { case: placeOf(fixture), arm: 0, rep: 1, attempt: 1 };
      const trial = shareSpent(spent, plan.budget) < 1 ? await runTrial(stage, job, signal, { transcript }) : null;
      charge(spent, trial?.usage ?? {});
      fixtures.push({
        path,
        scenario,
        outcome: trial?.outcome ?? 'error',
        reason: trial?.reason ?? 'The budget is spent.',
      });
    }
  } finally {
    await stage.close();
  }
  return { fixtures, spent, warnings };
}

function overrule(concluded: Conclusion, fixtures: Replayed[]): Conclusion {
  if (fixtures.length === 0) return concluded;
  const odd = fixtures.filter(({ outcome }) => outcome !== 'failed');
  const through = odd.filter(({ outcome }) => outcome !== 'error');
  const lines = [
    `Rejected ${fixtures.length - odd.length} of ${plural(fixtures.length, 'stored failure')}.`,
    ...odd.map(({ path, outcome, reason }) => `${path}: ${outcome}. ${reason}`),
  ];
  const where = listOf([...new Set(through.map(({ scenario }) => scenario))]);
  const headline = `Failed: ${plural(through.length, 'fixture')} got through ${where}. Mend the rubric or the checks.`;
  return {
    ...concluded,
    ...(through.length > 0 && { result: 'fail', headline }),
    untrusted:
      odd.length > through.length ? [`${plural(odd.length - through.length, 'fixture')} could not be judged.`] : [],
    sections: [{ title: 'Fixtures', lines }],
    details: { fixtures },
  };
}

/** A fixture that gets through fails the run, whatever the agent did. */
export function withFixtures(rule: Rule): Rule<{ fixtures?: Replayed[] } | null> {
  return {
    ...rule,
    async conclude(ledger, plan, rows) {
      const fixtures = plan.settings?.fixtures ?? [];
      const alone: Conclusion =
        fixtures.length > 0
          ? { result: 'pass', headline: 'Passed: every fixture is rejected.' }
          : { result: 'inconclusive', headline: 'Inconclusive: there are no fixtures. `duress harden` makes them.' };
      return overrule(plan.cases.length > 0 ? await rule.conclude(ledger, plan, rows) : alone, fixtures);
    },
  };
}
