import { Readable } from 'node:stream';
import { z } from 'zod';
import { UsageError } from '../core/errors.ts';
import { OWNERS } from '../core/finding.ts';
import { choice, strict, text } from '../core/schema.ts';
import { allIssues, dismissIssue, markFixed, readInbox, reopenIssue } from '../issues/inbox.ts';
import { ISSUE_STATUSES, type Issue } from '../issues/issues.ts';
import type { Records } from '../issues/records.ts';
import { importInto } from '../production/import.ts';
import type { ConversationView, IssuePage } from '../report/views/shapes.ts';
import { countConversations, getConversation, listConversations } from '../store/conversations.ts';
import { findingsOf } from '../store/findings.ts';
import { readConversations } from '../transcripts/read.ts';
import { findAgent, recordsOf } from './agents.ts';
import { type Endpoint, endpoint, notFound, PAGING, paged, pageOf } from './endpoint.ts';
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
      const { issues, totals } = await readInbox(await recordsOf(site, param('agent')), param('agent'), query);
      const heads = issues.map(({ findings: _, suppressed, ...head }) => ({ ...head, repeats: suppressed.length }));
      return { ...pageOf(heads, query), totals };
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
  endpoint({
    id: 'postConversations',
    method: 'post',
    path: '/agents/:agent/conversations',
    summary: 'Import production conversations. An unknown agent is created',
    query: { redact_personal: z.stringbool('must be true or false.').meta({ type: 'boolean' }).default(false) },
    body: 'recorded',
    response: responses.imported,
    async answer({ project, db }, { param, query, bytes }) {
      const agent = param('agent');
      const results = readConversations(Readable.from([bytes]), { name: 'request' });
      const summary = await importInto(project, db, results, { agent, personal: query.redact_personal });
      if (summary.conversations + summary.duplicates + summary.extended > 0) return summary;
      const causes = summary.problems.slice(0, 3).map(({ place, cause }) => `\n${place}: ${cause}`);
      throw new UsageError(`body: holds no conversation. Send one such as {"messages": [...]}.${causes.join('')}`);
    },
  }),
  endpoint({
    id: 'listConversations',
    method: 'get',
    path: '/agents/:agent/conversations',
    summary: 'Production conversations',
    query: PAGING,
    response: responses.page(responses.conversationHead),
    async answer(site, { param, query }) {
      const { name } = await findAgent(site, param('agent'));
      const { total } = await countConversations(site.db, name);
      return paged(await listConversations(site.db, name, query), total, query);
    },
  }),
  endpoint({
    id: 'getConversation',
    method: 'get',
    path: '/agents/:agent/conversations/:conversation',
    summary: 'A production conversation, with its findings',
    response: responses.conversation,
    async answer({ db }, { param }): Promise<ConversationView> {
      const [agent, id] = [param('agent'), param('conversation')];
      const stored = (await getConversation(db, agent, id)) ?? notFound(`"${agent}" has no conversation "${id}".`);
      const findings = (await findingsOf(db, agent)).filter(
        ({ proof }) => 'conversation' in proof && proof.conversation === id,
      );
      return { ...stored, findings };
    },
  }),
];
