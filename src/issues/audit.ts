import { totalUsage, type Usage } from '../core/usage.ts';
import { type ContextOptions, withContext } from '../runs/context.ts';
import { demand } from '../runs/pool.ts';
import { type SubjectOptions, subjectFor } from '../runs/subjects.ts';
import { auditVersion } from './audit-once.ts';
import { readInbox } from './inbox.ts';
import type { Issue } from './issues.ts';
import { recordsIn } from './records.ts';
import { tellWebhook } from './webhook.ts';

export interface AuditOptions extends SubjectOptions, Pick<ContextOptions, 'onEvent' | 'signal'> {}

export interface Audit {
  format: 1;
  agent: string;
  version: string;
  /** How many suspected faults had a second look. */
  suspected: number;
  /** The open faults of this version, with those that an earlier audit of it found. */
  issues: Issue[];
  usage: Usage;
}

/** Reads the agent's instructions for conflicts, duplicates, bundled orders and gaps, and files what it finds. */
export function audit(options: AuditOptions = {}): Promise<Audit> {
  return withContext(options, async (context) => {
    const subject = await subjectFor(context.project, await context.store(), options.name);
    const { agent, version } = subject;
    const records = await recordsIn(context, agent);
    const judge = await context.asker('judge');
    await tellWebhook(records, agent, context.signal);
    const { suspected } = await demand(context, 'Auditing the instructions', () =>
      auditVersion(records, subject, judge),
    );
    for (const message of await tellWebhook(records, agent, context.signal))
      context.emit({ type: 'run.warning', message });
    const issues = (await readInbox(records, agent)).issues.filter(
      ({ sources, findings }) => sources.includes('audit') && findings.some((finding) => finding.version === version),
    );
    return { format: 1, agent, version, suspected, issues, usage: totalUsage(context.meter.spend) };
  });
}
