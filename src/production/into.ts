import { redact } from '../core/redact.ts';
import type { Subject } from '../core/subject.ts';
import { callsOf } from '../core/transcript.ts';
import { changeConversations, withoutOrigin } from '../store/conversations.ts';
import type { Database } from '../store/schema.ts';
import { recordVersion } from '../store/versions.ts';
import type { ReadResult } from '../transcripts/read.ts';
import { type Entry, entryMaker, type ImportSettings, isKnown, store } from './entries.ts';

export interface ImportSummary {
  /** The new conversations, and their tool calls. */
  conversations: number;
  tool_calls: number;
  duplicates: number;
  /** Those that were stored already, and have gone on since. */
  extended: number;
  skipped: number;
  /** New ones with no time, or with one of two readings such as 03/04/2026. They are dated by the import. */
  undated: number;
  /** Those whose record held something that could not be placed. They are stored, and never count as clean. */
  incomplete: number;
  problems: { place: string; cause: string }[];
  /** The versions of the agent that the new conversations had. */
  versions: string[];
}

const MOST_PROBLEMS = 100;
/** A transaction holds this much, so that a kill loses little and another writer never waits long. */
const BATCH = { entries: 500, characters: 2 ** 21 };

/** Stores conversations as they are read, redacted, and none twice. It can be killed at any point and run again. */
export async function importConversations(
  db: Database,
  results: AsyncIterable<ReadResult>,
  settings: ImportSettings,
): Promise<ImportSummary> {
  const { agent, personal = false, secrets } = settings;
  const entryOf = await entryMaker(db, settings);
  const counts = { conversations: 0, tool_calls: 0, duplicates: 0, extended: 0, skipped: 0, undated: 0, incomplete: 0 };
  const problems: ImportSummary['problems'] = [];
  const versions = new Set<string>();
  const earlier = await withoutOrigin(db, agent);
  let batch: Entry[] = [];
  let characters = 0;

  async function flush(): Promise<void> {
    const entries = batch;
    [batch, characters] = [[], 0];
    if (entries.length === 0) return;
    await changeConversations(db, agent, async (transaction) => {
      const newest = new Map<Subject, string>();
      for (const entry of entries) {
        const { fate } = await store(transaction, entry, earlier.get(entry.row.source));
        counts[fate]++;
        if (fate === 'duplicates') continue;
        if (fate === 'conversations') {
          counts.undated += Number(!entry.dated);
          counts.tool_calls += callsOf(entry).length;
          versions.add(entry.subject.version);
        }
        if (entry.row.began_at > (newest.get(entry.subject) ?? '')) newest.set(entry.subject, entry.row.began_at);
      }
      for (const [subject, seen] of newest) {
        if (isKnown(subject)) await recordVersion(transaction, subject, seen);
      }
    });
  }

  try {
    for await (const result of results) {
      if ('skipped' in result) {
        const problem = redact({ place: result.place, cause: result.skipped }, { secrets, personal });
        if (counts.skipped++ < MOST_PROBLEMS) problems.push(problem);
        settings.emit?.({ type: 'run.warning', message: `${problem.place}: skipped: ${problem.cause}.` });
        continue;
      }
      const entry = entryOf(result);
      const { cut } = result.conversation.transcript;
      if (cut && result.traced) {
        counts.incomplete++;
        settings.emit?.({ type: 'run.warning', message: redact(`${result.place}: ${cut}`, { secrets, personal }) });
      }
      characters += entry.row.body.length;
      if (batch.push(entry) >= BATCH.entries || characters >= BATCH.characters) await flush();
    }
  } finally {
    await flush();
  }
  return { ...counts, problems, versions: [...versions] };
}
