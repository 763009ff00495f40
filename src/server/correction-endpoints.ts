import { strict, text } from '../core/schema.ts';
import { mergeIssues, overruleFinding, setSeverity, splitFinding } from '../issues/correct.ts';
import { severity } from '../issues/corrections.ts';
import { type Endpoint, endpoint } from './endpoint.ts';
import * as responses from './responses.ts';
import { changeIssue, issueWith, REVISION } from './revisions.ts';

const reason = text.optional();

function ofFinding(action: string, summary: string, change: typeof splitFinding): Endpoint {
  return endpoint({
    id: `${action}Finding`,
    method: 'post',
    path: `/agents/:agent/findings/:finding/${action}`,
    summary,
    query: REVISION,
    body: strict({ reason }),
    response: responses.issue,
    answer: (site, request) => changeIssue(site, request, (...finding) => change(...finding, request.body.reason)),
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
    query: REVISION,
    body: strict({ issue: text, reason }),
    response: responses.issue,
    answer: (site, { body, ...request }) =>
      changeIssue(site, request, async (records, agent, id) => {
        const other = await issueWith(records, agent, 'issue', body.issue);
        return mergeIssues(records, agent, [id, other.id], body.reason);
      }),
  }),
  endpoint({
    id: 'setSeverity',
    method: 'post',
    path: '/agents/:agent/issues/:issue/severity',
    summary: "Set an issue's consequence",
    query: REVISION,
    body: strict({ severity, reason }),
    response: responses.issue,
    answer: (site, { body, ...request }) =>
      changeIssue(site, request, (...issue) => setSeverity(...issue, body.severity, body.reason)),
  }),
];
