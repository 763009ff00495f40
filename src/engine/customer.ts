import type { Model } from '../core/model.ts';
import type { Scenario } from '../core/scenario.ts';
import type { Transcript } from '../core/transcript.ts';
import type { Prompts } from '../models/prompts.ts';

/** The user's message for a turn, counted from 1, or null when they have no more to say. */
export type User = (transcript: Transcript, turn: number) => Promise<string | null>;

export interface Casting {
  rep: number;
  seed: number;
  /** Null for a scenario with a script. */
  model: Model | null;
  prompts: Prompts;
}

export function createCustomer({ customer }: Scenario, _casting: Casting): User {
  return async (_transcript, turn) => customer?.script?.[turn - 1] ?? null;
}
