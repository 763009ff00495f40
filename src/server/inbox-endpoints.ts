import { OWNERS } from '../core/finding.ts';
import { choice, strict, text } from '../core/schema.ts';
import { allIssues, dismissIssue, markFixed, readInbox, reopenIssue } from '../issues/inbox.ts';
import { ISSUE_STATUSES, type Issue } from '../issues/issues.ts';
import type { Records } from '../issues/records.ts';
import type { IssuePage } from '../report/views/shapes.ts';
import { recordsOf } from './agents.ts';
import { type Endpoint, endpoint, notFound, PAGING, pageOf } from './endpoint.ts';
import * as responses from './responses.ts';
import type { Site } from './site.ts';

async function issueAt(site: Site, param: (name: string) => string): Promise<{ records: Records; issue: Issue }> {
  const [agent, id] = [param('agent'), param('issue')];
  const records = await recordsOf(site, agent);
  const issue = (await allIssues(records, agent)).find((own) => own.id === id);
  return { records, issue: issue ?? notFound(`"${agent}" has no issue "${id}".`) };
}

function triage(action: string, summary: string, change: typeof reopenIssue): Endpoint {
  return {
    id: `${action}Issue`,
    method: 'post',
    path: `/agents/:agent/issues/:issue/${action}`,
    summary,
    response: responses.issue,
    async answer(site, { param }) {
      const { records, issue } = await issueAt(site, param);
      return change(records, issue.agent, issue.id);
    },
  };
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
    answer: async (site, { param }) => (await issueAt(site, param)).issue,
  }),
  endpoint({
    id: 'dismissIssue',
    method: 'post',
    path: '/agents/:agent/issues/:issue/dismiss',
    summary: 'Dismiss an issue',
    body: strict({ reason: text }),
    response: responses.issue,
    async answer(site, { param, body }) {
      const { records, issue } = await issueAt(site, param);
      return dismissIssue(records, issue.agent, issue.id, body.reason);
    },
  }),
  triage('reopen', 'Take back a dismissal or a fix', reopenIssue),
  triage('fix', 'Mark an issue fixed', markFixed),
];
