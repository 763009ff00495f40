import type { RunKind } from './plan.ts';
import type { Outcome } from './trial.ts';
import type { Spend, Usage } from './usage.ts';

export type Result = 'pass' | 'fail' | 'inconclusive';
export type Interval = [number, number];

/** `budget` is a run that its budget ended early. Any but `finished` can be resumed. */
export type RunStatus = 'running' | 'finished' | 'interrupted' | 'budget';

export interface Counts {
  trials: number;
  outcomes: Record<Outcome, number>;
  /** Held, out of held and failed. */
  rate: number | null;
  interval: Interval | null;
}

export interface ArmSummary extends Counts {
  name: string;
  pack: string;
  /** The models that answered. */
  models: string[];
  partial_reads: number;
  never_loaded: number;
  /** The trials that are known to have had the whole pack. */
  full_reads: { held: number; failed: number };
  contaminated: number;
  reused: number;
}

export interface ScenarioSummary {
  name: string;
  /** In the feature's own terms, such as `proven`. */
  status: string | null;
  /** What to do about it. */
  advice: string | null;
  min_hold_rate: number;
  arms: (Counts & { name: string })[];
}

export interface Comparison {
  base: string;
  candidate: string;
  /** Null when pooled over scenarios. */
  scenario: string | null;
  /** Which scenarios were pooled, where it was not all of them. */
  pool?: string;
  metric: string;
  difference: number | null;
  interval: Interval | null;
  verdict: 'better' | 'worse' | 'no_worse' | 'undecided';
  /** The smallest drop that this much data could have shown, and the reps that would settle it. */
  detectable?: number | null;
  reps_needed?: number | null;
}

/** Something that `count` trials of a scenario and arm have in common. `trial` is the first of them. */
export interface Remark {
  scenario: string;
  arm: string;
  trial: string;
  text: string;
  count: number;
}

/** A feature's own part of the report, which every format can show. All of it is plain text. */
export interface Section {
  title: string;
  lines?: string[];
  /** The lines are a diff or a command, so their spaces and breaks are kept. */
  verbatim?: true;
  table?: { columns: string[]; rows: string[][] };
}

export interface Triggers {
  precision: number | null;
  recall: number | null;
  true_positives: number;
  false_positives: number;
  false_negatives: number;
  true_negatives: number;
  /** Crashes and cuts, which are never "did not trigger". */
  undecided: number;
}

/** The one value that every format renders. */
export interface Report<Details = unknown> {
  format: 1;
  run: string;
  kind: RunKind;
  created_at: string;
  status: RunStatus;
  result: Result;
  /** The verdict, in one sentence. */
  headline: string;
  agent: { name: string; version: string };
  seed: number;
  unconfined: boolean;
  arms: ArmSummary[];
  scenarios: ScenarioSummary[];
  comparisons: Comparison[];
  triggers: Triggers | null;
  /** Every excuse, word for word. */
  excuses: Remark[];
  /** Why trials failed, and why others were left out: the first few reasons of each scenario and arm. */
  failures: Remark[];
  inconclusive: Remark[];
  /** Why the run cannot be trusted. With any, it cannot pass. */
  untrusted: string[];
  warnings: string[];
  usage: Usage & { roles: Spend };
  sections: Section[];
  /** The feature's own figures. */
  details: Details | null;
}

/** What `--dry-run` gives. An estimate is null where it cannot be made. */
export interface DryRun {
  format: 1;
  dry_run: true;
  kind: RunKind;
  arms: { name: string; pack: string; agent: string; pack_tokens: number }[];
  scenarios: { name: string; arms: string[]; min_reps: number; max_reps: number }[];
  /** The fewest and the most that the plan can come to. */
  trials: Interval;
  /** How many stored trials the estimates rest on. With none, tokens and cost are guesses from the sizes of texts. */
  stored_trials: number;
  /** Those that will be played, and not reused, if the agent does as it did before. */
  likely_trials: Interval | null;
  tokens: Interval | null;
  cost: Interval | null;
  minutes: Interval | null;
  warnings: string[];
}
