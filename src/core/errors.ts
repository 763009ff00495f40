/**
 * Something only the user can put right: bad input, a bad key, spent quota, a missing program.
 * It stops a run at once and exits 2. The message names the place, the cause and the fix.
 */
export class UsageError extends Error {
  override name = 'UsageError';
}

/** A model gave no usable answer, retries included, or the budget barred the call. The trial is an `error`, and the run goes on. */
export class ProviderError extends Error {
  override name = 'ProviderError';
  readonly kind: 'outage' | 'overflow' | 'rejected' | 'malformed' | 'budget';

  constructor(kind: ProviderError['kind'], message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
