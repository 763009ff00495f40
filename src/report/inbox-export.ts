import type { Finding } from '../core/finding.ts';
import { plural } from '../core/words.ts';
import type { Issue } from '../issues/issues.ts';
import { cellOf } from './delimited.ts';
import { headingOf, whereIs } from './inbox.ts';
import { NO_RULE, rulesOf } from './issue-words.ts';
import { fenced, inline } from './markdown-text.ts';

const FINDINGS_SHOWN = 3;

/** What was asked, and what was done or written. */
function sceneOf({ proof }: Finding): { asked: string; quote: string } {
  if (proof.source !== 'audit') return { asked: proof.asked ?? '', quote: proof.quote };
  const lines = proof.sentences.map(({ path, line, quote }) => `${path}:${line} ${quote}`);
  return { asked: proof.case.message, quote: proof.tool ?? lines.join('\n') };
}

function markdownOf(issue: Issue): string {
  const { id, status, owner, consequence, count, harm, findings } = issue;
  const rules = rulesOf(issue);
  const facts = [
    `${id}: ${status}, owner ${owner}, consequence ${consequence} of 5, found ${plural(count, 'time')}`,
    ...(harm ? [`Harm: ${harm}`] : []),
    ...(rules.length === 0 && findings.some(({ gap }) => gap) ? [NO_RULE] : rules).map((rule) => `Rule: ${rule}`),
  ];
  const scenes = findings.slice(0, FINDINGS_SHOWN).map((finding) => {
    const { asked, quote } = sceneOf(finding);
    const by = finding.proof.source === 'audit' ? 'At fault' : 'Agent';
    return fenced([asked && `Customer: ${asked}`, `${by}: ${quote}`, whereIs(finding)].filter(Boolean).join('\n'));
  });
  return [`## ${inline(headingOf(issue))}`, facts.map((fact) => `- ${inline(fact)}`).join('\n'), ...scenes].join(
    '\n\n',
  );
}

const COLUMNS = 'id title status owner consequence count harm rule act customer quote last_seen evidence'.split(' ');

function rowOf(issue: Issue): (string | number)[] {
  const { id, title, status, owner, consequence, count, harm, act, findings } = issue;
  const [newest] = findings;
  const { asked = '', quote = '' } = newest ? sceneOf(newest) : {};
  const evidence = [asked, quote, newest?.at ?? '', newest ? whereIs(newest) : ''];
  return [id, title, status, owner, consequence, count, harm ?? '', rulesOf(issue).join('\n'), act, ...evidence];
}

/** Issues for a tracker. */
export const INBOX_FORMATS = {
  markdown: (issues: Issue[]): string => `${issues.map(markdownOf).join('\n\n') || 'No issues.'}\n`,
  csv: (issues: Issue[]): string =>
    [COLUMNS, ...issues.map(rowOf)].map((row) => `${row.map((cell) => cellOf(cell, ',')).join(',')}\n`).join(''),
};
