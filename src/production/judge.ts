import { type Finding, faultIn, type NewFinding } from '../core/finding.ts';
import { redact } from '../core/redact.ts';
import { instructionsOf, type Subject } from '../core/subject.ts';
import type { Surface } from '../core/surface.ts';
import { examplesOf } from '../issues/agreement.ts';
import { correctionsOf } from '../issues/corrections.ts';
import { type Filer, openFiler } from '../issues/file.ts';
import type { Records } from '../issues/records.ts';
import { BATCH } from '../judge/causes.ts';
import { judgeProduction } from '../judge/production.ts';
import type { Asker } from '../models/ask.ts';
import type { Context } from '../runs/context.ts';
import { forEach } from '../runs/pool.ts';
import { getConversation, recordReview, type StoredConversation } from '../store/conversations.ts';
import { getSubject } from '../store/versions.ts';
import { asHeld, asInVersion } from './versions.ts';

/** What one command's judging came to. */
export interface Judged {
  judged: number;
  /** Suppressed repeats do not count. */
  findings: number;
  /** Faults that the judge claimed, and that did not stand. */
  unproven: number;
  /** The conversations that were too long for the judge, and were read in overlapping parts. */
  in_parts: number;
  /** The issues that no model has yet compared with the others. */
  ungrouped: number;
  /** The conversations that the judge broke on. They enter no figure, and can be drawn again. */
  errors: { conversation: string; source: string; cause: string }[];
  stopped: 'budget' | 'interrupted' | 'outage' | null;
}

/** `subject` is the agent as it is now. */
interface Judging {
  records: Records;
  subject: Subject;
  surfaces: Surface[];
  concurrency: number;
}

/** The consequence of a fault that neither the judge nor a surface rates. */
const UNRATED = 2;
/** From this share of the budget on, findings are grouped as they come, since none can be once it is spent. */
const NEARLY_SPENT = 0.85;

/** A conversation is judged by the instructions that it was held under. Where they are not known, by today's. */
export function versionHeld(recorded: Subject | undefined, current: Subject): Subject {
  return recorded && instructionsOf(recorded) ? recorded : current;
}

async function judgeOne(
  stored: StoredConversation,
  judging: Judging & { filer: Filer; examples: string[] },
  reader: Asker,
): Promise<{ filed: Finding[]; unproven: number; parts?: number }> {
  const { records, filer, examples } = judging;
  const { transcript, zoneless } = stored.conversation;
  const { id: conversation, began_at: at } = stored;
  const subject = versionHeld(await getSubject(records.db, judging.subject.agent, stored.version), judging.subject);
  const { agent, version } = subject;
  const { faults, unproven, ...review } = await judgeProduction(
    transcript,
    asHeld(subject, stored.conversation),
    judging.surfaces,
    {
      judge: reader.model,
      prompts: reader.prompts,
      secrets: records.secrets,
      examples,
    },
  );
  const findings = faults.map(({ surface, ...fault }): NewFinding => {
    const { scene, ...named } = faultIn(transcript, fault);
    const consequence = fault.consequence ?? surface?.consequence ?? UNRATED;
    const proof = { source: 'production' as const, conversation, ...scene };
    const rule = asInVersion(named.rule, subject, stored.conversation);
    return { ...named, rule, agent, version, surface: surface?.id ?? null, consequence, at, zoneless, proof };
  });
  const filed = await filer.add(findings);
  // The findings of an earlier judging stay, and so do the surfaces that they refer to.
  const bases = { ...stored.review?.bases, ...review.bases };
  // Last, so that a conversation which counts as judged has all its findings.
  await recordReview(records.db, agent, { conversation, ...review, bases }, stored.conversation);
  return { filed, unproven, parts: review.parts };
}

/** Judges them in order, a few at a time. Each is stored as it finishes, so nothing that was paid for is lost. */
export async function judgeConversations(context: Context, drawn: { id: string }[], judging: Judging): Promise<Judged> {
  const { records, subject, concurrency } = judging;
  const reader = await context.asker('judge');
  const filer = await openFiler(records, subject.agent);
  const examples = redact(examplesOf(correctionsOf(records.dir, subject.agent)).judging, { secrets: records.secrets });
  const counts = { judged: 0, unproven: 0, in_parts: 0 };
  const found: Finding[] = [];
  const stored = (id: string) => getConversation(records.db, subject.agent, id);
  const { stop, errors } = await forEach(
    context,
    { items: drawn, concurrency, label: 'Judging conversations' },
    async ({ id }) => {
      const conversation = await stored(id);
      // It may have been pruned since it was drawn.
      if (!conversation) return;
      const { filed, unproven, parts } = await judgeOne(conversation, { ...judging, filer, examples }, reader);
      found.push(...filed);
      counts.judged++;
      counts.unproven += unproven;
      if (parts) counts.in_parts++;
      await filer.group(reader, context.meter.share > NEARLY_SPENT ? 1 : BATCH);
    },
  );
  if (!stop) await filer.group(reader);
  const findings = found.filter((finding) => !filer.isSuppressed(finding)).length;
  const broken = Array.from(errors, async ([{ id }, { message }]) => ({
    conversation: id,
    source: (await stored(id))?.source ?? id,
    cause: message,
  }));
  return { ...counts, findings, ungrouped: filer.waiting(), errors: await Promise.all(broken), stopped: stop };
}
