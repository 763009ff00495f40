import { type Fault, type Finding, faultKey, gist, type Owner, type Proof } from '../core/finding.ts';

export const ISSUE_STATUSES = ['open', 'dismissed', 'fixed'] as const;
export type IssueStatus = (typeof ISSUE_STATUSES)[number];

/** A team's decision that a fault is not worth acting on. It names the fault in full, since ids are a store's own. */
export interface Dismissal extends Fault {
  id: string;
  agent: string;
  reason: string;
  at: string;
}

/** The findings of one fault. */
export interface Issue extends Fault {
  id: string;
  agent: string;
  status: IssueStatus;
  /** `prompt` when the fault is in the instructions themselves, and `agent` when it is in what the agent did. */
  owner: Owner;
  surface: string | null;
  consequence: number;
  /** How often it was found. Suppressed repeats do not count. */
  count: number;
  sources: Proof['source'][];
  /** Why it was dismissed. */
  reason: string | null;
  /** It was marked fixed, and came back. */
  returned: boolean;
  /** Newest first. */
  findings: Finding[];
  /** What was found after it was dismissed. */
  suppressed: Finding[];
}

export interface Inbox {
  format: 1;
  agent: string;
  /** Issues by status, and the findings of the open ones. */
  totals: Record<IssueStatus, number> & { findings: number };
  issues: Issue[];
}

export interface IssueFacts {
  dismissals: Dismissal[];
  /** When each issue was last marked fixed. */
  fixes: Map<string, string>;
  /** The instructions that the agent has now, a text for each configuration. None where they are not known. */
  instructions: string[];
}

/** Whether two faults are one beyond doubt. An audit's are settled by their sentences alone. */
export function plainlySame(a: Fault, b: Fault, audit: boolean): boolean {
  return faultKey(a) === faultKey(b) && (audit || gist(a.title) === gist(b.title));
}

/** Whether the instructions still hold every one of the sentences, as many times as it is listed. */
function stillWritten(proof: Proof, instructions: string): boolean {
  if (proof.source !== 'audit') return true;
  const quotes = proof.sentences.map(({ quote }) => gist(quote));
  return quotes.every((quote) => instructions.split(quote).length > quotes.filter((other) => other === quote).length);
}

/** The dismissal that covers an issue's findings. Another machine may have made it, under another id. */
export function dismissalOf(findings: Finding[], dismissals: Dismissal[]): Dismissal | undefined {
  return dismissals.find((entry) =>
    findings.some((found) => entry.id === found.issue || plainlySame(entry, found, found.proof.source === 'audit')),
  );
}

/** Tells whether the failure of a stress test's trap is a fault that has been dismissed. */
export function dismissedTraps(issues: Issue[]): (run: string, trial: string, failure: string) => boolean {
  const places = issues
    .flatMap(({ status, findings, suppressed }) => (status === 'dismissed' ? [...findings, ...suppressed] : []))
    .flatMap(({ proof, title }) => (proof.source === 'stress' ? `${proof.run} ${proof.trial} ${gist(title)}` : []));
  const dismissed = new Set(places);
  return (run, trial, failure) => dismissed.has(`${run} ${trial} ${gist(failure)}`);
}

function issueOf(all: Finding[], { dismissals, fixes, instructions }: IssueFacts): Issue {
  const [first] = all as [Finding];
  const audit = first.proof.source === 'audit';
  const dismissal = dismissalOf(all, dismissals);
  const newest = all.toSorted((a, b) => b.at.localeCompare(a.at));
  const isRepeat = ({ found_at }: Finding) => dismissal !== undefined && found_at > dismissal.at;
  const findings = newest.filter((finding) => !isRepeat(finding));
  const fixedAt = fixes.get(first.issue);
  const returned = fixedAt !== undefined && all.some(({ at }) => at > fixedAt);
  const edited = instructions.length > 0 && !instructions.some((text) => stillWritten(first.proof, text));
  const { title, rule, act } = dismissal ?? first;
  return {
    id: first.issue,
    agent: first.agent,
    status: dismissal ? 'dismissed' : edited || (fixedAt && !returned) ? 'fixed' : 'open',
    owner: audit ? 'prompt' : 'agent',
    title,
    rule,
    act,
    surface: newest.find(({ surface }) => surface)?.surface ?? null,
    consequence: all.reduce((worst, { consequence }) => Math.max(worst, consequence), 1),
    // Auditing another version finds the same sentences again, which is no second occurrence.
    count: audit ? Math.min(1, findings.length) : findings.length,
    sources: [...new Set(findings.map(({ proof }) => proof.source))].sort(),
    reason: dismissal?.reason ?? null,
    returned,
    findings,
    suppressed: newest.filter(isRepeat),
  };
}

/** A step up in consequence weighs as much as four times the frequency. */
function rank({ consequence, count }: Issue): number {
  return 4 ** consequence * count;
}

/** The issues of an agent's findings, which come in the order that they were filed. The most pressing is first. */
export function issuesOf(findings: Finding[], facts: IssueFacts): Issue[] {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    if (!groups.get(finding.issue)?.push(finding)) groups.set(finding.issue, [finding]);
  }
  const known = { ...facts, instructions: facts.instructions.map(gist).filter(Boolean) };
  return [...groups.values()].map((group) => issueOf(group, known)).sort((a, b) => rank(b) - rank(a));
}
