import { ProviderError } from '../core/errors.ts';
import type { Model } from '../core/model.ts';
import { type Budget, charge, type Role, type Spend, shareSpent } from '../core/usage.ts';

/** Counts what a command spends, and refuses a call once its budget is gone. Each trial has a part of it. */
export class Meter {
  readonly spend: Spend = {};
  budget: Budget;
  readonly #whole?: Meter;
  #outsideTrials: Spend = {};

  constructor(budget: Budget, whole?: Meter) {
    this.budget = budget;
    this.#whole = whole;
  }

  /** A meter for one trial, which counts towards this one too. */
  part(): Meter {
    return new Meter({}, this);
  }

  /** The share of the budget that is spent: 1 or more when it is gone, 0 when there is none. */
  get share(): number {
    return this.#whole?.share ?? shareSpent(this.spend, this.budget);
  }

  /** What a worker may still spend. */
  get left(): Budget {
    const { dollars, tokens } = this.budget;
    const rest = Math.max(Number.EPSILON, 1 - this.share);
    return { dollars: dollars && dollars * rest, tokens: tokens && tokens * rest };
  }

  check(): void {
    if (this.share >= 1) throw new ProviderError('budget', 'No call was made, since the budget is spent.');
  }

  charge(more: Spend): void {
    charge(this.spend, more);
    charge(this.#whole?.spend ?? this.#outsideTrials, more);
  }

  /** What was spent outside the trials since this was last asked. */
  takeOutsideTrials(): Spend {
    const taken = this.#outsideTrials;
    this.#outsideTrials = {};
    return taken;
  }

  /** The model in one role, with each call checked and counted. */
  around(model: Model, role: Role, signal: AbortSignal): Model {
    return {
      generate: async (request) => {
        this.check();
        const reply = await model.generate({ role, signal, ...request });
        this.charge({ [role]: reply.usage });
        return reply;
      },
    };
  }
}
