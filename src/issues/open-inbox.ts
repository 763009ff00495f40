import { UsageError } from '../core/errors.ts';
import type { Project } from '../project/project.ts';
import { withContext } from '../runs/context.ts';
import { agentNamed, type SubjectOptions } from '../runs/subjects.ts';
import { getConversation, idsStartingWith } from '../store/conversations.ts';
import { type InboxFilter, readInbox, type ShownConversation, withFindings } from './inbox.ts';
import type { Inbox } from './issues.ts';
import { type Records, recordsFor } from './records.ts';

export interface InboxOptions extends SubjectOptions, InboxFilter {}

/** Opens the records of the agent that is meant, with its instructions as they are on disk. */
export async function withInbox<T>(
  options: SubjectOptions,
  work: (records: Records, agent: string, project: Project) => Promise<T>,
): Promise<T> {
  return withContext(options, async ({ project, store }) => {
    const db = await store();
    const agent = await agentNamed(project, db, options.name);
    return work(recordsFor(project, db, agent), agent, project);
  });
}

/** The conversation that a finding cites, by its id or the start of it. */
export function conversationNamed(id: string, options: SubjectOptions): Promise<ShownConversation> {
  return withInbox(options, async (records, agent) => {
    const { db } = records;
    const [found, twin] = await idsStartingWith(db, agent, id);
    const stored = found && !twin ? await getConversation(db, agent, found) : undefined;
    if (stored) return withFindings(records, agent, stored);
    throw new UsageError(
      `${twin ? 'More than one' : 'No'} conversation of "${agent}" matches "${id}". \`duress inbox show\` gives ids.`,
    );
  });
}

/** The agent's issues, the most pressing first. By default only the open ones. */
export function inbox(options: InboxOptions = {}): Promise<Inbox> {
  return withInbox(options, (records, agent) => readInbox(records, agent, options));
}
