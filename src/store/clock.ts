let last = 0;

/** The time, in ISO 8601. It never repeats within a process, so records sort in the order that they were made. */
export function now(): string {
  last = Math.max(Date.now(), last + 1);
  return new Date(last).toISOString();
}
