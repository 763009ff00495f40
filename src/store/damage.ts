import { messageOf, UsageError } from '../core/errors.ts';

export const damaged = (cause: string): string =>
  `the store is damaged (${cause}). It was left as it is. Restore it from a backup, or move it aside to start anew.`;

/** Whoever opened the store adds its name. */
export class DamagedRow extends UsageError {}

/** The value in a column of JSON. */
export function fromJson<T>(text: string): T {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new DamagedRow(damaged(`a row is not valid JSON: ${messageOf(error).replace(/\p{Cc}/gu, ' ')}`));
  }
}
