import type { Ledger } from '../core/ledger.ts';
import { armsAt, type Case, type Job, type Plan } from '../core/plan.ts';

/** A scenario that may stop early runs at most this many reps ahead of the last one decided. */
const MAX_REPS_AHEAD = 4;

/** How many more reps a case may start, once it has had its `first`. */
export type Reps = (planned: Case) => number;

/** Hands out trials a whole rep at a time, taking the cases in turn, so that arms are interleaved. */
export class Schedule {
  readonly #plan: Plan;
  readonly #ledger: Ledger;
  readonly #reps: Reps;
  /** For each case, the reps handed out so far. */
  readonly #opened: number[];
  /** The cases to ask next, in order. One that wants nothing leaves until a trial of its own finishes. */
  readonly #waiting = new Set<number>();
  readonly #ready: Job[] = [];

  constructor(plan: Plan, ledger: Ledger, reps: Reps) {
    this.#plan = plan;
    this.#ledger = ledger;
    this.#reps = reps;
    this.#opened = plan.cases.map((planned) => ledger.settled(planned));
  }

  finished(job: Job, retry: boolean): void {
    if (retry) this.#ready.push({ ...job, attempt: job.attempt + 1 });
    this.#waiting.add(job.case);
  }

  /** The next trial. Undefined when none may start now. */
  take(running: number): Job | undefined {
    const job = this.#next();
    if (job || running > 0) return job;
    // A feature may look at other cases too, or have added some, so all are asked again before a run ends.
    for (const index of this.#plan.cases.keys()) this.#waiting.add(index);
    return this.#next();
  }

  #next(): Job | undefined {
    for (const index of this.#ready.length > 0 ? [] : this.#waiting) {
      this.#waiting.delete(index);
      if (this.#open(index)) this.#waiting.add(index);
      if (this.#ready.length > 0) break;
    }
    return this.#ready.shift();
  }

  #open(index: number): boolean {
    const planned = this.#plan.cases[index] as Case;
    const rep = (this.#opened[index] ?? 0) + 1;
    if (rep > planned.last) return false;
    const { name } = planned.scenario;
    const arms = armsAt(planned, rep);
    const attempts = arms.map((arm) => this.#ledger.nextAttempt(name, arm, rep));
    // A rep that an interrupted run began is always finished, so that no finished trial goes unused.
    if (attempts.every((attempt) => attempt === 1) && !this.#wants(planned, rep)) return false;
    this.#opened[index] = rep;
    // The arm that goes first changes with each rep, so that none always meets a cold cache or a rate limit.
    for (const turn of arms.keys()) {
      const place = (turn + rep - 1) % arms.length;
      const attempt = attempts[place];
      if (attempt)
        this.#ready.push({ case: index, arm: this.#plan.arms.findIndex((a) => a.name === arms[place]), rep, attempt });
    }
    return true;
  }

  #wants(planned: Case, rep: number): boolean {
    if (rep <= planned.first) return true;
    const settled = this.#ledger.settled(planned);
    return settled >= planned.first && rep <= settled + MAX_REPS_AHEAD && rep <= settled + this.#reps(planned);
  }
}
