import type { Finding } from '../core/finding.ts';
import { clip, plural } from '../core/words.ts';
import type { Audit } from '../issues/audit.ts';
import type { Inbox, Issue } from '../issues/issues.ts';
import type { RatedIssue } from '../issues/rates.ts';
import { agreementLine, NO_RULE, onlyIn, rulesOf } from './issue-words.ts';
import { page, paint, type Screen, safe, table, titled, wrap } from './layout.ts';
import { usageLine } from './production.ts';
import { rateTables } from './rates.ts';

const FINDINGS_SHOWN = 10;

/** The command that shows where a finding was made. */
export function whereIs({ proof, pruned }: Finding): string {
  if (proof.source === 'audit') return '';
  if (pruned) return 'its transcript was pruned';
  return proof.source === 'stress'
    ? `duress report ${proof.run} --trial ${proof.trial}`
    : `duress evidence --show ${proof.conversation.slice(0, 12)}`;
}

function evidenceOf(finding: Finding, screen: Screen): string[] {
  const { id, proof, at } = finding;
  const name = `finding ${id.slice(0, 10)}`;
  if (proof.source === 'audit') {
    return [
      ...(proof.tool ? wrap(proof.tool, screen, '  The tool:    ') : []),
      ...proof.sentences.flatMap(({ path, line, quote }) => wrap(`${path}:${line}  "${quote}"`, screen, '  ')),
      ...wrap(proof.case.message, screen, '  It bites on: '),
      ...wrap(proof.case.expected, screen, '  Expected:    '),
      paint(screen, 'dim', `  ${name}`),
    ];
  }
  return [
    paint(screen, 'dim', `  ${name}, ${at.slice(0, 10)}, step ${proof.step}: ${whereIs(finding)}`),
    ...(proof.asked ? wrap(clip(proof.asked, 400), screen, '    Customer > ') : []),
    ...wrap(clip(proof.quote, 400), screen, '    Agent    > '),
  ];
}

function listed(findings: Finding[], screen: Screen): string[] {
  const more = findings.length - FINDINGS_SHOWN;
  const lines = findings.slice(0, FINDINGS_SHOWN).flatMap((finding) => evidenceOf(finding, screen));
  return more > 0 ? [...lines, `  … and ${more} more, which --json lists.`] : lines;
}

export function terminalIssue(issue: Issue & Partial<RatedIssue>, screen: Screen): string {
  const { id, title, status, returned, owner, surface, consequence, count, reason, harm } = issue;
  const audited = issue.sources.includes('audit');
  const rules = rulesOf(issue).flatMap((rule) => wrap(`"${rule}"`, screen, '  '));
  const isGap = issue.findings.some(({ gap }) => gap);
  const facts = [
    status === 'open' && returned ? 'open again after a fix' : status,
    `owner ${owner}`,
    `consequence ${consequence} of 5`,
    audited ? issue.act : `found ${plural(count, 'time')}`,
    surface && `surface ${surface}`,
    onlyIn(issue),
  ].filter(Boolean);
  return page([
    [
      ...wrap(title, screen, `${id}  `).map((line) => paint(screen, 'bold', line)),
      safe(facts.join(', ')),
      ...(harm ? wrap(harm, screen, 'Harm: ') : []),
      ...(reason ? wrap(reason, screen, 'Dismissed because: ') : []),
    ],
    titled('The rule', rules.length === 0 && isGap ? [`  ${NO_RULE}`] : rules, screen),
    ...rateTables(issue.rates, screen),
    titled('Evidence', listed(audited ? issue.findings.slice(0, 1) : issue.findings, screen), screen),
    titled(`Overruled (${issue.overruled.length})`, listed(issue.overruled, screen), screen),
    titled(`Suppressed repeats (${issue.suppressed.length})`, listed(issue.suppressed, screen), screen),
    audited ? [] : [`Try it on the agent as it is now: duress replay ${id}`],
  ]);
}

/** A gap is named as one, and an audit's fault by its kind. */
export function headingOf({ owner, sources, act, title }: Issue): string {
  return owner === 'prompt' ? `${sources.includes('audit') ? act : 'gap'}: ${title}` : title;
}

export function terminalInbox({ agent, totals, agreement, issues }: Inbox, screen: Screen, wanted = 'open'): string {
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
    [...issue.sources, onlyIn(issue)].filter(Boolean).join(', '),
  ]);
  const [header = '', ...lines] = table(['id', 'status', 'consequence', 'found', 'from'], rows, screen);
  const listing = issues.flatMap((issue, index) => [lines[index] ?? '', ...wrap(headingOf(issue), screen, '    ')]);
  const [first] = issues;
  const next = first
    ? `See one with its evidence: duress inbox show ${first.id}`
    : closed.length + totals.open > 0
      ? 'See the others: duress inbox --status all'
      : '`duress stress`, `duress evidence` and `duress audit` fill the inbox.';
  return page([
    [paint(screen, 'bold', safe(headline))],
    issues.length > 0 ? [header, ...listing] : [],
    agreement ? wrap(agreementLine(agreement), screen) : [],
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
