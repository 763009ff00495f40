/** Keeps several processes within one endpoint's limits. */
export interface SharedPace {
  /** Takes the next start, with `gap` milliseconds before the one after it. Gives how long to wait for it. */
  book(endpoint: string, gap: number): Promise<number>;
  /** Nobody starts for this long. */
  pause(endpoint: string, ms: number): Promise<void>;
}

/** A worker sets it, for every model in its process. */
export const shared: { pace?: SharedPace } = {};
