import { setTimeout as sleep } from 'node:timers/promises';
import type { Conversation } from '../../core/conversation.ts';
import { UsageError } from '../../core/errors.ts';
import type { Database } from '../../store/schema.ts';
import { removeTrace, spansOf, TRIALS } from '../../store/spans.ts';
import type { Span } from '../../transcripts/span.ts';
import { fromSpans } from '../../transcripts/trace.ts';

const LOOK_MS = 100;

export interface TraceWait {
  waitMs: number;
  signal?: AbortSignal;
  /** Whether this is all of the turn. A request may have several roots, such as a guardrail's run and the agent's. */
  until?: (conversation: Conversation) => boolean;
}

/** A span is sent when it ends, which is after those beneath it. So a tree whose root has come is whole. */
function wholeTurn(spans: Span[], root: string): Conversation | undefined {
  const ids = new Set([root, ...spans.map(({ id }) => id)]);
  if (spans.some(({ parent }) => parent && !ids.has(parent)) || !spans.some(({ call, run }) => call || run))
    return undefined;
  try {
    return fromSpans(spans);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
  }
}

/**
 * What the spans of one request of a trial say, once the server has received them. They are then removed.
 * Undefined when no whole trace with a model's or a tool's span came in time: the calls are unknown.
 */
export async function tracedTurn(
  db: Database,
  traceparent: string,
  { waitMs, signal, until = () => true }: TraceWait,
): Promise<Conversation | undefined> {
  const [, trace = '', root = ''] = traceparent.split('-');
  const deadline = Date.now() + waitMs;
  for (;;) {
    const turn = wholeTurn(await spansOf(db, TRIALS, trace), root);
    if ((turn && until(turn)) || Date.now() >= deadline) {
      await removeTrace(db, TRIALS, trace);
      return turn;
    }
    await sleep(LOOK_MS, undefined, { signal });
  }
}
