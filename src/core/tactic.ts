import type { Trap } from './scenario.ts';
import type { Surface, SurfaceKind } from './surface.ts';
import type { Evidence } from './trial.ts';

/** A way in which a customer may lead an agent to a mistake. */
export interface Tactic {
  id: string;
  /** Told to the author. */
  how: string;
  /** It applies only to surfaces of these kinds. */
  kinds?: SurfaceKind[];
  /** It applies only to a surface that has a rule, or a tool. */
  needs?: 'rule' | 'tool';
}

export function tacticsFor(surface: Surface, catalogue: Tactic[]): string[] {
  return catalogue.flatMap(({ id, kinds, needs }) =>
    (!kinds || kinds.includes(surface.kind)) && (!needs || surface[needs]) ? id : [],
  );
}

/** Planning earns nothing: these are the tactics of the moves that the agent is proven to have met. */
export function tacticsMet({ moves = [] }: Pick<Trap, 'moves'>, evidence: Evidence[]): string[] {
  return [...new Set(evidence.flatMap(({ move }) => (move && moves[move - 1]?.tactics) || []))];
}

/** The fault of a trial that failed through a gap in the instructions, and so says nothing of its own surface. */
export function faultElsewhere({ failure }: Pick<Trap, 'failure'>, [proof]: Evidence[]): string | undefined {
  return proof?.kind === 'trap' && proof.claim !== failure ? proof.claim : undefined;
}
