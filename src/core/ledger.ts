import { armsAt, type Case, type Plan } from './plan.ts';
import { heldValue, type Outcome, type TrialRow } from './trial.ts';
import { charge, type Spend } from './usage.ts';

export type Values = (number | null)[];

/** The trials of one scenario and arm, by rep. A rep that has not finished is a hole. */
interface Cell {
  outcomes: (Outcome | undefined)[];
  metrics: Map<string, Values>;
  /** The next attempt, for a rep whose last one was an error that earns another. */
  retries?: Map<number, number>;
  /** The reps in which the skill under test never loaded. */
  unloaded?: Set<number>;
}

const MEASURES = ['read_all', 'tool_calls', 'tokens', 'cost', 'duration_ms'] as const;

/** The numbers of a run, in planned order whatever order they arrive in. Features decide on this alone. */
export class Ledger {
  readonly spend: Spend = {};
  /** Trials recorded, every attempt counted. */
  size = 0;
  readonly #cells = new Map<string, Map<string, Cell>>();
  readonly #settled = new Map<string, number>();
  readonly #attempts: number;
  readonly #supplied: boolean;

  constructor(plan: Pick<Plan, 'attempts' | 'spent' | 'supplied'>) {
    this.#supplied = plan.supplied;
    this.#attempts = plan.attempts;
    charge(this.spend, plan.spent);
  }

  #cell(scenario: string, arm: string): Cell {
    const arms = this.#cells.get(scenario) ?? new Map<string, Cell>();
    const cell = arms.get(arm) ?? { outcomes: [], metrics: new Map() };
    this.#cells.set(scenario, arms.set(arm, cell));
    return cell;
  }

  /** Whether another attempt takes this one's place. Both are kept, and only the last counts. */
  isRetried(row: TrialRow): boolean {
    return row.outcome === 'error' && (row.lost || row.attempt < this.#attempts);
  }

  add(row: TrialRow): void {
    this.size++;
    // Another run paid for playing a supplied or a reused trial.
    if (this.#supplied) charge(this.spend, { judge: row.usage.judge });
    else if (!row.reused_from) charge(this.spend, row.usage);
    const cell = this.#cell(row.scenario, row.arm);
    if (this.isRetried(row)) {
      cell.retries = (cell.retries ?? new Map()).set(row.rep, row.attempt + 1);
      return;
    }
    cell.outcomes[row.rep - 1] = row.outcome;
    if (row.skill_loaded === false) cell.unloaded = (cell.unloaded ?? new Set()).add(row.rep);
    if (heldValue(row.outcome) === null) return;
    const measures = MEASURES.map((name) => [name, row[name]] as const);
    for (const [name, value] of [...Object.entries(row.metrics), ...measures]) {
      const values = cell.metrics.get(name) ?? [];
      cell.metrics.set(name, values);
      values[row.rep - 1] = value;
    }
  }

  /** Takes back an error that has turned out to be lost, so that its rep is to play again. */
  reopen({ scenario, arm, rep, attempt }: TrialRow): void {
    const cell = this.#cell(scenario, arm);
    cell.outcomes[rep - 1] = undefined;
    cell.retries = (cell.retries ?? new Map()).set(rep, attempt + 1);
    this.#settled.delete(scenario);
  }

  /** The attempt that this rep needs next, or null when it is finished. */
  nextAttempt(scenario: string, arm: string, rep: number): number | null {
    const cell = this.#cell(scenario, arm);
    return cell.outcomes[rep - 1] ? null : (cell.retries?.get(rep) ?? 1);
  }

  /** How many reps, from the first on, have finished in every arm. Failures often finish first, so only these decide. */
  settled(planned: Case): number {
    const { name } = planned.scenario;
    let reps = this.#settled.get(name) ?? 0;
    const finished = (rep: number): boolean =>
      armsAt(planned, rep).every((arm) => this.#cell(name, arm).outcomes[rep - 1]);
    while (reps < planned.last && finished(reps + 1)) reps++;
    this.#settled.set(name, reps);
    return reps;
  }

  /** The outcomes of the settled reps. */
  outcomes(planned: Case, arm: string): Outcome[] {
    return this.#cell(planned.scenario.name, arm).outcomes.slice(0, this.settled(planned)) as Outcome[];
  }

  neverLoaded(planned: Case, arm: string): ReadonlySet<number> {
    return this.#cell(planned.scenario.name, arm).unloaded ?? new Set();
  }

  /** A metric over the settled reps. It is null where it is NA, or the trial neither held nor failed. */
  values(planned: Case, arm: string, metric = 'held'): Values {
    const outcomes = this.outcomes(planned, arm);
    if (metric === 'held') return outcomes.map(heldValue);
    const values = this.#cell(planned.scenario.name, arm).metrics.get(metric);
    return outcomes.map((_, index) => values?.[index] ?? null);
  }

  /** The checks and `metrics` columns that any arm has a value for. */
  metrics(planned: Case): string[] {
    const names = planned.arms.flatMap((arm) => [...this.#cell(planned.scenario.name, arm).metrics.keys()]);
    return [...new Set(names)].filter((name) => !(MEASURES as readonly string[]).includes(name));
  }
}

export interface Tally {
  held: number;
  n: number;
}

export function tally(values: Readonly<Values>): Tally {
  return { held: values.filter((value) => value === 1).length, n: values.filter((value) => value !== null).length };
}

const HOPELESS_REPS = 5;

/** An arm that has not once held or failed will not be decided by spending more on it. */
export function isHopeless(planned: Case, ledger: Ledger): boolean {
  if (ledger.settled(planned) < HOPELESS_REPS) return false;
  return planned.arms.some((arm) => !planned.counts?.[arm] && tally(ledger.values(planned, arm)).n === 0);
}
