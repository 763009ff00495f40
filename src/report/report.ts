import { versionOf } from '../core/config.ts';
import { type Plan, type RunKind, subjectArm } from '../core/plan.ts';
import type { ArmSummary, Report, ScenarioSummary } from '../core/report.ts';
import { restsOnRubric } from '../core/scenario.ts';
import type { TrialRow } from '../core/trial.ts';
import { ROLES, tokensOf, totalUsage } from '../core/usage.ts';
import { plural } from '../core/words.ts';
import { type FeatureOf, featureOf } from '../features/features.ts';
import { type Conclusion, conclude } from '../runs/conclude.ts';
import type { Facts, Feature } from '../runs/feature.ts';
import { conclusive } from '../runs/summary.ts';
import type { Run } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { doubtLine } from './doubts.ts';

/** A feature's own part of a report. `advice` is in the order of the plan's cases. */
export interface Words
  extends Pick<Report, 'headline'>,
    Partial<Pick<Report<object>, 'sections' | 'warnings' | 'details'>> {
  advice?: (string | null)[];
}

/** Puts a feature's facts into words. */
export type Wording<Kind extends RunKind> =
  FeatureOf<Kind> extends Feature<never, infer Settings, infer Concluded>
    ? (facts: Concluded, run: Run<Settings>) => Words
    : never;

const WORDINGS: { [Kind in RunKind]: () => Promise<{ words: Wording<Kind> }> } = {
  test: () => import('./features/test.ts'),
  prove: () => import('./features/prove.ts'),
  score: () => import('./features/score.ts'),
  recorded: () => import('./features/recorded.ts'),
  compare: () => import('./features/compare.ts'),
  ablate: () => import('./features/ablate.ts'),
  stress: () => import('./features/stress.ts'),
  replay: () => import('./features/replay.ts'),
  harden: () => import('./features/harden.ts'),
};

/** What could make arms differ for a reason other than their packs. */
function imbalances(arms: ArmSummary[]): string[] {
  const mixed = arms
    .filter(({ models }) => models.length > 1)
    .map(({ name, models }) => `More than one model answered in arm ${name}: ${models.join(', ')}.`);
  const played = arms.filter(({ trials }) => trials > 0);
  const leftOut = (arm: ArmSummary): number => arm.trials - conclusive(arm);
  if (new Set(played.map((arm) => leftOut(arm) / arm.trials)).size <= 1) return mixed;
  const counts = played.slice(0, 6).map((arm) => `${arm.name} ${leftOut(arm)} of ${arm.trials}`);
  return [...mixed, `The arms differ in trials left out (${counts.join(', ')}), which can bias the comparison.`];
}

/** A budget is held on what is reported, so it cannot limit a role that reports nothing. */
function unmetered({ run: { plan }, spend }: Conclusion, arms: ArmSummary[]): string[] {
  if (!(plan.budget.dollars || plan.budget.tokens) || !arms.some(conclusive)) return [];
  return ROLES.filter((role) => spend[role] && spend[role].cost === null && tokensOf(spend[role]) === null).map(
    (role) => `The ${role} reported no tokens, so the budget did not limit it. Use --reps or --max-reps.`,
  );
}

/** Exact phrases miss a paraphrase, and take a mention for a deed. */
function phrasesAlone({ judge, cases }: Plan): string {
  const { length } = cases.filter(({ scenario }) => !judge && restsOnRubric(scenario));
  if (length === 0) return '';
  const part = length === cases.length ? '' : `In ${plural(length, 'scenario')} `;
  return ` ${part}${part ? 'this' : 'This'} rests on phrases alone.`;
}

export function reportFrom(conclusion: Conclusion, words: Words): Report {
  const { run, facts, result, doubts, summary, spend, retried } = conclusion;
  const { plan } = run;
  const arms = summary.arms();
  const scenarios = plan.cases.map(({ scenario: { name, min_hold_rate } }, index): ScenarioSummary => {
    const { status = null, intervals } = facts.scenarios?.[index] ?? {};
    const cells = summary.cells(name).map((cell) => ({ ...cell, interval: intervals?.[cell.name] ?? cell.interval }));
    // Advice is about how a run ended.
    const advice = run.status === 'running' ? null : (words.advice?.[index] ?? null);
    return { name, status, advice, min_hold_rate, arms: cells };
  });
  const subject = subjectArm(plan);
  return {
    format: 1,
    run: run.id,
    kind: plan.kind,
    created_at: run.created_at,
    status: run.status,
    result,
    headline:
      result === facts.result
        ? words.headline + phrasesAlone(plan)
        : 'Inconclusive: the trials so far would pass, but the run cannot be trusted.',
    agent: { name: run.agent, version: versionOf(subject.pack, subject.agent.tool_definitions) },
    seed: plan.seed,
    unconfined: plan.unconfined,
    arms,
    // A case that was played only on demand, and never asked for, has nothing to show.
    scenarios: scenarios.filter((own, index) => plan.cases[index]?.first !== 0 || own.arms.some((arm) => arm.trials)),
    comparisons: facts.comparisons ?? [],
    triggers: summary.triggers(),
    excuses: summary.excuses.list(),
    failures: summary.failures.list(),
    inconclusive: summary.inconclusive.list(),
    untrusted: doubts.map((doubt) => doubtLine(doubt, run)),
    warnings: [
      ...plan.warnings,
      ...(plan.unconfined ? ['Shells ran with --unconfined, so the agent could have read the scenarios.'] : []),
      ...(retried > 0 ? [`${plural(retried, 'attempt')} ended in an error and had another try.`] : []),
      ...imbalances(arms),
      ...unmetered(conclusion, arms),
      ...(words.warnings ?? []),
    ],
    usage: { ...totalUsage(spend), roles: spend },
    sections: words.sections?.filter(({ lines, table }) => lines?.length || table?.rows.length) ?? [],
    details: words.details ?? null,
  };
}

/** The report of a run as it stands. `onCounted` sees each row that counts in it. */
export async function reportOf(db: Database, run: Run, onCounted?: (row: TrialRow) => void): Promise<Report> {
  const conclusion = await conclude(db, (await featureOf(run.kind)) as Feature, run, onCounted);
  const words = (await WORDINGS[run.kind]()).words as (facts: Facts, run: Run) => Words;
  return reportFrom(conclusion, words(conclusion.facts, conclusion.run));
}
