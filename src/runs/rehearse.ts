import { isHopeless, Ledger } from '../core/ledger.ts';
import { type Job, type Plan, partsOf } from '../core/plan.ts';
import type { TrialRow } from '../core/trial.ts';
import { ANY, type Feature, type Results } from './feature.ts';
import { Schedule } from './schedule.ts';

/** All of a trial that a feature decides on. */
export type Drawn = Pick<TrialRow, 'outcome' | 'metrics'> & Partial<TrialRow>;

/**
 * Plays a plan by the feature's own rules, with `draw` in place of each trial. It calls no model and stores nothing.
 * Give it the `ledger` of an earlier rehearsal to go on with a plan that has grown.
 */
export function rehearse<Settings extends object>(
  feature: Pick<Feature<never, Settings>, 'reps'>,
  plan: Plan<Settings>,
  draw: (job: Job, atOnce: number) => Drawn,
  ledger = new Ledger({ ...plan, attempts: 1 }),
): Results<Settings> {
  const results = { plan, ledger, async *rows() {} };
  const schedule = new Schedule(plan, ledger, (planned) =>
    isHopeless(planned, ledger) ? 0 : (feature.reps?.(planned, results) ?? ANY),
  );
  const running: Job[] = [];
  for (;;) {
    const next = running.length < plan.concurrency ? schedule.take(running.length) : undefined;
    const job = next ?? running.shift();
    if (!job) return results;
    if (next) running.push(next);
    else {
      const drawn = draw(job, running.length + 1);
      ledger.add({ usage: {}, read_all: null, ...drawn, ...partsOf(plan, job).key, lost: undefined } as TrialRow);
      schedule.finished(job, false);
    }
  }
}
