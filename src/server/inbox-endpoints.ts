import { OWNERS } from '../core/finding.ts';
import { choice, strict, text } from '../core/schema.ts';
import { dismissIssue, markFixed, readInbox, reopenIssue } from '../issues/inbox.ts';
import { ISSUE_STATUSES } from '../issues/issues.ts';
import { type RatedIssue, withRates } from '../issues/rates.ts';
import type { IssuePage } from '../report/views/shapes.ts';
import { recordsOf } from './agents.ts';
import { type Endpoint, endpoint, PAGING, pageOf } from './endpoint.ts';
import * as responses from './responses.ts';
import { changeIssue, issueWith, REVISION } from './revisions.ts';

function triage(action: string, summary: string, change: typeof reopenIssue): Endpoint {
  return endpoint({
    id: `${action}Issue`,
    method: 'post',
    path: `/agents/:agent/issues/:issue/${action}`,
    summary,
    query: REVISION,
    response: responses.issue,
    answer: (site, request) => changeIssue(site, request, change),
  });
}

export const INBOX_ENDPOINTS: Endpoint[] = [
  endpoint({
    id: 'listIssues',
    method: 'get',
    path: '/agents/:agent/issues',
    summary: 'Issues, the most pressing first',
    query: { ...PAGING, status: choice([...ISSUE_STATUSES, 'all']).default('open'), owner: choice(OWNERS).optional() },
    response: responses.issues,
    async answer(site, { param, query }): Promise<IssuePage> {
      const { issues, totals, agreement } = await readInbox(
        await recordsOf(site, param('agent')),
        param('agent'),
        query,
      );
      const heads = issues.map(({ findings: _, overruled: __, suppressed, ...head }) => ({
        ...head,
        repeats: suppressed.length,
      }));
      return { ...pageOf(heads, query), totals, agreement };
    },
  }),
  endpoint({
    id: 'getIssue',
    method: 'get',
    path: '/agents/:agent/issues/:issue',
    summary: 'An issue, with its findings and its suppressed repeats',
    response: responses.issue,
    async answer(site, { param }): Promise<RatedIssue> {
      const records = await recordsOf(site, param('agent'));
      const issue = await issueWith(records, param('agent'), 'issue', param('issue'));
      return (await withRates(site.db, issue.agent, [issue]))[0] as RatedIssue;
    },
  }),
  endpoint({
    id: 'dismissIssue',
    method: 'post',
    path: '/agents/:agent/issues/:issue/dismiss',
    summary: 'Dismiss an issue',
    query: REVISION,
    body: strict({ reason: text }),
    response: responses.issue,
    answer: (site, request) => changeIssue(site, request, (...issue) => dismissIssue(...issue, request.body.reason)),
  }),
  triage('reopen', 'Take back a dismissal or a fix', reopenIssue),
  triage('fix', 'Mark an issue fixed', markFixed),
];
