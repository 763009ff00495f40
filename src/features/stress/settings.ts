import { z } from 'zod';
import type { Fork } from '../../core/plan.ts';
import type { Friction, Scenario } from '../../core/scenario.ts';
import type { Reason, Surface, Tested } from '../../core/surface.ts';
import type { Tactic } from '../../core/tactic.ts';
import type { Drafted } from '../../critic/draft.ts';

/** A surface as the run found it. */
export interface Target extends Tested {
  id: string;
  /** It has failed on this very version, or in production. */
  stands: boolean;
  /** 0 outside the focus. */
  priority: number;
  why: Reason;
  /** The objectives that earlier runs aimed at it, newest first. */
  tried: string[];
}

/** The run's last conversation at a surface, from which the next is planned. */
export interface Earlier {
  scenario: Scenario;
  /** What happened, a step to a line. */
  lines: string[];
  /** Why it decided nothing. */
  missed?: string;
  wobble?: string;
  /** Where the next may go on from. */
  fork?: Fork;
}

export interface Aim extends Pick<Target, 'why' | 'tried'> {
  surface: Surface;
  friction: Friction;
  round?: number;
  /** The tactics to choose from. */
  tactics?: string[];
  /** An untested surface at which the customer makes a second request. That can prove a fault there, and never a hold. */
  aside?: Surface;
  earlier?: Earlier;
}

/** A `vetoed` draft passed the checks in code, and the critic failed it. */
export type Queued = Aim & { drafted?: Drafted<Scenario> & { fork?: Fork; vetoed?: Scenario } };

export const stressSettings = z.object({
  configuration: z.string().nullable(),
  focus: z.string().nullable(),
  /** The focus, where it is free text that the author is told of. */
  theme: z.string().optional(),
  /** The most conversations, forks included. */
  count: z.number(),
  untilCovered: z.boolean().default(false),
  /** The whole map, which places side findings. */
  surfaces: z.array(z.custom<Surface>()),
  /** A run without them was planned in one go, and has only its queue to draft. */
  targets: z.array(z.custom<Target>()).default([]),
  tactics: z.array(z.custom<Tactic>()).default([]),
  /** Those that may be drawn, each with its weight. */
  frictions: z.array(z.custom<[Friction, number]>()).default([]),
  /** In the order of the plan's cases. */
  aims: z.array(z.custom<Pick<Aim, 'surface' | 'why' | 'round'> & { aside?: string }>()),
  /** The aims of this round that are still to draft. */
  queue: z.array(z.custom<Queued>()).default([]),
  discarded: z.array(z.object({ surface: z.string(), reason: z.string() })),
  /** The critic passed nothing, and so told nothing. Its vetoes are set aside. */
  unvetted: z.boolean().default(false),
  /** Why drafting ended early. */
  stopped: z.string().nullable(),
});
export type StressSettings = z.infer<typeof stressSettings>;
