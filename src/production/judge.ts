import { ProviderError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import type { NewFinding } from '../core/finding.ts';
import { instructionsOf, type Subject } from '../core/subject.ts';
import type { Surface } from '../core/surface.ts';
import { fileFindings, type Reader, type Records } from '../issues/file.ts';
import { judgeProduction } from '../judge/production.ts';
import { getConversation, recordReview, type StoredConversation } from '../store/conversations.ts';
import { getSubject } from '../store/versions.ts';

/** What one command's judging came to. */
export interface Sitting {
  judged: number;
  /** Suppressed repeats do not count. */
  findings: number;
  /** Faults that the judge claimed, and that did not stand. */
  unproven: number;
  /** The conversations that the judge broke on. They enter no figure, and can be drawn again. */
  errors: { conversation: string; source: string; cause: string }[];
  stopped: 'budget' | 'interrupted' | 'outage' | null;
}

interface Court {
  records: Records;
  /** The agent as it is now. */
  subject: Subject;
  surfaces: Surface[];
  reader: Reader;
  secrets: readonly string[];
  concurrency: number;
  isSpent(): boolean;
  emit: EventSink;
  signal?: AbortSignal;
}

const OUTAGES_IN_A_ROW = 5;

/** A conversation is judged by the instructions that it was held under. Where they are not known, by today's. */
export function versionHeld(recorded: Subject | undefined, current: Subject): Subject {
  return recorded && instructionsOf(recorded) ? recorded : current;
}

async function judgeOne(stored: StoredConversation, court: Court): Promise<{ findings: number; unproven: number }> {
  const { records, reader, secrets } = court;
  const { id: conversation, began_at: at } = stored;
  const subject = versionHeld(await getSubject(records.db, court.subject.agent, stored.version), court.subject);
  const { agent, version } = subject;
  const bench = { judge: reader.model, prompts: reader.prompts, secrets };
  const { faults, unproven, ...review } = await judgeProduction(
    stored.conversation.transcript,
    subject,
    court.surfaces,
    bench,
  );
  const findings = faults.map(
    ({ step, quote, ...fault }): NewFinding => ({
      ...fault,
      agent,
      version,
      at,
      proof: { source: 'production', conversation, step, quote },
    }),
  );
  const filed = await fileFindings(records, findings, reader);
  // The findings of an earlier judging stay, and so do the surfaces that they refer to.
  const bases = { ...stored.review?.bases, ...review.bases };
  // Last, so that a conversation which counts as judged has all its findings.
  await recordReview(records.db, agent, { conversation, ...review, bases });
  return { findings: filed.filter(({ suppressed }) => !suppressed).length, unproven };
}

/** Judges them in order, a few at a time. Each is stored as it finishes, so nothing that was paid for is lost. */
export async function judgeConversations(drawn: { id: string }[], court: Court): Promise<Sitting> {
  const { records, subject, signal, emit } = court;
  const sitting: Sitting = { judged: 0, findings: 0, unproven: 0, errors: [], stopped: null };
  const queue = drawn.values();
  const progress = (): void =>
    emit({
      type: 'run.progress',
      label: 'Judging conversations',
      done: sitting.judged + sitting.errors.length,
      total: drawn.length,
    });
  let outages = 0;
  let fatal: { error: unknown } | undefined;

  async function work(): Promise<void> {
    for (const { id } of queue) {
      if (signal?.aborted) sitting.stopped = 'interrupted';
      else if (outages >= OUTAGES_IN_A_ROW) sitting.stopped = 'outage';
      else if (court.isSpent()) sitting.stopped = 'budget';
      if (sitting.stopped || fatal) return;
      const stored = (await getConversation(records.db, subject.agent, id)) as StoredConversation;
      try {
        const { findings, unproven } = await judgeOne(stored, court);
        sitting.judged++;
        sitting.findings += findings;
        sitting.unproven += unproven;
        outages = 0;
      } catch (error) {
        if (signal?.aborted) sitting.stopped = 'interrupted';
        else if (error instanceof ProviderError) {
          sitting.errors.push({ conversation: id, source: stored.source, cause: error.message });
          if (error.kind === 'outage') outages++;
        } else fatal ??= { error };
      }
      progress();
    }
  }
  progress();
  await Promise.all(Array.from({ length: Math.min(court.concurrency, drawn.length) }, work));
  if (fatal) throw fatal.error;
  return sitting;
}
