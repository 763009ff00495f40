import type { EventSink } from '../core/events.ts';
import { totalUsage, type Usage } from '../core/usage.ts';
import { openProject } from '../project/project.ts';
import { unanswered, withReaders } from '../runs/context.ts';
import { recordsFor, type SubjectOptions, subjectFor } from '../runs/subjects.ts';
import { withStore } from '../store/open-store.ts';
import { auditVersion } from './audit-once.ts';
import { allIssues } from './inbox.ts';
import type { Issue } from './issues.ts';

export interface AuditOptions extends SubjectOptions {
  onEvent?: EventSink;
  signal?: AbortSignal;
}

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

/** Reads the agent's instructions for conflicts, duplicates and bundled orders, and files what it finds. */
export async function audit(options: AuditOptions = {}): Promise<Audit> {
  const project = openProject(options);
  return withStore(project, (db) =>
    withReaders(project, options, async (readerOf, spend): Promise<Audit> => {
      const subject = await subjectFor(project, db, options.name);
      const { agent, version } = subject;
      const records = recordsFor(project, db, agent);
      const reader = await readerOf('judge');
      options.onEvent?.({ type: 'run.progress', label: 'Auditing the instructions' });
      const { suspected } = await auditVersion(records, subject, reader).catch(unanswered);
      const issues = (await allIssues(records, agent)).filter(
        ({ owner, status, findings }) =>
          owner === 'prompt' && status === 'open' && findings.some((finding) => finding.version === version),
      );
      return { format: 1, agent, version, suspected, issues, usage: totalUsage(spend) };
    }),
  );
}
