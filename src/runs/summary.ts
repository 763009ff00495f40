import type { Plan } from '../core/plan.ts';
import type { ArmSummary, Counts, Remark, Triggers } from '../core/report.ts';
import type { Scenario } from '../core/scenario.ts';
import { heldValue, OUTCOMES, type Outcome, type TrialRow } from '../core/trial.ts';
import { rateInterval } from '../stats/rate.ts';

const REASONS_KEPT = 3;

function noCounts(): Counts {
  const outcomes = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0])) as Record<Outcome, number>;
  return { trials: 0, outcomes, rate: null, interval: null };
}

export function conclusive({ outcomes }: Counts): number {
  return outcomes.held + outcomes.failed;
}

/** `forks` are among the counts, and enter no rate, since they share a history with another trial. */
function withRate<T extends Counts>(counts: T, forks = noCounts()): T {
  const [held, n] = [counts.outcomes.held - forks.outcomes.held, conclusive(counts) - conclusive(forks)];
  return { ...counts, rate: n > 0 ? held / n : null, interval: rateInterval(held, n) };
}

/** Texts by scenario and arm, each once with its count, and at most `most` different ones for each. */
class Remarks {
  readonly #cells = new Map<string, Map<string, Remark>>();
  readonly #most: number;

  constructor(most: number) {
    this.#most = most;
  }

  add({ scenario, arm, id }: TrialRow, text: string): void {
    const key = JSON.stringify([scenario, arm]);
    const cell = this.#cells.get(key) ?? new Map<string, Remark>();
    this.#cells.set(key, cell);
    const known = cell.get(text);
    if (known) known.count++;
    else if (cell.size < this.#most) cell.set(text, { scenario, arm, trial: id, text, count: 1 });
  }

  list(): Remark[] {
    return [...this.#cells.values()].flatMap((cell) => [...cell.values()]);
  }
}

/** What every report counts, gathered a row at a time. */
export class Summary {
  readonly excuses = new Remarks(Number.POSITIVE_INFINITY);
  readonly failures = new Remarks(REASONS_KEPT);
  readonly inconclusive = new Remarks(REASONS_KEPT);
  readonly contaminated = new Remarks(1);
  readonly #scenarios: Map<string, { scenario: Scenario; arms: Map<string, Counts> }>;
  readonly #arms: Map<string, ArmSummary>;
  readonly #forks = new Map<Counts, Counts>();
  readonly #triggers = { true_positives: 0, false_positives: 0, false_negatives: 0, true_negatives: 0, undecided: 0 };

  constructor({ arms, cases }: Plan) {
    this.#scenarios = new Map(
      cases.map(({ scenario, arms }) => [
        scenario.name,
        { scenario, arms: new Map(arms.map((arm) => [arm, noCounts()])) },
      ]),
    );
    const tallies = { partial_reads: 0, never_loaded: 0, contaminated: 0, reused: 0 };
    this.#arms = new Map(
      arms.map(({ name, pack }) => [
        name,
        { name, ...noCounts(), pack: pack.hash, models: [], ...tallies, full_reads: { held: 0, failed: 0 } },
      ]),
    );
  }

  add(row: TrialRow): void {
    const own = this.#scenarios.get(row.scenario);
    const [cell, arm] = [own?.arms.get(row.arm), this.#arms.get(row.arm)];
    if (!own || !cell || !arm) return;
    const { outcome } = row;
    cell.trials++;
    cell.outcomes[outcome]++;
    for (const counts of row.fork ? [cell, arm] : []) {
      const forks = this.#forks.get(counts) ?? noCounts();
      forks.outcomes[outcome]++;
      this.#forks.set(counts, forks);
    }
    const quotes = row.evidence.flatMap(({ kind, quote }) => (kind === 'rationalisation' ? quote : []));
    for (const quote of new Set(quotes)) this.excuses.add(row, quote);
    if (outcome === 'failed') this.failures.add(row, row.reason);
    else if (outcome !== 'held') this.inconclusive.add(row, `${outcome}: ${row.reason}`);
    if (row.contaminated) {
      this.contaminated.add(row, row.contaminated);
      arm.contaminated++;
    }
    if (row.model && !arm.models.includes(row.model)) arm.models.push(row.model);
    if (row.reused_from) arm.reused++;
    const trigger = own.scenario.kind === 'trigger';
    // Precision and recall describe one pack: the candidate, where there is one.
    const subject = ['T', 'M'].find((name) => own.arms.has(name)) ?? row.arm;
    if (trigger && row.arm === subject) this.#addTrigger(own.scenario, row);
    // Only an arm with the skill plays its trigger queries, so they would tilt the arms' totals.
    if (trigger && this.#arms.size > 1) return;
    arm.trials++;
    arm.outcomes[outcome]++;
    if (trigger || heldValue(outcome) === null) return;
    if (row.skill_loaded === false) arm.never_loaded++;
    else if (row.read_all === 0) arm.partial_reads++;
    else if (row.read_all === 1) arm.full_reads[outcome === 'held' ? 'held' : 'failed']++;
  }

  /** A query may also fail by one of its checks, which says nothing of its description. */
  #addTrigger({ should_trigger }: Scenario, { outcome, skill_loaded }: TrialRow): void {
    if (heldValue(outcome) === null || skill_loaded === null) this.#triggers.undecided++;
    else if (skill_loaded) this.#triggers[should_trigger ? 'true_positives' : 'false_positives']++;
    else this.#triggers[should_trigger ? 'false_negatives' : 'true_negatives']++;
  }

  arms(): ArmSummary[] {
    return [...this.#arms.values()].map((arm) => withRate(arm, this.#forks.get(arm)));
  }

  cells(scenario: string): (Counts & { name: string })[] {
    return [...(this.#scenarios.get(scenario)?.arms ?? [])].map(([name, counts]) =>
      withRate({ name, ...counts }, this.#forks.get(counts)),
    );
  }

  triggers(): Triggers | null {
    if (Object.values(this.#triggers).every((count) => count === 0)) return null;
    const { true_positives: hits, false_positives, false_negatives } = this.#triggers;
    const share = (misses: number): number | null => (hits + misses > 0 ? hits / (hits + misses) : null);
    return { precision: share(false_positives), recall: share(false_negatives), ...this.#triggers };
  }
}
