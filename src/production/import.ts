import type { Readable } from 'node:stream';
import { UsageError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import { instructionsOf } from '../core/subject.ts';
import type { Project } from '../project/project.ts';
import { withContext } from '../runs/context.ts';
import { agentNamed, configuredSubject, type SubjectOptions } from '../runs/subjects.ts';
import type { Database } from '../store/schema.ts';
import { recordVersion } from '../store/versions.ts';
import type { ReadResult } from '../transcripts/read.ts';
import { conversationFiles, conversationsOf } from './conversation-files.ts';
import type { ImportSettings } from './entries.ts';
import { type ImportSummary, importConversations } from './into.ts';

export interface ImportOptions extends SubjectOptions {
  /** Files, folders or globs, or `-` for standard input. */
  files: string[];
  stdin?: Readable;
  /** Also hide contact details, account numbers, and the fields that hold a name, an address or a birth date. */
  redactPersonal?: boolean;
  onEvent?: EventSink;
  /** Stops it. What was read is kept, and running it again finishes it. */
  signal?: AbortSignal;
}

export interface Imported extends ImportSummary {
  format: 1;
  agent: string;
  interrupted: boolean;
}

type Given = Pick<ImportSettings, 'agent' | 'personal' | 'emit'>;

/** A project's way to store conversations: with its secrets hidden, and its agent's version for those that have none. */
export async function importSettings(project: Project, given: Given): Promise<ImportSettings> {
  if (!/^(?!\s*$)[^\p{Cc}]{1,200}$/u.test(given.agent)) {
    throw new UsageError(`An agent's name is 1 to 200 printable characters, not ${JSON.stringify(given.agent)}.`);
  }
  return { ...given, subject: await configuredSubject(project, given.agent), secrets: project.secrets };
}

export async function importInto(
  project: Project,
  db: Database,
  results: AsyncIterable<ReadResult>,
  given: Given,
): Promise<ImportSummary> {
  const settings = await importSettings(project, given);
  const { subject } = settings;
  const summary = await importConversations(db, results, settings);
  // Whatever versions the conversations had, the config's is the one that the agent has now.
  if (subject && instructionsOf(subject)) await recordVersion(db, subject);
  return summary;
}

/** Brings production conversations into the store. It calls no model. */
export async function importFiles(options: ImportOptions): Promise<Imported> {
  const { name, signal, stdin, onEvent: emit, redactPersonal: personal } = options;
  return withContext(options, async ({ project, store }) => {
    const files = conversationFiles(options.files, project.cwd);
    const db = await store();
    const agent = name ?? (await agentNamed(project, db));
    const results = conversationsOf(files, { cwd: project.cwd, stdin, emit, signal });
    const summary = await importInto(project, db, results, { agent, personal, emit });
    return { format: 1, agent, ...summary, interrupted: signal?.aborted ?? false };
  });
}
