import { strict, text } from '../core/schema.ts';
import { mergeIssues, overruleFinding, setSeverity, splitFinding } from '../issues/correct.ts';
import { severity } from '../issues/corrections.ts';
import { allIssues } from '../issues/inbox.ts';
import { findingsIn } from '../issues/issues.ts';
import type { Records } from '../issues/records.ts';
import { recordsOf } from './agents.ts';
import { type Endpoint, endpoint, notFound } from './endpoint.ts';
import * as responses from './responses.ts';
import type { Site } from './site.ts';

const reason = text.optional();

/** The agent's records, once each id has been found in full. */
async function recordsWith(site: Site, agent: string, kind: 'issue' | 'finding', ...ids: string[]): Promise<Records> {
  const records = await recordsOf(site, agent);
  const issues = await allIssues(records, agent);
  const all = kind === 'issue' ? issues : issues.flatMap(findingsIn);
  const missing = ids.find((id) => !all.some((one) => one.id === id));
  return missing === undefined ? records : notFound(`"${agent}" has no ${kind} "${missing}".`);
}

function ofFinding(action: string, summary: string, change: typeof splitFinding): Endpoint {
  return endpoint({
    id: `${action}Finding`,
    method: 'post',
    path: `/agents/:agent/findings/:finding/${action}`,
    summary,
    body: strict({ reason }),
    response: responses.issue,
    async answer(site, { param, body }) {
      const [agent, id] = [param('agent'), param('finding')];
      return change(await recordsWith(site, agent, 'finding', id), agent, id, body.reason);
    },
  });
}

export const CORRECTION_ENDPOINTS: Endpoint[] = [
  ofFinding('overrule', 'Say that a finding is no fault', overruleFinding),
  ofFinding('split', 'Give a finding an issue of its own', splitFinding),
  endpoint({
    id: 'mergeIssue',
    method: 'post',
    path: '/agents/:agent/issues/:issue/merge',
    summary: 'Take another issue into this one',
    body: strict({ issue: text, reason }),
    response: responses.issue,
    async answer(site, { param, body }) {
      const agent = param('agent');
      const ids: [string, string] = [param('issue'), body.issue];
      return mergeIssues(await recordsWith(site, agent, 'issue', ...ids), agent, ids, body.reason);
    },
  }),
  endpoint({
    id: 'setSeverity',
    method: 'post',
    path: '/agents/:agent/issues/:issue/severity',
    summary: "Set an issue's consequence",
    body: strict({ severity, reason }),
    response: responses.issue,
    async answer(site, { param, body }) {
      const [agent, id] = [param('agent'), param('issue')];
      return setSeverity(await recordsWith(site, agent, 'issue', id), agent, id, body.severity, body.reason);
    },
  }),
];
