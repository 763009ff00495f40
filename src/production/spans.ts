import type { Conversation } from '../core/conversation.ts';
import { messageOf } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { redact } from '../core/redact.ts';
import { isTrialTrace } from '../core/traceparent.ts';
import { now } from '../store/clock.ts';
import { changeConversations, copyWithId, removeConversation } from '../store/conversations.ts';
import type { Database } from '../store/schema.ts';
import {
  addSpans,
  expireTraces,
  getTrace,
  putTrace,
  spansOf,
  TRIALS,
  type Trace,
  tracesOfSession,
} from '../store/spans.ts';
import { recordVersion, removeUnusedVersion } from '../store/versions.ts';
import type { Span } from '../transcripts/span.ts';
import { fromSpans } from '../transcripts/trace.ts';
import { type Entry, entryMaker, type ImportSettings, isKnown, moveFindings, replace, store } from './entries.ts';

/** More traces than this under one session mean that its id tells nothing. Each further one is a conversation. */
const MOST_TURNS = 200;

/** Stores the spans, and returns the traces that have a new one. */
async function keep(db: Database, agent: string, spans: Span[], hide: (span: Span) => Span): Promise<Trace[]> {
  const groups = new Map<string, Span[]>();
  for (const span of spans) if (!groups.get(span.trace)?.push(span)) groups.set(span.trace, [span]);
  const changed: Trace[] = [];
  for (const [trace, own] of groups) {
    const row = {
      agent,
      trace,
      session: null,
      conversation: null,
      ...(await getTrace(db, agent, trace)),
      seen_at: now(),
    };
    const named = agent === TRIALS || row.session ? undefined : own.find(({ session }) => session)?.session;
    if (named && (await tracesOfSession(db, agent, hashOf(named))).length < MOST_TURNS) row.session = hashOf(named);
    await putTrace(db, row);
    if (await addSpans(db, agent, own.map(hide))) changed.push(row);
  }
  await expireTraces(db, agent);
  return changed;
}

/** Puts the entry in the place of what these traces had made so far, and returns its id. */
async function place(db: Database, entry: Entry, traces: Trace[], configured?: string): Promise<string> {
  const { agent } = entry.row;
  const ids = new Set(traces.flatMap(({ conversation }) => conversation ?? []));
  const copies = (await Promise.all([...ids].map((id) => copyWithId(db, agent, id)))).flat();
  // A trace is a conversation of its own until the span that names its session comes.
  const [first, ...merged] = copies.sort((a, b) => a.began_at.localeCompare(b.began_at));
  const id = first?.id ?? (await store(db, entry)).id;
  if (first) await replace(db, first, entry);
  for (const trace of traces) if (trace.conversation !== id) await putTrace(db, { ...trace, conversation: id });
  for (const copy of merged) {
    await moveFindings(db, copy, id, entry.steps);
    await removeConversation(db, copy);
  }
  if (isKnown(entry.subject)) await recordVersion(db, entry.subject, entry.row.began_at);
  // A subagent's spans come before the agent's, and its prompt was no version.
  const passing = copies.filter(({ version }) => version !== entry.row.version && version !== configured);
  for (const { version } of passing) await removeUnusedVersion(db, agent, version);
  return id;
}

/**
 * Stores spans and brings their conversations up to date, in one transaction. A conversation is made anew from all the
 * spans of its session, so their order and their repeats do not matter. Returns why some could not be read.
 */
export async function receiveSpans(db: Database, spans: Span[], settings: ImportSettings): Promise<string[]> {
  const { agent, secrets, personal } = settings;
  const trials = spans.filter(({ trace }) => isTrialTrace(trace));
  // A check may be looking for a key that leaked.
  const forTrial = (span: Span): Span => redact(span, { secrets, onlyValues: true });
  if (trials.length > 0)
    await changeConversations(db, TRIALS, async (own) => void (await keep(own, TRIALS, trials, forTrial)));
  if (trials.length === spans.length) return [];

  const hide = ({ trace, id, parent, start, end, ...rest }: Span): Span => ({
    trace,
    id,
    parent,
    start,
    end,
    ...redact(rest, { secrets, personal }),
  });
  const problems = new Set<string>();
  const read = (all: Span[]): Conversation | undefined => {
    try {
      const conversation = fromSpans(all);
      return conversation.transcript.steps.length > 0 ? conversation : undefined;
    } catch (error) {
      problems.add(messageOf(error));
    }
  };
  await changeConversations(db, agent, async (transaction) => {
    const entryOf = await entryMaker(transaction, settings);
    const changed = await keep(
      transaction,
      agent,
      spans.filter(({ trace }) => !isTrialTrace(trace)),
      hide,
    );
    for (const trace of new Map(changed.map((own) => [own.session ?? own.trace, own])).values()) {
      const traces = trace.session ? await tracesOfSession(transaction, agent, trace.session) : [trace];
      const conversation = read(
        (await Promise.all(traces.map((own) => spansOf(transaction, agent, own.trace)))).flat(),
      );
      if (!conversation) continue;
      const entry = entryOf({ place: `trace ${trace.trace}`, conversation, traced: true });
      await place(transaction, entry, traces, settings.subject?.version);
    }
  });
  return [...problems];
}
