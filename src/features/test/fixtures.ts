import type { Arm } from '../../core/plan.ts';
import type { Outcome } from '../../core/trial.ts';
import { listOf } from '../../core/words.ts';
import type { Fixture } from '../../project/fixtures.ts';
import { loadFixtures } from '../../project/fixtures.ts';
import type { Written } from '../../project/scenarios.ts';
import type { Context, RunOptions } from '../../runs/context.ts';
import { openPlan } from '../../runs/open-plan.ts';
import { makePlan } from '../../runs/plan/plan.ts';
import { forEach } from '../../runs/pool.ts';
import { runTrial } from '../../runs/trial/trial.ts';

export interface Replayed {
  path: string;
  scenario: string;
  /** Anything but `failed` lets it through, except `error`, which tells nothing. */
  outcome: Outcome;
  reason: string;
}

/** Judges the fixtures of these scenarios as they are now written. No agent is started. */
export async function replayFixtures(
  context: Context,
  options: RunOptions,
  { arm, written, whole }: { arm: Arm; written: Written[]; whole: boolean },
): Promise<{ fixtures: Replayed[]; warnings: string[] }> {
  const { project, meter, signal } = context;
  const all = loadFixtures(project);
  const judged = written.filter(({ scenario }) => all.some((fixture) => fixture.scenario === scenario.name));
  const placeOf = ({ scenario }: Fixture): number => judged.findIndex((own) => own.scenario.name === scenario);
  const orphans = whole ? all.filter((fixture) => placeOf(fixture) < 0).map(({ path }) => path) : [];
  const warnings =
    orphans.length > 0 ? [`No scenario has the name given in ${listOf(orphans)}. Mend or delete it.`] : [];
  if (judged.length === 0 || options.dryRun) return { fixtures: [], warnings };

  const cases = judged.map((own) => ({ ...own, first: 1, last: 1, fixed: true }));
  const plan = makePlan(project, options, { kind: 'score', supplied: true, arms: [arm], cases, settings: {} });
  const opened = await openPlan(context, 'fixtures', plan);
  const items = all.filter((fixture) => placeOf(fixture) >= 0);
  const judgements = new Map<Fixture, Pick<Replayed, 'outcome' | 'reason'>>();
  await forEach(context, { items, concurrency: plan.concurrency, label: 'Replaying fixtures' }, async (fixture) => {
    const job = { case: placeOf(fixture), arm: 0, rep: 1, attempt: 1 };
    const { trial, fatal } = await runTrial(
      opened,
      job,
      { meter: meter.part(), signal },
      { transcript: fixture.transcript },
    );
    if (fatal) throw fatal;
    judgements.set(fixture, trial);
  });
  signal.throwIfAborted();
  const fixtures = items.map((fixture): Replayed => {
    const { outcome = 'error', reason = 'The budget is spent.' } = judgements.get(fixture) ?? {};
    return { path: fixture.path, scenario: fixture.scenario, outcome, reason };
  });
  return { fixtures, warnings };
}
