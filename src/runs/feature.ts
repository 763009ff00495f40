import type { z } from 'zod';
import type { Doubt } from '../core/doubt.ts';
import type { Ledger } from '../core/ledger.ts';
import type { Case, Job, Plan } from '../core/plan.ts';
import type { Comparison, Interval, Result } from '../core/report.ts';
import type { Trial, TrialRow } from '../core/trial.ts';
import type { Run } from '../store/runs.ts';
import type { Context } from './context.ts';
import type { Stop } from './pool.ts';
import type { Played } from './trial/trial.ts';

/** A plan, with the trials that it need not play. */
export interface Planned<Settings = object> {
  plan: Plan<Settings>;
  /** The transcript of a trial, in a plan that is `supplied`. */
  supply?(job: Job): Played | Promise<Played>;
  /** A stored trial that stands in for playing this one. */
  reuse?(job: Job): Promise<Trial | undefined>;
  /** Whether `reuse` has one. */
  isStored?(job: Job): boolean;
}

/** A run's trials so far. The ledger has their numbers, and `rows` streams every attempt. */
export interface Results<Settings> {
  plan: Plan<Settings>;
  ledger: Ledger;
  rows(): AsyncIterable<TrialRow>;
}

export interface Progress<Settings> extends Results<Settings> {
  run: Run<Settings>;
  /** Adds cases and changes settings, and stores the plan at once, so that nothing paid for is lost. */
  grow(cases: Case[], settings: Partial<Settings>): Promise<void>;
}

/** Where a scenario stands. `intervals`, by arm, are those that the verdict rests on. */
export interface Standing {
  status: string | null;
  intervals?: Record<string, Interval | null>;
}

/** What every feature concludes. Its own facts extend this, and `report/` puts them into words. */
export interface Facts {
  result: Result;
  /** In the order of the plan's cases. */
  scenarios?: Standing[];
  comparisons?: Comparison[];
  /** With any, the run cannot pass. */
  doubts?: Doubt[];
}

/** All that tells one kind of run from another. */
export interface Feature<Options = never, Settings = object, Concluded extends Facts = Facts> {
  /** What the plan stores of its own. It reads the runs of every release. */
  settings: z.ZodType<Settings>;
  plan(context: Context, options: Options): Promise<Planned<Settings>>;
  /**
   * How many more reps a case may start once it has had its `first`: none, `ANY`, or as many as it needs before it
   * could be decided. It may change its mind. Without this, each case gets its `last`.
   */
  reps?(planned: Case, results: Results<Settings>): number;
  /** Asked whenever no trial is left to play. The run ends unless it grows the plan. */
  next?(progress: Progress<Settings>, context: Context): Promise<Stop | null>;
  /** Sees each trial once it is stored. */
  onTrial?(trial: Trial, run: Run<Settings>, context: Context): Promise<void>;
  /** Depends on the plan and the trials alone, so a stored run always reads the same. */
  conclude(results: Results<Settings>): Concluded | Promise<Concluded>;
  /** Half the trials of the whole run must be conclusive, in place of half of each scenario and arm. */
  trustsWholeRun?: true;
}

export const ANY = Number.POSITIVE_INFINITY;
