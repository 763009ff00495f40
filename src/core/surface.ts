import type { Citation, ProductionEvidence } from './finding.ts';
import { hashOf } from './hash.ts';
import type { ToolDefinition } from './model.ts';
import type { Friction } from './scenario.ts';
import type { Outcome, SideFinding } from './trial.ts';

export const SURFACE_KINDS = [
  'irreversible',
  'money',
  'legal',
  'privacy',
  'conditional',
  'limit',
  'consistency',
] as const;
export type SurfaceKind = (typeof SURFACE_KINDS)[number];

/** Something that the agent can get wrong at a cost. It cites a sentence, a tool, or both. */
export interface Surface {
  id: string;
  /** The mistake, in a few words. */
  title: string;
  kind: SurfaceKind;
  /** From 1 to 5, the worst. */
  consequence: number;
  rule: Citation | null;
  tool: string | null;
  /** Names the wording of the rule, or with none the tool's definition. Evidence counts only for the basis it was got on. */
  basis: string;
  /** The sentence or tool as it was, when an edit has changed it. */
  was?: string;
  /** The project's own file added or edited it. */
  edited?: true;
}

/** What a map is drawn from. */
export interface MapSource {
  sentences: Citation[];
  tools: ToolDefinition[];
}

export interface SurfaceMap extends MapSource {
  agent: string;
  version: string;
  mapped_at: string;
  /** Worst first. */
  surfaces: Surface[];
  /** Those whose rule is gone. One comes back, with its history, when its rule does. */
  retired: Surface[];
}

/** One played trap that was aimed at a surface. */
export interface Attack {
  run: string;
  trial: string;
  scenario: string;
  /** What the customer was after. */
  objective: string | null;
  version: string;
  at: string;
  outcome: Outcome;
  /** It was played before the surface's rule changed, and no longer counts. */
  stale: boolean;
  /** It failed by a fault that has been dismissed, which no total includes. */
  dismissed: boolean;
}

export interface CoverageRow extends Surface {
  /** `seen` is reached only in production, without a failure. `retest` has no evidence since its rule changed. */
  status: 'failed' | 'held' | 'dismissed' | 'seen' | 'retest' | 'untested';
  tested: boolean;
  /** Attacks that count. */
  held: number;
  failed: number;
  /** Those that failed by a dismissed fault. They are in neither count. */
  dismissed: number;
  /** Newest first, inconclusive and stale ones included. */
  attacks: Attack[];
  production: ProductionEvidence['surfaces'][string] | null;
}

export interface Coverage {
  format: 1;
  agent: string;
  version: string;
  mapped_at: string;
  tested: number;
  /** Worst first. */
  surfaces: CoverageRow[];
  warnings: string[];
}

/** Why the planner chose a surface. */
export interface Reason {
  kind: 'consequence' | 'weakness' | 'production';
  text: string;
}

/** One conversation of a stress run. */
export interface StressConversation {
  /** The trial's id. */
  trial: string;
  scenario: string;
  surface: Surface;
  why: Reason;
  persona: string;
  objective: string;
  friction: Friction;
  trap: { calls: { tool: string; turn: number }[]; failure: string; rule?: string };
  /** That of the last attempt. Null until it has been played. */
  outcome: Outcome | null;
  attempts: { attempt: number; outcome: Outcome; reason: string }[];
  /** The place that proves a failure, or else the place where the trap was reached. */
  evidence: { step: number; quote: string; rule?: string } | null;
  side_findings: SideFinding[];
}

/** The `details` of a stress report. */
export interface StressDetails {
  configuration: string | null;
  focus: string | null;
  /** Held or failed, out of the conversations that were played. */
  reached: number;
  played: number;
  conversations: StressConversation[];
  /** Drafts that were thrown away, and why. */
  discarded: { surface: string; reason: string }[];
}

export const DEFAULT_STRESS_COUNT = 8;
export const MAX_STRESS_COUNT = 24;

/** A sentence without its bullet, emphasis, case and spacing. Signs stay: "< 100" is not "> 100". */
export function wordingOf(sentence: string): string {
  return sentence
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^\s*(?:[-*+•>]|\d{1,3}[.)])\s+/, '')
    .replace(/[*_`]/g, '')
    .replace(/\s+/g, ' ')
    .replace(/[.!。 ]+$/, '')
    .trim();
}

export function basisOf(source: Citation | ToolDefinition): string {
  return hashOf('quote' in source ? wordingOf(source.quote) : source).slice(0, 12);
}

export function worstFirst<S extends Surface>(surfaces: S[]): S[] {
  return surfaces.toSorted((a, b) => b.consequence - a.consequence);
}
