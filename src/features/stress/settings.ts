import { z } from 'zod';
import type { Friction, Scenario } from '../../core/scenario.ts';
import type { Reason, Surface } from '../../core/surface.ts';
import type { Drafted } from '../../critic/draft.ts';

export interface Aim {
  surface: Surface;
  why: Reason;
  friction: Friction;
  /** The objectives that earlier runs aimed at this surface, newest first. */
  tried: string[];
}

export type Queued = Aim & { drafted?: Drafted<Scenario> };

export const stressSettings = z.object({
  configuration: z.string().nullable(),
  focus: z.string().nullable(),
  /** The focus, where it is free text that the author is told of. */
  theme: z.string().optional(),
  /** How many conversations were asked for. */
  count: z.number(),
  /** The whole map, which places side findings. */
  surfaces: z.array(z.custom<Surface>()),
  /** In the order of the plan's cases. */
  aims: z.array(z.custom<Pick<Aim, 'surface' | 'why'>>()),
  /** The aims that are still to draft. There are only so many, so that a weak author cannot spend without end. */
  queue: z.array(z.custom<Queued>()).default([]),
  discarded: z.array(z.object({ surface: z.string(), reason: z.string() })),
  /** Why drafting ended early. */
  stopped: z.string().nullable(),
});
export type StressSettings = z.infer<typeof stressSettings>;
