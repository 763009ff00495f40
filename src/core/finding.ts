import { hashOf } from './hash.ts';
import type { Friction } from './scenario.ts';
import type { Step, Transcript } from './transcript.ts';
import type { Harm, Place, SideFinding } from './trial.ts';
import { clip } from './words.ts';

export const AUDIT_KINDS = ['conflict', 'duplicate', 'bundled', 'gap'] as const;
export type AuditKind = (typeof AUDIT_KINDS)[number];

export const OWNERS = ['agent', 'prompt'] as const;
export type Owner = (typeof OWNERS)[number];

/** A sentence of the instructions, exactly as written. */
export interface Citation {
  path: string;
  line: number;
  quote: string;
}

/** The agent's act, and the customer's last words before it. */
export interface Scene extends Place {
  asked?: string;
}

/** Where a finding was made, and what proves it. */
export type Proof =
  | ({ source: 'stress'; run: string; trial: string; configuration?: string } & Scene)
  | ({ source: 'production'; conversation: string } & Scene)
  | {
      source: 'audit';
      kind: AuditKind;
      sentences: Citation[];
      tool?: string;
      case: { message: string; expected: string };
    };

/** What names a fault on any machine. */
export interface Fault {
  /** What went wrong, in a sentence. */
  title: string;
  /** The sentence of the instructions that it breaks, if any. In an audit, the sentences at fault, a line each. */
  rule: string;
  /** The tool that the agent called, or `words`. In an audit, the kind of fault. */
  act: string;
}

/** One proven fault, with its evidence. */
export interface Finding extends Fault, Harm {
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
  /** `at` is a local time, read as UTC. */
  zoneless?: true;
  /** No model has yet compared it with the known issues, so its issue is provisional. */
  ungrouped?: true;
}

/** That of a finding's issue, unless it is overruled. The most pressing is first. */
export const FINDING_STATUSES = ['open', 'fixed', 'dismissed', 'overruled'] as const;
export type FindingStatus = (typeof FINDING_STATUSES)[number];

export type ShownFinding = Finding & { status: FindingStatus };

/** A finding that is dismissed or overruled is no failure. */
export function isSetAside(status: FindingStatus | null | undefined): boolean {
  return status === 'dismissed' || status === 'overruled';
}

export type NewFinding = Omit<Finding, 'id' | 'issue' | 'found_at'>;

/** The judge's reading of one production conversation. Its findings are filed apart. */
export interface Review {
  conversation: string;
  friction: Friction;
  /** The surfaces at which the agent faced a decision. */
  reached: ({ surface: string } & Place)[];
  /** For each turn of the agent's, by its first step: where the instruction that governed it stands. */
  applied?: { step: number; path: string; line: number }[];
  /** It was too long for the judge, and was read in this many overlapping parts. */
  parts?: number;
  /** The `basis` that each surface had, of those that it reached or that one of its findings refers to. */
  bases: Record<string, string>;
}

export interface Tally {
  /** Judged conversations. */
  seen: number;
  /** Those of them with a finding that is not dismissed. */
  failed: number;
}

/** A conversation at a surface. `finding` is the status of its most pressing one there. */
export interface Visit {
  id: string;
  step: number;
  failed: boolean;
  finding: FindingStatus | null;
}

export interface SurfaceTally extends Tally {
  /** Those of the failed whose issues are all fixed. */
  fixed: number;
  /** Those whose findings are all dismissed or overruled. */
  dismissed: number;
  /** When the last of those issues was fixed, and how many that began later have no finding here. */
  fixed_at: string | null;
  clean_since: number;
  conversations: Visit[];
}

/** What judged production conversations say about an agent. */
export interface ProductionEvidence {
  judged: number;
  /** By surface id. A conversation counts once, whether it arrived there or one of its findings refers to it. */
  surfaces: Record<string, SurfaceTally>;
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
function actOf(step: Step | undefined): string {
  return step?.type === 'call' ? step.tool : 'words';
}

const LONGEST_REQUEST = 600;

/** A judge's fault as the fields of a finding, with the `scene` for its proof. */
export function faultIn(
  { steps }: Transcript,
  { fault, rule, step, quote, start, harm, more_rules, gap }: SideFinding,
): Fault & Omit<Harm, 'consequence'> & { scene: Scene } {
  const request = steps.slice(0, step).findLast((own) => own.type === 'user' && !own.subagent);
  const asked = request?.type === 'user' ? clip(request.text, LONGEST_REQUEST) : undefined;
  return { title: fault, rule, act: actOf(steps[step]), harm, more_rules, gap, scene: { step, quote, start, asked } };
}

export function faultKey({ rule, act }: Fault): string {
  return hashOf([rule.split('\n').map(gist).join(' '), act]);
}

/** Whether two faults are one beyond doubt. An audit's are settled by their sentences alone. */
export function plainlySame(a: Fault, b: Fault, audit: boolean): boolean {
  return a.act === b.act && (audit || gist(a.title) === gist(b.title)) && faultKey(a) === faultKey(b);
}
