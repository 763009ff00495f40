import { z } from 'zod';
import type { Doubt } from '../../core/doubt.ts';
import type { Change } from './changes.ts';
import type { Excuse } from './excuses.ts';
import type { Diagnosis } from './revise.ts';
import type { Target } from './target.ts';
import type { Group } from './verdict.ts';

/** Why a case is in the plan. `of` names the scenario that it was made from. */
export type Purpose =
  /** A case that waits for the screen has no `first` reps of its own, and gets these. */
  | { for: 'edit'; group: Group; first?: number }
  | { for: 'breaking_point'; of: string }
  /** `change` adds it to the project, and is null where its source is another tool's suite. */
  | { for: 'harder'; of: string; change: Change | null };

/** An older run has its survey's doubts in words. */
const survey = z
  .object({
    run: z.string(),
    held: z.number(),
    failed: z.number(),
    doubts: z.array(z.custom<Doubt>()).optional(),
    untrusted: z.array(z.string()).optional(),
  })
  .transform(({ doubts, untrusted = [], ...rest }) => ({
    ...rest,
    doubts: doubts ?? untrusted.map((reason): Doubt => ({ kind: 'stated', reason })),
  }));

/** All that `harden` has learnt and drafted. */
export const hardenSettings = z.object({
  target: z.custom<Target>(),
  margin: z.number(),
  /** The run that the failures come from, and the present text's trials in it. */
  survey,
  excuses: z.array(z.custom<Excuse>()),
  /** The fixtures and patterns. */
  changes: z.array(z.custom<Change>()),
  diagnosis: z.custom<Diagnosis>().nullable(),
  /** The target's text with the edit, and the critic's last doubts about it. */
  edit: z.object({ text: z.string(), issues: z.array(z.string()), revisions: z.number() }).nullable(),
  /** Why there is no edit although trials failed. `final` unless the budget or an outage was the cause. */
  noEdit: z.object({ reasons: z.array(z.string()), final: z.boolean() }).nullable(),
  /** The edit plays the failing scenarios first, and the rest only if it is better there. */
  screened: z.boolean().optional(),
  /** No margin was asked for, so it is confirmed on a few scenarios, at a wide one. */
  lean: z.boolean().optional(),
  /** What is drafted once the edit has passed the screen: a variant of each scenario named, and a request for a null. */
  toDraft: z.array(z.string().nullable()).optional(),
  /** The failures come from a stress run, so the requests are drafted as their twins. */
  stressed: z.boolean().optional(),
  /** The project's scenarios that the edit is not tried on. */
  unplayed: z.array(z.string()).optional(),
  /** In the order of the plan's cases. */
  purposes: z.array(z.custom<Purpose>()),
});
export type HardenSettings = z.infer<typeof hardenSettings>;
