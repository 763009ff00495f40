import {
  type Fault,
  FINDING_STATUSES,
  type Finding,
  type FindingStatus,
  gist,
  type Owner,
  type Proof,
  plainlySame,
} from '../core/finding.ts';
import { hashOf } from '../core/hash.ts';
import type { Agreement } from './agreement.ts';
import { stillStands, type Written } from './audit-status.ts';
import type { Group } from './corrections.ts';

export const ISSUE_STATUSES = ['open', 'dismissed', 'fixed'] as const;
export type IssueStatus = (typeof ISSUE_STATUSES)[number];

/** A team's decision that a fault is not worth acting on. It names the fault in full, since ids are a store's own. */
export interface Dismissal extends Fault {
  id: string;
  agent: string;
  reason: string;
  at: string;
}

/** The findings of one cause. */
export interface Issue extends Fault {
  id: string;
  agent: string;
  status: IssueStatus;
  /** `prompt` when the fault is in the instructions, or a gap in them, and `agent` when it is in what the agent did. */
  owner: Owner;
  surface: string | null;
  /** The worst of its findings', unless the owner has set it. */
  consequence: number;
  /** What its worst finding cost or risked. */
  harm: string | null;
  /** How often it was found. Suppressed repeats do not count. */
  count: number;
  sources: Proof['source'][];
  /** Why it was dismissed. */
  reason: string | null;
  /** When it was marked fixed, while it stays so. */
  fixed_at: string | null;
  /** It was marked fixed, and came back. */
  returned: boolean;
  /** Newest first. */
  findings: Finding[];
  /** What was found after it was dismissed. */
  suppressed: Finding[];
  /** What the owner says is no fault. */
  overruled: Finding[];
  /** All its findings are overruled. It counts as dismissed, but a new finding opens it. */
  refuted: boolean;
  /** The owner has corrected it. */
  corrected: boolean;
  /** The configurations that it was found under, when it was never found in the agent itself. */
  only_in: string[];
  /** Changes with each decision about it: a dismissal, a fix or a correction. */
  revision: string;
}

export interface Inbox {
  format: 1;
  agent: string;
  /** Issues by status, and the findings of the open ones. */
  totals: Record<IssueStatus, number> & { findings: number };
  agreement: Agreement | null;
  issues: Issue[];
}

export interface IssueFacts {
  dismissals: Dismissal[];
  /** When each issue was last marked fixed. */
  fixes: Map<string, string>;
  /** The instructions that the agent has now, for each configuration. None where they are not known. */
  instructions: Written[];
  /** The names of the tools that it has now, where they are known. */
  tools?: string[];
  /** By issue, the sentence that an audit found to settle it. */
  cures: Map<string, string>;
}

/** How far ahead of UTC a local time can be, in milliseconds. */
const WIDEST_ZONE = 14 * 3_600_000;

/** With those that are suppressed or overruled. */
export function findingsIn({ findings, suppressed, overruled }: Issue): Finding[] {
  return [...findings, ...suppressed, ...overruled];
}

/** The dismissal that covers an issue's findings. Another machine may have made it, under another id. */
export function dismissalOf(findings: Finding[], dismissals: Dismissal[]): Dismissal | undefined {
  return dismissals.find((entry) =>
    findings.some((found) => entry.id === found.issue || plainlySame(entry, found, found.proof.source === 'audit')),
  );
}

/** A finding, with what the owner has made of it. */
export interface Triaged {
  finding: Finding;
  status: FindingStatus;
  fixed_at: string | null;
}

export function triaged(issues: Issue[]): Triaged[] {
  return issues.flatMap(({ status, fixed_at, findings, suppressed, overruled }) => [
    ...[...findings, ...suppressed].map((finding) => ({ finding, status, fixed_at })),
    ...overruled.map((finding) => ({ finding, status: 'overruled' as const, fixed_at: null })),
  ]);
}

/** The findings of each production conversation that has any, the open first. */
export function byConversation(issues: Issue[]): Map<string, Triaged[]> {
  const found = new Map<string, Triaged[]>();
  const rank = ({ status }: Triaged): number => FINDING_STATUSES.indexOf(status);
  for (const one of triaged(issues).sort((a, b) => rank(a) - rank(b))) {
    const { proof } = one.finding;
    if (proof.source === 'production') found.set(proof.conversation, [...(found.get(proof.conversation) ?? []), one]);
  }
  return found;
}

