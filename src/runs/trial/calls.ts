import { ProviderError, UsageError } from '../../core/errors.ts';
import type { Model } from '../../core/model.ts';
import type { Role } from '../../core/usage.ts';
import type { Meter } from '../meter.ts';

/** Where one trial's calls are counted, and what stops them. */
export interface Limits {
  meter: Meter;
  signal: AbortSignal;
}

/** The calls that one trial makes to models, and what went wrong with them. */
export class Calls {
  /** Only the user can put this right. It ends the run once the trial is stored, so that no failure is lost. */
  fatal?: UsageError;
  readonly failures = new Set<ProviderError['kind']>();
  readonly meter: Meter;
  readonly signal: AbortSignal;

  constructor({ meter, signal }: Limits) {
    this.meter = meter;
    this.signal = signal;
  }

  /** Notes a failure, and gives what the trial is told of it. */
  noted(error: unknown): unknown {
    if (error instanceof UsageError) this.fatal ??= error;
    this.failures.add(error instanceof ProviderError ? error.kind : 'outage');
    return error instanceof UsageError ? new ProviderError('outage', error.message) : error;
  }

  to(model: Model, role: Role): Model {
    const metered = this.meter.around(model, role, this.signal);
    return { generate: (request) => metered.generate(request).catch((error) => Promise.reject(this.noted(error))) };
  }
}
