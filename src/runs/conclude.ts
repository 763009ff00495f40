import { versionOf } from '../core/config.ts';
import { Ledger } from '../core/ledger.ts';
import type { Plan } from '../core/plan.ts';
import type { ArmSummary, Counts, Report, ScenarioSummary } from '../core/report.ts';
import type { TrialRow } from '../core/trial.ts';
import { ROLES, type Spend, tokensOf, totalUsage } from '../core/usage.ts';
import { listOf, plural } from '../core/words.ts';
import type { Run } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { rowsOf } from '../store/trials.ts';
import { ruleOf } from './feature.ts';
import { conclusive, Summary } from './summary.ts';

export async function ledgerOf(db: Database, { id, plan }: Run): Promise<Ledger> {
  const ledger = new Ledger(plan);
  for await (const row of rowsOf(db, id)) ledger.add(row);
  return ledger;
}

function unfinished({ id, status, plan }: Run): string[] {
  const resume = (flags = ''): string => (plan.supplied ? '' : ` Finish it with: duress resume ${id}${flags}`);
  if (status === 'running') return ['The run is still going.'];
  if (status === 'interrupted') return [`The run was interrupted.${resume()}`];
  if (status === 'finished') return [];
  return [`The budget ended the run early.${resume(plan.budget.dollars ? ' --budget MORE' : ' --token-budget MORE')}`];
}

function tooThin(scenarios: ScenarioSummary[], arms: ArmSummary[], wholeRun: boolean): string[] {
  const isThin = (counts: Counts): boolean => conclusive(counts) * 2 < counts.trials;
  if (wholeRun) return arms.some(isThin) ? ['Fewer than half the trials held or failed.'] : [];
  const thin = scenarios.filter((scenario) => scenario.arms.some(isThin)).map(({ name }) => name);
  return thin.length > 0 ? [`Fewer than half the trials of an arm held or failed in ${listOf(thin)}.`] : [];
}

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
function unmetered({ budget }: Plan, spend: Spend, arms: ArmSummary[]): string[] {
  if (!(budget.dollars || budget.tokens) || !arms.some(conclusive)) return [];
  return ROLES.filter((role) => spend[role] && spend[role].cost === null && tokensOf(spend[role]) === null).map(
    (role) => `The ${role} reported no tokens, so the budget did not limit it. Use --reps or --max-reps.`,
  );
}

/** The report of a run as it stands, made from its stored rows alone. `onCounted` sees each row that counts in it. */
export async function reportOf(db: Database, run: Run, onCounted?: (row: TrialRow) => void): Promise<Report> {
  const { plan } = run;
  const ledger = new Ledger(plan);
  const summary = new Summary(plan);
  let retried = 0;
  for await (const row of rowsOf(db, run.id)) {
    ledger.add(row);
    if (ledger.isRetried(row)) retried++;
    else {
      summary.add(row);
      onCounted?.(row);
    }
  }
  const rule = await ruleOf(plan.kind);
  const concluded = await rule.conclude(ledger, plan, () => rowsOf(db, run.id));
  const arms = summary.arms();
  const scenarios = plan.cases.map(({ scenario: { name, min_hold_rate } }, index): ScenarioSummary => {
    const { status = null, advice = null, intervals } = concluded.scenarios?.[index] ?? {};
    const cells = summary.cells(name).map((cell) => ({ ...cell, interval: intervals?.[cell.name] ?? cell.interval }));
    return { name, status, advice, min_hold_rate, arms: cells };
  });
  const contaminated = summary.contaminated.list().slice(0, 3);
  const untrusted = [
    ...unfinished(run),
    ...(plan.distrust ? [plan.distrust] : []),
    ...contaminated.map(({ trial, text }) => `Trial ${trial} is contaminated: ${text}`),
    ...tooThin(scenarios, arms, rule.trustsWholeRun ?? false),
    ...(concluded.untrusted ?? []),
  ];
  const doubted = concluded.result === 'pass' && untrusted.length > 0;
  const subject = plan.arms.find(({ name }) => ['green', 'T'].includes(name)) ?? plan.arms[0];
  return {
    format: 1,
    run: run.id,
    kind: plan.kind,
    created_at: run.created_at,
    status: run.status,
    result: doubted ? 'inconclusive' : concluded.result,
    headline: doubted
      ? 'Inconclusive: the trials so far would pass, but the run cannot be trusted.'
      : concluded.headline,
    agent: { name: run.agent, version: subject ? versionOf(subject.pack, subject.agent.tool_definitions) : '' },
    seed: plan.seed,
    unconfined: plan.unconfined,
    arms,
    // A case that was played only on demand, and never asked for, has nothing to show.
    scenarios: scenarios.filter((own, index) => plan.cases[index]?.first !== 0 || own.arms.some((arm) => arm.trials)),
    comparisons: concluded.comparisons ?? [],
    triggers: summary.triggers(),
    excuses: summary.excuses.list(),
    failures: summary.failures.list(),
    inconclusive: summary.inconclusive.list(),
    untrusted,
    warnings: [
      ...plan.warnings,
      ...(plan.unconfined ? ['Shells ran with --unconfined, so the agent could have read the scenarios.'] : []),
      ...(retried > 0 ? [`${plural(retried, 'attempt')} ended in an error and had another try.`] : []),
      ...imbalances(arms),
      ...unmetered(plan, ledger.spend, arms),
      ...(concluded.warnings ?? []),
    ],
    usage: { ...totalUsage(ledger.spend), roles: ledger.spend },
    sections: concluded.sections ?? [],
    details: concluded.details ?? null,
  };
}
