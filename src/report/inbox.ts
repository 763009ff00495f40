import type { Finding } from '../core/finding.ts';
import { clip, plural } from '../core/words.ts';
import type { Audit } from '../issues/audit.ts';
import type { Inbox, Issue } from '../issues/issues.ts';
import { page, paint, type Screen, safe, table, titled, wrap } from './layout.ts';
import { usageLine } from './production.ts';

const FINDINGS_SHOWN = 10;

function evidenceOf({ proof, at, pruned }: Finding, screen: Screen): string[] {
  if (proof.source === 'audit') {
    return [
      ...proof.sentences.flatMap(({ path, line, quote }) => wrap(`${path}:${line}  "${quote}"`, screen, '  ')),
      ...wrap(proof.case.message, screen, '  It bites on: '),
      ...wrap(proof.case.expected, screen, '  Expected:    '),
    ];
  }
  const where =
    proof.source === 'stress'
      ? `duress report ${proof.run} --trial ${proof.trial}`
      : `duress evidence --show ${proof.conversation.slice(0, 12)}`;
  return [
    ...wrap(clip(proof.quote, 400), screen, '  > '),
    paint(screen, 'dim', `    ${at.slice(0, 10)}, step ${proof.step}: ${pruned ? 'its transcript was pruned' : where}`),
  ];
}

function listed(findings: Finding[], screen: Screen): string[] {
  const more = findings.length - FINDINGS_SHOWN;
  const lines = findings.slice(0, FINDINGS_SHOWN).flatMap((finding) => evidenceOf(finding, screen));
  return more > 0 ? [...lines, `  … and ${more} more, which --json lists.`] : lines;
}

export function terminalIssue(issue: Issue, screen: Screen): string {
  const { id, title, status, returned, owner, surface, consequence, count, reason, rule } = issue;
  const facts = [
    status === 'open' && returned ? 'open again after a fix' : status,
    `owner ${owner}`,
    `consequence ${consequence} of 5`,
    owner === 'prompt' ? issue.act : `found ${plural(count, 'time')}`,
    ...(surface ? [`surface ${surface}`] : []),
  ];
  return page([
    [
      ...wrap(title, screen, `${id}  `).map((line) => paint(screen, 'bold', line)),
      safe(facts.join(', ')),
      ...(reason ? wrap(reason, screen, 'Dismissed because: ') : []),
    ],
    owner === 'agent' ? titled('The rule', wrap(`"${rule}"`, screen, '  '), screen) : [],
    titled('Evidence', listed(owner === 'prompt' ? issue.findings.slice(0, 1) : issue.findings, screen), screen),
    titled(`Suppressed repeats (${issue.suppressed.length})`, listed(issue.suppressed, screen), screen),
  ]);
}

export function terminalInbox({ agent, totals, issues }: Inbox, screen: Screen, wanted = 'open'): string {
  const closed = (['dismissed', 'fixed'] as const).filter((status) => totals[status] > 0);
  const open =
    totals.open > 0 ? `${plural(totals.open, 'open issue')} (${plural(totals.findings, 'finding')})` : 'No open issues';
  const headline =
    issues.length === 0 && (wanted === 'dismissed' || wanted === 'fixed')
      ? `No ${wanted} issues for ${agent}.`
      : `${open} for ${agent}.${closed.map((status) => ` ${totals[status]} ${status}.`).join('')}`;
  const rows = issues.map((issue) => [
    issue.id,
    issue.status === 'open' && issue.returned ? 'returned' : issue.status,
    String(issue.consequence),
    String(issue.count),
    issue.sources.join(', '),
    clip(issue.owner === 'prompt' ? `${issue.act}: ${issue.title}` : issue.title, Math.max(30, screen.width - 54)),
  ]);
  const [first] = issues;
  const next = first
    ? `See one with its evidence: duress inbox show ${first.id}`
    : closed.length + totals.open > 0
      ? 'See the others: duress inbox --status all'
      : '`duress stress`, `duress evidence` and `duress audit` fill the inbox.';
  return page([
    [paint(screen, 'bold', safe(headline))],
    table(['id', 'status', 'consequence', 'found', 'from', 'fault'], rows, screen),
    [next],
  ]);
}

export function terminalAudit({ agent, version, suspected, issues, usage }: Audit, screen: Screen): string {
  const found = issues.length > 0 ? plural(issues.length, 'open fault') : 'No open faults';
  const [first] = issues;
  return page([
    [paint(screen, 'bold', safe(`${found} in the instructions of ${agent}, version ${version}.`))],
    ...issues.map(({ id, act, title, findings: [newest] }) => [
      ...wrap(`${act}: ${title}`, screen, `${id}  `).map((line) => paint(screen, 'bold', line)),
      ...(newest ? evidenceOf(newest, screen) : []),
    ]),
    [
      `${plural(suspected, 'suspected fault')} had a second look. ${usageLine(usage)}`,
      ...(first ? [`Save a case as a scenario: duress inbox save ${first.id}`] : []),
    ],
  ]);
}
