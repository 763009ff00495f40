import type { Doubt } from '../core/doubt.ts';
import { Ledger } from '../core/ledger.ts';
import type { Plan } from '../core/plan.ts';
import type { Counts, Result } from '../core/report.ts';
import type { TrialRow } from '../core/trial.ts';
import type { Spend } from '../core/usage.ts';
import type { Run } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { rowsOf } from '../store/trials.ts';
import type { Facts, Feature, Results } from './feature.ts';
import { conclusive, Summary } from './summary.ts';

/** All that a run comes to, as figures. */
export interface Conclusion<Settings = object, Concluded extends Facts = Facts> {
  run: Run<Settings>;
  facts: Concluded;
  /** The feature's result, unless that is a pass and there are doubts. */
  result: Result;
  doubts: Doubt[];
  summary: Summary;
  spend: Spend;
  /** Attempts that ended in an error and had another. */
  retried: number;
}

const CONTAMINATED_SHOWN = 3;

export async function resultsOf<Settings extends object>(
  db: Database,
  { id, plan }: Run<Settings>,
  onRow?: (row: TrialRow) => void,
): Promise<Results<Settings>> {
  const ledger = new Ledger(plan);
  for await (const row of rowsOf(db, id)) {
    ledger.add(row);
    onRow?.(row);
  }
  return { plan, ledger, rows: () => rowsOf(db, id) };
}

function thinness({ plan }: Run, summary: Summary, wholeRun: boolean): Doubt[] {
  const isThin = (counts: Counts): boolean => conclusive(counts) * 2 < counts.trials;
  if (wholeRun) return summary.arms().some(isThin) ? [{ kind: 'thin', scenarios: [] }] : [];
  const scenarios = plan.cases.map(({ scenario }) => scenario.name).filter((name) => summary.cells(name).some(isThin));
  return scenarios.length > 0 ? [{ kind: 'thin', scenarios }] : [];
}

/** A run as it stands, from its stored rows alone. `onCounted` sees the last attempt of each trial. */
export async function conclude<Settings extends object, Concluded extends Facts>(
  db: Database,
  feature: Feature<never, Settings, Concluded>,
  stored: Run,
  onCounted?: (row: TrialRow) => void,
): Promise<Conclusion<Settings, Concluded>> {
  const run = withSettings(feature, stored);
  const { plan, status } = run;
  const summary = new Summary(plan);
  let retried = 0;
  let last: TrialRow | undefined;
  let outage: string | undefined;
  const count = (next?: TrialRow): void => {
    if (last && last.id === next?.id) retried++;
    else if (last) {
      summary.add(last);
      onCounted?.(last);
      if (last.lost && last.outage) outage = last.reason;
    }
    last = next;
  };
  const results = await resultsOf(db, run, count);
  count();
  const facts = await feature.conclude(results);
  const contaminated = summary.contaminated.list().slice(0, CONTAMINATED_SHOWN);
  const doubts: Doubt[] = [
    ...(status === 'finished'
      ? []
      : [status === 'interrupted' && outage ? { kind: 'outage' as const, cause: outage } : { kind: status }]),
    ...(plan.distrust ? [{ kind: 'stated' as const, reason: plan.distrust }] : []),
    ...contaminated.map(({ trial, text }): Doubt => ({ kind: 'contaminated', trial, text })),
    ...thinness(run, summary, feature.trustsWholeRun ?? false),
    ...(facts.doubts ?? []),
  ];
  const result = facts.result === 'pass' && doubts.length > 0 ? 'inconclusive' : facts.result;
  return { run, facts, result, doubts, summary, spend: results.ledger.spend, retried };
}

/** A run, stored or planned, with its settings read as the feature's. */
export function withSettings<Settings extends object, Given extends { plan: Plan }>(
  { settings }: Pick<Feature<never, Settings>, 'settings'>,
  run: Given,
): Omit<Given, 'plan'> & { plan: Plan<Settings> } {
  return { ...run, plan: { ...run.plan, settings: settings.parse(run.plan.settings ?? {}) } };
}
