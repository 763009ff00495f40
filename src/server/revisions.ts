import { HTTPException } from 'hono/http-exception';
import { oneAtATime } from '../core/in-turn.ts';
import { text } from '../core/schema.ts';
import { allIssues } from '../issues/inbox.ts';
import { findingsIn, type Issue } from '../issues/issues.ts';
import type { Records } from '../issues/records.ts';
import { recordsOf } from './agents.ts';
import { notFound } from './endpoint.ts';
import type { Site } from './site.ts';

/** The query of every operation that changes an issue. */
export const REVISION = {
  revision: text.describe("The issue's, as you read it. If it has another by now, nothing is changed.").optional(),
};

/** An issue by its whole id, or by that of one of its findings. */
export async function issueWith(
  records: Records,
  agent: string,
  kind: 'issue' | 'finding',
  id: string,
): Promise<Issue> {
  const has = (issue: Issue): boolean => (kind === 'issue' ? [issue] : findingsIn(issue)).some((one) => one.id === id);
  return (await allIssues(records, agent)).find(has) ?? notFound(`"${agent}" has no ${kind} "${id}".`);
}

const inTurn = oneAtATime();

/** Changes the issue or finding of a request's path, unless something was decided about it since the caller read it. */
export function changeIssue(
  site: Site,
  { param, query }: { param(name: string): string; query: { revision?: string } },
  change: (records: Records, agent: string, id: string) => Promise<Issue>,
): Promise<Issue> {
  const kind = param('finding') ? 'finding' : 'issue';
  const [agent, id] = [param('agent'), param(kind)];
  return inTurn(async () => {
    const records = await recordsOf(site, agent);
    const { revision, status } = await issueWith(records, agent, kind, id);
    if ((query.revision ?? revision) === revision) return change(records, agent, id);
    throw new HTTPException(409, {
      message: `Nothing was changed: a decision about this issue was made since you read it, and it is ${status}. Read it again, and then decide.`,
    });
  });
}