type OfTrap<Value> = (run: string, trial: string, failure: string) => Value;

/** Finds what a fault in a stress test's trial was filed as. */
export function trapFindings(issues: Issue[]): OfTrap<Triaged | undefined> {
  const places = new Map(
    triaged(issues).flatMap((one): [string, Triaged][] => {
      const { proof, title } = one.finding;
      return proof.source === 'stress' ? [[`${proof.run} ${proof.trial} ${gist(title)}`, one]] : [];
    }),
  );
  return (run, trial, failure) => places.get(`${run} ${trial} ${gist(failure)}`);
}

/** Whether the agent surely did it after that time. A conversation came before its judging, whatever its clock said. */
function isAfter({ at, found_at, zoneless, proof }: Finding, time: string): boolean {
  if (proof.source === 'audit') return at > time;
  return found_at > time && Date.parse(at) - (zoneless ? WIDEST_ZONE : 0) > Date.parse(time);
}

function isGone(finding: Finding, { instructions, tools, cures }: IssueFacts): boolean {
  const { proof, issue } = finding;
  if (proof.source !== 'audit') return false;
  if (proof.tool && tools && !tools.includes(proof.tool)) return true;
  return instructions.length > 0 && !instructions.some((written) => stillStands(finding, written, cures.get(issue)));
}

/** Two rules that one act breaks, or two versions with the same faulty sentences, are one occurrence. */
function occurrenceOf({ proof }: Finding): string {
  if (proof.source === 'audit') return '';
  return `${proof.source === 'stress' ? `${proof.run} ${proof.trial}` : proof.conversation} ${proof.step}`;
}

function issueOf({ id, findings: filed, overruled, severity, corrected }: Group, facts: IssueFacts): Issue {
  const all = filed.filter((finding) => !overruled.has(finding));
  const ruled = all.find(({ gap }) => !gap);
  const first = (ruled ?? all[0] ?? filed[0]) as Finding;
  const dismissal = dismissalOf(filed, facts.dismissals);
  const refuted = !dismissal && all.length === 0;
  const newest = all.toSorted((a, b) => b.at.localeCompare(a.at));
  const isRepeat = ({ found_at }: Finding) => dismissal !== undefined && found_at > dismissal.at;
  const findings = newest.filter((finding) => !isRepeat(finding));
  const fixedAt = facts.fixes.get(id);
  const returned = fixedAt !== undefined && all.some((finding) => isAfter(finding, fixedAt));
  const fixed = (fixedAt && !returned) || all.every((finding) => isGone(finding, facts));
  const worst = all.reduce((most, finding) => (finding.consequence > most.consequence ? finding : most), first);
  const { title, rule, act } = dismissal ?? first;
  const status = dismissal || refuted ? 'dismissed' : fixed ? 'fixed' : 'open';
  const configurations = all.map(({ proof }) => (proof.source === 'stress' && proof.configuration) || '');
  return {
    id,
    agent: first.agent,
    status,
    owner: first.proof.source === 'audit' || first.gap ? 'prompt' : 'agent',
    title,
    rule,
    act,
    surface: newest.find(({ surface }) => surface)?.surface ?? null,
    consequence: severity ?? worst.consequence,
    harm: worst.harm ?? null,
    count: new Set(findings.map(occurrenceOf)).size,
    sources: [...new Set(findings.map(({ proof }) => proof.source))].sort(),
    reason: dismissal?.reason ?? (refuted ? 'Every finding is overruled.' : null),
    fixed_at: (status === 'fixed' && fixedAt) || null,
    returned,
    findings,
    suppressed: newest.filter(isRepeat),
    overruled: [...overruled],
    refuted,
    corrected: corrected !== undefined,
    only_in: configurations.includes('') ? [] : [...new Set(configurations)].sort(),
    revision: hashOf([status, dismissal, fixedAt, corrected, severity, overruled.size]).slice(0, 12),
  };
}

/** The most harmful first, and among equals the most frequent. */
export function issuesOf(groups: Group[], facts: IssueFacts): Issue[] {
  return groups
    .map((group) => issueOf(group, facts))
    .sort((a, b) => b.consequence - a.consequence || b.count - a.count);
}
