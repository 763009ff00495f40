import { Readable } from 'node:stream';
import { z } from 'zod';
import { UsageError } from '../core/errors.ts';
import { FINDING_STATUSES, type FindingStatus } from '../core/finding.ts';
import { choice } from '../core/schema.ts';
import { timeFrom } from '../core/since.ts';
import { allIssues, type ShownConversation, withFindings } from '../issues/inbox.ts';
import { byConversation, type Triaged } from '../issues/issues.ts';
import { importInto } from '../production/import.ts';
import type { ConversationPage } from '../report/views/shapes.ts';
import { findConversations, versionsHeld } from '../store/conversation-list.ts';
import { getConversation } from '../store/conversations.ts';
import { readConversations } from '../transcripts/read.ts';
import { coverageNow, recordsOf } from './agents.ts';
import { type Endpoint, endpoint, notFound, PAGING, paged } from './endpoint.ts';
import * as responses from './responses.ts';
import type { Site } from './site.ts';

const flag = z.stringbool('must be true or false.').meta({ type: 'boolean' });

interface Narrowing {
  issue?: string;
  finding?: FindingStatus | 'any';
  surface?: string;
  configuration?: string;
}

/** The ids of those that have such a finding, and that came to the surface. Undefined when any will do. */
async function idsAmong(
  site: Site,
  agent: string,
  found: Map<string, Triaged[]>,
  { issue, finding, surface, configuration }: Narrowing,
): Promise<Set<string> | undefined> {
  const fits = (one: Triaged): boolean =>
    (!issue || one.finding.issue === issue) &&
    (finding ? [one.status, 'any'].includes(finding) : one.status !== 'overruled');
  const faulty = issue || finding ? new Set([...found].flatMap(([id, own]) => (own.some(fits) ? id : []))) : undefined;
  if (!surface) return faulty;
  const row = (await coverageNow(site, agent, configuration))?.surfaces.find(({ id }) => id === surface);
  const visits = (row ?? notFound(`"${agent}" has no surface "${surface}".`)).production?.conversations ?? [];
  return new Set(visits.flatMap(({ id }) => (faulty?.has(id) === false ? [] : id)));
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
      finding: choice([...FINDING_STATUSES, 'any']).optional(),
      surface: z.string().optional(),
      configuration: z.string().describe('The one whose map has that surface.').optional(),
      judged: flag.optional(),
      since: z.string().optional(),
      until: z.string().optional(),
      sort: choice(['id', 'newest', 'oldest']).default('id'),
    },
    response: responses.conversations,
    async answer(site, { param, query: { since, until, ...query } }): Promise<ConversationPage> {
      const agent = param('agent');
      const issues = await allIssues(await recordsOf(site, agent), agent);
      if (query.issue && !issues.some(({ id }) => id === query.issue))
        notFound(`"${agent}" has no issue "${query.issue}".`);
      const found = byConversation(issues);
      const { items, total } = await findConversations(site.db, agent, {
        ...query,
        since: since && timeFrom(since, 'since'),
        until: until && timeFrom(until, 'until'),
        among: await idsAmong(site, agent, found, query),
      });
      const heads = items.map((head) => ({
        ...head,
        findings: (found.get(head.id) ?? []).map(({ finding: { issue, title }, status }) => ({ issue, title, status })),
      }));
      return { ...paged(heads, total, query), versions: await versionsHeld(site.db, agent) };
    },
  }),
  endpoint({
    id: 'getConversation',
    method: 'get',
    path: '/agents/:agent/conversations/:conversation',
    summary: 'A production conversation, with its findings',
    response: responses.conversation,
    async answer(site, { param }): Promise<ShownConversation> {
      const [agent, id] = [param('agent'), param('conversation')];
      const stored = (await getConversation(site.db, agent, id)) ?? notFound(`"${agent}" has no conversation "${id}".`);
      return withFindings(await recordsOf(site, agent), agent, stored);
    },
  }),
];
