import type { EventSink } from '../core/events.ts';
import type { Ledger } from '../core/ledger.ts';
import type { Case, Plan, RunKind } from '../core/plan.ts';
import type { Interval, Report } from '../core/report.ts';
import type { TrialRow } from '../core/trial.ts';
import type { Project } from '../project/project.ts';
import type { Run } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';

export interface ScenarioConclusion {
  status: string | null;
  advice?: string | null;
  /** By arm: the intervals that the verdict rests on. Without them a plain 95% interval is shown. */
  intervals?: Record<string, Interval | null>;
}

export interface Conclusion<Details = unknown>
  extends Pick<Report, 'result' | 'headline'>,
    Partial<Pick<Report<Details>, 'comparisons' | 'warnings' | 'untrusted' | 'sections' | 'details'>> {
  /** In the order of the plan's cases. */
  scenarios?: ScenarioConclusion[];
}

/** All that tells one workflow's runs from another's, once they are planned. */
export interface Rule<Settings = unknown, Details = unknown> {
  /** Whether a case that has had its `first` reps may stop. Without it, each case gets its `last`. */
  enough?(planned: Case, ledger: Ledger, plan: Plan<Settings>): boolean | number;
  /** Depends on the plan and the trials alone, so a stored run always reads the same. `rows` has every attempt. */
  conclude(
    ledger: Ledger,
    plan: Plan<Settings>,
    rows: () => AsyncIterable<TrialRow>,
  ): Conclusion<Details> | Promise<Conclusion<Details>>;
  /** Half the trials of the whole run must be conclusive, in place of half of each scenario and arm. */
  trustsWholeRun?: true;
  /** Runs each time that trials have been played to an end, after a resume too. */
  after?(played: { project: Project; db: Database; run: Run<Settings>; emit: EventSink }): Promise<void>;
}

const RULES: Partial<Record<RunKind, () => Promise<Rule>>> = {
  test: async () =>
    (await import('../features/test/fixtures.ts')).withFixtures((await import('../report/features/test.ts')).testRule),
  stress: async () => (await import('../features/stress/stress.ts')).stressRule as Rule,
  prove: async () => (await import('./proof.ts')).proveRule,
  compare: async () => (await import('../features/compare/compare.ts')).compareRule,
  ablate: async () => (await import('../features/ablate/ablate.ts')).ablateRule,
  harden: async () => (await import('../features/harden/harden.ts')).hardenRule,
  recorded: async () => (await import('../features/score/recorded-rule.ts')).recordedRule,
  score: async () => (await import('../features/score/score.ts')).scoreRule,
};

export function ruleOf(kind: RunKind): Promise<Rule> {
  const load = RULES[kind];
  if (!load) throw new Error(`There is no rule for a run of kind "${kind}".`);
  return load();
}
