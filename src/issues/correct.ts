import { UsageError } from '../core/errors.ts';
import type { Fault, Finding } from '../core/finding.ts';
import { clip } from '../core/words.ts';
import { now } from '../store/clock.ts';
import { type Correction, editCorrections, FROM_1_TO_5, severity, splitId } from './corrections.ts';
import { allIssues, findIssue } from './inbox.ts';
import { findingsIn, type Issue } from './issues.ts';
import type { Records } from './records.ts';

const LONGEST_QUOTE = 200;

const nameOf = ({ id, title, rule, act }: Fault & { id: string }) => ({ id, title, rule, act });

function stamp(agent: string, reason = ''): Pick<Correction, 'agent' | 'reason' | 'at'> {
  return { agent, reason: reason.trim() || undefined, at: now() };
}

/** The file is committed, so it has none of the customer's words. */
function cited({ proof, ...finding }: Finding) {
  const conversation = proof.source === 'production' ? proof.conversation : undefined;
  return { ...nameOf(finding), conversation, quote: 'quote' in proof ? clip(proof.quote, LONGEST_QUOTE) : undefined };
}

/** The finding with this id, or with an id that starts so. */
async function findFinding(records: Records, agent: string, id: string): Promise<{ finding: Finding; issue: Issue }> {
  const start = id.trim().toLowerCase();
  const [found, twin] = (await allIssues(records, agent)).flatMap((issue) =>
    findingsIn(issue)
      .filter((finding) => start && finding.id.startsWith(start))
      .map((finding) => ({ finding, issue })),
  );
  if (found && !twin) return found;
  throw new UsageError(
    `${found ? 'More than one' : 'No'} finding of "${agent}" matches "${id}". \`duress inbox show ISSUE\` lists an issue's findings.`,
  );
}

/** The judge was wrong: the finding counts nowhere. Doing it again changes only the reason. */
export async function overruleFinding(records: Records, agent: string, id: string, reason?: string): Promise<Issue> {
  const { finding, issue } = await findFinding(records, agent, id);
  await editCorrections(
    records.dir,
    (entry) => entry.agent === agent && entry.correction === 'overrule' && entry.finding.id === finding.id,
    [{ correction: 'overrule', finding: cited(finding), ...stamp(agent, reason) }],
  );
  return findIssue(records, agent, issue.id);
}

/** Gives a finding an issue of its own. */
export async function splitFinding(records: Records, agent: string, id: string, reason?: string): Promise<Issue> {
  const { finding, issue } = await findFinding(records, agent, id);
  const others = [...issue.findings, ...issue.suppressed].filter((other) => other !== finding);
  if (others.length === 0 || issue.overruled.includes(finding) || finding.proof.source === 'audit') {
    const cause = issue.overruled.includes(finding) ? 'is overruled' : `is all that ${issue.id} stands for`;
    throw new UsageError(`Finding ${id} ${cause}, so there is nothing to split.`);
  }
  const from = (others.find(({ title }) => title === issue.title) ?? (others[0] as Finding)).title;
  await editCorrections(records.dir, () => false, [
    { correction: 'split', finding: cited(finding), from, ...stamp(agent, reason) },
  ]);
  return findIssue(records, agent, splitId(finding.id));
}

/** The second joins the first, which keeps its id and title. */
export async function mergeIssues(
  records: Records,
  agent: string,
  [first, second]: [string, string],
  reason?: string,
): Promise<Issue> {
  const [into, issue] = [await findIssue(records, agent, first), await findIssue(records, agent, second)];
  if (into.id === issue.id) throw new UsageError(`Both name ${into.id}. Give two issues to merge.`);
  const closed = [into, issue].find(({ status }) => status !== 'open');
  // Or the open one would be closed unseen.
  if (closed)
    throw new UsageError(`${closed.id} is ${closed.status}. Reopen it first: \`duress inbox reopen ${closed.id}\``);
  if (into.sources.includes('audit') !== issue.sources.includes('audit')) {
    throw new UsageError(
      "An audit's issue closes when the instructions change, so it merges only with another audit's.",
    );
  }
  await editCorrections(records.dir, () => false, [
    { correction: 'merge', issue: nameOf(issue), into: nameOf(into), ...stamp(agent, reason) },
  ]);
  return findIssue(records, agent, into.id);
}

/** Sets an issue's consequence, whatever the judge finds later. */
export async function setSeverity(
  records: Records,
  agent: string,
  id: string,
  wanted: number,
  reason?: string,
): Promise<Issue> {
  if (!severity.safeParse(wanted).success) throw new UsageError(`The severity ${FROM_1_TO_5}`);
  const issue = await findIssue(records, agent, id);
  await editCorrections(
    records.dir,
    (entry) => entry.agent === agent && entry.correction === 'severity' && entry.issue.id === issue.id,
    [{ correction: 'severity', issue: nameOf(issue), severity: wanted, ...stamp(agent, reason) }],
  );
  return findIssue(records, agent, issue.id);
}
