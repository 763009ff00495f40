import { Readable } from 'node:stream';
import { z } from 'zod';
import { UsageError } from '../core/errors.ts';
import { choice } from '../core/schema.ts';
import { timeFrom } from '../core/since.ts';
import { allIssues } from '../issues/inbox.ts';
import { importInto } from '../production/import.ts';
import type { ConversationView } from '../report/views/shapes.ts';
import { findConversations } from '../store/conversation-list.ts';
import { getConversation } from '../store/conversations.ts';
import { findingsOf } from '../store/findings.ts';
import { readConversations } from '../transcripts/read.ts';
import { findAgent, recordsOf } from './agents.ts';
import { type Endpoint, endpoint, notFound, PAGING, paged } from './endpoint.ts';
import * as responses from './responses.ts';
import type { Site } from './site.ts';

const flag = z.stringbool('must be true or false.').meta({ type: 'boolean' });

async function conversationsOfIssue(site: Site, agent: string, id: string): Promise<Set<string>> {
  const issue = (await allIssues(await recordsOf(site, agent), agent)).find((own) => own.id === id);
  const { findings, suppressed } = issue ?? notFound(`"${agent}" has no issue "${id}".`);
  return new Set(
    [...findings, ...suppressed].flatMap(({ proof }) => ('conversation' in proof ? proof.conversation : [])),
  );
}

export const CONVERSATION_ENDPOINTS: Endpoint[] = [
  endpoint({
    id: 'postConversations',
    method: 'post',
    path: '/agents/:agent/conversations',
    summary: 'Import production conversations. An unknown agent is created',
    query: { redact_personal: flag.default(false) },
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
    summary: 'Production conversations, searched and filtered',
    query: {
      ...PAGING,
      q: z.string().max(200, 'must be at most 200 characters.').optional(),
      version: z.string().optional(),
      issue: z.string().optional(),
      judged: flag.optional(),
      since: z.string().optional(),
      until: z.string().optional(),
      sort: choice(['id', 'newest', 'oldest']).default('id'),
    },
    response: responses.page(responses.conversationHead),
    async answer(site, { param, query: { issue, since, until, ...query } }) {
      const { name } = await findAgent(site, param('agent'));
      const { items, total } = await findConversations(site.db, name, {
        ...query,
        since: since && timeFrom(since, 'since'),
        until: until && timeFrom(until, 'until'),
        among: issue ? await conversationsOfIssue(site, name, issue) : undefined,
      });
      return paged(items, total, query);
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
