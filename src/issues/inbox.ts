import { UsageError } from '../core/errors.ts';
import type { Owner, ShownFinding } from '../core/finding.ts';
import { instructionsOf } from '../core/subject.ts';
import { now } from '../store/clock.ts';
import type { StoredConversation } from '../store/conversations.ts';
import { getDocuments, putDocument } from '../store/documents.ts';
import { findingsOf } from '../store/findings.ts';
import { stressConfigurations } from '../store/runs.ts';
import { latestSubject } from '../store/versions.ts';
import { agreementOf } from './agreement.ts';
import { type Cure, writtenIn } from './audit-status.ts';
import { correctionsOf, editCorrections, type Group, groupsOf, isMeant } from './corrections.ts';
import { dismissalsOf, editDismissals } from './dismissals.ts';
import {
  byConversation,
  type Dismissal,
  dismissalOf,
  type Inbox,
  type Issue,
  type IssueFacts,
  type IssueStatus,
  issuesOf,
} from './issues.ts';
import { type RatedIssue, withRates } from './rates.ts';
import type { Records } from './records.ts';

export interface InboxFilter {
  /** The default is `open`. */
  status?: IssueStatus | 'all';
  owner?: Owner;
}

/** `at` is null once it has been reopened. */
interface Fix {
  issue: string;
  at: string | null;
}

async function read({ db, dir, instructions, tools = [] }: Records, agent: string): Promise<[Group[], IssueFacts]> {
  const fixes = await getDocuments<Fix>(db, { agent, kind: 'fix' });
  const cures = await getDocuments<Cure>(db, { agent, kind: 'cure' });
  const subject = await latestSubject(db, agent);
  const texts = instructions?.length ? instructions : subject ? [instructionsOf(subject)] : [];
  const facts = {
    dismissals: dismissalsOf(dir, agent),
    fixes: new Map(fixes.flatMap(({ issue, at }) => (at ? [[issue, at]] : []))),
    cures: new Map(cures.flatMap(({ issue, sentence }) => (sentence ? [[issue, sentence]] : []))),
    instructions: texts.filter(Boolean).map(writtenIn),
    tools: subject?.tools.length ? [...tools, ...subject.tools.map(({ name }) => name)] : undefined,
  };
  const [findings, configurations] = [await findingsOf(db, agent), await stressConfigurations(db, agent)];
  for (const { proof } of findings) {
    if (proof.source === 'stress') proof.configuration = configurations.get(proof.run);
  }
  return [groupsOf(findings, correctionsOf(dir, agent)), facts];
}

/** Every issue of an agent's, whatever its status, as the owner has corrected them. The most pressing is first. */
export async function allIssues(records: Records, agent: string): Promise<Issue[]> {
  return issuesOf(...(await read(records, agent)));
}

export async function readInbox(
  records: Records,
  agent: string,
  filter: InboxFilter = {},
): Promise<Omit<Inbox, 'issues'> & { issues: RatedIssue[] }> {
  const { status = 'open', owner } = filter;
  const [groups, facts] = await read(records, agent);
  const issues = issuesOf(groups, facts).filter((issue) => !owner || issue.owner === owner);
  const having = (wanted: IssueStatus): Issue[] => issues.filter((issue) => issue.status === wanted);
  const totals = {
    open: having('open').length,
    dismissed: having('dismissed').length,
    fixed: having('fixed').length,
    findings: having('open').reduce((sum, { count }) => sum + count, 0),
  };
  const agreement = agreementOf(groups, facts.fixes);
  return {
    format: 1,
    agent,
    totals,
    agreement,
    issues: await withRates(records.db, agent, status === 'all' ? issues : having(status)),
  };
}

/** The issue with this id, or with an id that starts so. */
export async function findIssue(records: Records, agent: string, id: string): Promise<RatedIssue> {
  const start = id.trim().toLowerCase();
  const [found, twin] = (await allIssues(records, agent)).filter((issue) => start && issue.id.startsWith(start));
  if (found && !twin) return (await withRates(records.db, agent, [found]))[0] as RatedIssue;
  throw new UsageError(
    `${found ? 'More than one' : 'No'} issue of "${agent}" matches "${id}". \`duress inbox --status all\` lists the ids.`,
  );
}

export interface ShownConversation extends StoredConversation {
  /** The open first. */
  findings: ShownFinding[];
}

export async function withFindings(
  records: Records,
  agent: string,
  stored: StoredConversation,
): Promise<ShownConversation> {
  const found = byConversation(await allIssues(records, agent)).get(stored.id) ?? [];
  return { ...stored, findings: found.map(({ finding, status }) => ({ ...finding, status })) };
}

function covers({ agent, findings, suppressed, overruled }: Issue): (entry: Dismissal) => boolean {
  return (entry) =>
    entry.agent === agent && dismissalOf([...findings, ...suppressed, ...overruled], [entry]) !== undefined;
}

/** Dismissing it again changes only the reason. */
export async function dismissIssue(records: Records, agent: string, id: string, reason: string): Promise<Issue> {
  if (!reason.trim()) throw new UsageError('A dismissal needs a reason. Say why this issue is not worth acting on.');
  const issue = await findIssue(records, agent, id);
  const { title, rule, act } = issue;
  const at = dismissalsOf(records.dir, agent).find(covers(issue))?.at ?? now();
  await editDismissals(records.dir, covers(issue), [
    { id: issue.id, agent, title, rule, act, reason: reason.trim(), at },
  ]);
  return findIssue(records, agent, issue.id);
}

async function settle(records: Records, issue: Issue, at: string | null): Promise<Issue> {
  const { agent, id } = issue;
  if (issue.status === 'dismissed') await editDismissals(records.dir, covers(issue));
  await putDocument(records.db, { agent, kind: 'fix', key: id }, { issue: id, at } satisfies Fix);
  return findIssue(records, agent, id);
}

/** Takes back a dismissal, a fix, or the overruling of all its findings. The repeats that were suppressed count again. */
export async function reopenIssue(records: Records, agent: string, id: string): Promise<Issue> {
  const closed = await findIssue(records, agent, id);
  const overruled = closed.findings.length + closed.suppressed.length === 0 ? closed.overruled : [];
  await editCorrections(
    records.dir,
    (entry) =>
      entry.agent === agent && entry.correction === 'overrule' && overruled.some((one) => isMeant(entry.finding, one)),
  );
  const issue = await settle(records, closed, null);
  if (issue.status === 'open') return issue;
  throw new UsageError(`Issue ${issue.id} stays fixed: the fault is no longer in the instructions.`);
}

/** It opens again if the agent does it again after now. */
export async function markFixed(records: Records, agent: string, id: string): Promise<Issue> {
  return settle(records, await findIssue(records, agent, id), now());
}
