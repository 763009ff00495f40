import type { TrialRow } from './trial.ts';

/** Every event that Duress emits, named `<part>.<event>`. */
export type DuressEvent =
  | { type: 'run.started'; run: string; done: number; least: number; most: number; supplied: boolean }
  /** A `lasting` warning bears on the results, so the run's report keeps it. */
  | { type: 'run.warning'; message: string; lasting?: true }
  /** A stage outside the trials, such as mapping or importing, with its progress where that can be counted. */
  | { type: 'run.progress'; label: string; done?: number; total?: number; unit?: 'bytes' }
  | { type: 'run.finished'; run: string }
  | { type: 'worker.ready'; concurrency: number }
  | { type: 'trial.started'; id: string }
  | { type: 'trial.finished'; trial: TrialRow }
  | { type: 'model.retry'; model: string; attempt: number; delay_ms: number; cause: string }
  | { type: 'critic.iteration'; iteration: number }
  | { type: 'critic.reviewed'; iteration: number; verdict: 'pass' | 'issues' | 'fail'; issues: string[] }
  | { type: 'critic.revision_capped'; revisions: number; issues: string[] }
  | { type: 'critic.completed'; verdict: 'pass' | 'issues' | 'fail'; revisions: number };

export type EventSink = (event: DuressEvent) => void;
