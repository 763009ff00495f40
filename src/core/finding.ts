import { hashOf } from './hash.ts';
import type { Friction } from './scenario.ts';
import type { Step } from './transcript.ts';

export const AUDIT_KINDS = ['conflict', 'duplicate', 'bundled'] as const;
export type AuditKind = (typeof AUDIT_KINDS)[number];

export const OWNERS = ['agent', 'prompt'] as const;
export type Owner = (typeof OWNERS)[number];

/** A sentence of the instructions, exactly as written. */
export interface Citation {
  path: string;
  line: number;
  quote: string;
}

/** Where a finding was made, and what proves it. A quote is word for word from the step. */
export type Proof =
  | { source: 'stress'; run: string; trial: string; step: number; quote: string }
  | { source: 'production'; conversation: string; step: number; quote: string }
  | { source: 'audit'; kind: AuditKind; sentences: Citation[]; case: { message: string; expected: string } };

/** What tells one fault from another. Code compares `rule` and `act`; only within those does wording matter. */
export interface Fault {
  /** What went wrong, in a sentence. */
  title: string;
  /** The sentence of the instructions that it breaks. In an audit, the sentences at fault, a line each. */
  rule: string;
  /** The tool that the agent called, or `words`. In an audit, the kind of fault. */
  act: string;
}

/** One proven fault, with its evidence. */
export interface Finding extends Fault {
  id: string;
  agent: string;
  version: string;
  /** The issue that it was filed under. */
  issue: string;
  surface: string | null;
  /** From 1 to 5, the worst. */
  consequence: number;
  /** When the agent did it, which for production can be long before it was found. ISO 8601. */
  at: string;
  found_at: string;
  proof: Proof;
  /** Its run or conversation has been removed from the store, and only the quote is left. */
  pruned?: true;
}

export type NewFinding = Omit<Finding, 'id' | 'issue' | 'found_at'>;

/** The judge's reading of one production conversation. Its findings are filed apart. */
export interface Review {
  conversation: string;
  friction: Friction;
  /** The surfaces at which the agent faced a decision. */
  reached: { surface: string; step: number; quote: string }[];
  /** The `basis` that each surface had, of those that it reached or that one of its findings refers to. */
  bases: Record<string, string>;
}

export interface Tally {
  /** Judged conversations. */
  seen: number;
  /** Those of them with a finding that is not dismissed. */
  failed: number;
}

/** What judged production conversations say about an agent. */
export interface ProductionEvidence {
  judged: number;
  /** By surface id. A conversation counts once, whether it arrived there or one of its findings refers to it. */
  surfaces: Record<string, Tally & { conversations: { id: string; step: number; failed: boolean }[] }>;
  frictions: Partial<Record<Friction, Tally>>;
}

/** Text without the case, punctuation and spacing that an edit or a model changes without changing the sense. */
export function gist(text: string): string {
  return (
    text
      .normalize('NFKC')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  ).join(' ');
}

/** The `act` of a fault that this step proves. */
export function actOf(step: Step | undefined): string {
  return step?.type === 'call' ? step.tool : 'words';
}

/** Faults with different keys are never the same fault. */
export function faultKey({ rule, act }: Fault): string {
  return hashOf([rule.split('\n').map(gist).join(' '), act]);
}
