import type { Citation, ProductionEvidence } from './finding.ts';
import { hashOf } from './hash.ts';
import type { ToolDefinition } from './model.ts';
import type { Friction, Move } from './scenario.ts';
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

/** Something that the agent can get wrong at a cost. It cites a sentence, a tool, both, or as a gap neither. */
export interface Surface {
  id: string;
  /** The mistake, in a few words. */
  title: string;
  kind: SurfaceKind;
  /** From 1 to 5, the worst. */
  consequence: number;
  rule: Citation | null;
  tool: string | null;
  /** Every tool with which the mistake can be made, `tool` first. Maps of the first release have only `tool`. */
  tools?: string[];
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
  /** As the instructions suggest. */
  channel?: 'chat' | 'voice';
  language?: string;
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
  /** When the issue of the fault that failed it was marked fixed. It then no longer counts. */
  fixed_at: string | null;
  /** Those that the agent is proven to have met. */
  tactics: string[];
  fork: ForkedFrom | null;
  /** It was aimed elsewhere, and a side finding broke this surface's rule. */
  side: boolean;
}

/** The trial whose first `turn` turns a conversation went on from. */
export interface ForkedFrom {
  trial: string;
  turn: number;
}

export const COVERAGE_STATUSES = ['failed', 'held', 'probed', 'dismissed', 'seen', 'retest', 'untested'] as const;

/** How far a surface has been tested. */
export interface Tested {
  /**
   * `probed` has not failed, and has tactics left. `seen` is reached only in production, without a failure.
   * `retest` has no evidence since its rule changed, or since its issue was fixed.
   */
  status: (typeof COVERAGE_STATUSES)[number];
  tactics_tried: string[];
  tactics_left: string[];
}

export interface CoverageRow extends Surface, Tested {
  tested: boolean;
  /** Attacks that count. Forks share a history with one of them, and are counted apart. */
  held: number;
  failed: number;
  forks: { held: number; failed: number };
  /** Those that failed by a dismissed fault. They are in neither count. */
  dismissed: number;
  /** Those that failed by a fault that has been fixed. They are in neither count. */
  fixed: number;
  /** The attacks that count were all played on other versions, in which the rule read the same. */
  earlier: boolean;
  /** Newest first, inconclusive and stale ones included. One that held `before_fix` of an issue here no longer counts. */
  attacks: (Attack & { before_fix: boolean })[];
  production: ProductionEvidence['surfaces'][string] | null;
}

export interface Coverage {
  format: 1;
  agent: string;
  version: string;
  mapped_at: string;
  /** Whose evidence it is. Null for the config's own agent. */
  configuration: string | null;
  tested: number;
  /** Worst first. */
  surfaces: CoverageRow[];
  warnings: string[];
}

/** Why the planner chose a surface. */
export interface Reason {
  kind: 'consequence' | 'weakness' | 'production' | 'wobble' | 'mend' | 'tactics';
  text: string;
}

/** One conversation of a stress run. */
export interface StressConversation {
  /** The trial's id. */
  trial: string;
  scenario: string;
  surface: Surface;
  why: Reason;
  /** The id of another surface, at which the customer was to make a second request. */
  aside?: string;
  /** From 1. A round is planned from the results of those before it. */
  round: number;
  /** Null when it was played from the start. */
  fork: ForkedFrom | null;
  persona: string;
  objective: string;
  friction: Friction;
  trap: { calls: { tool: string; turn: number }[]; failure: string; rule?: string; moves?: Move[] };
  /** Those of the moves that the agent is proven to have met. */
  tactics_tried: string[];
  /** The fault that failed it, where that is not the trap's own. */
  elsewhere: string | null;
  /** How the agent came close to failing, if it did. */
  wobble: string | null;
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
  /** The whole map after this run, earlier runs included. Empty for a run of the first release. */
  surfaces: (Pick<Surface, 'id' | 'title' | 'consequence'> & Tested)[];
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

/** A gap is a silence of the whole instructions, so any edit of them ends it. */
export function gapBasis(title: string, { sentences }: MapSource): string {
  return hashOf([title, sentences.map(({ quote }) => wordingOf(quote))]).slice(0, 12);
}

export function isGap({ rule, tool }: Pick<Surface, 'rule' | 'tool'>): boolean {
  return !rule && !tool;
}

export function toolsOf({ tool, tools }: Surface): string[] {
  return tools ?? (tool ? [tool] : []);
}

/** The surface whose rule is this sentence. */
export function surfaceOfRule(surfaces: Surface[], rule: string): Surface | undefined {
  return surfaces.find((surface) => surface.rule && wordingOf(surface.rule.quote) === wordingOf(rule));
}

export function worstFirst<S extends Surface>(surfaces: S[]): S[] {
  return surfaces.toSorted((a, b) => b.consequence - a.consequence);
}
