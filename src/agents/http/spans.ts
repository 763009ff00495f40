import type { Conversation } from '../../core/conversation.ts';
import { gist } from '../../core/finding.ts';
import { finalReply, lastUserStep, type Step } from '../../core/transcript.ts';
import { otherCalls } from '../../transcripts/calls.ts';
import type { Reply, TrialSetup } from '../agent.ts';
import type { Turn } from '../own/protocol.ts';

const NO_SPANS =
  'Its tool calls are unknown, since no whole trace of this reply came in time (agent.spans_timeout). ' +
  'Give the path of the calls as agent.response.tool_calls, or have the agent honour "traceparent" and export its ' +
  'spans to `duress view`.';

const NO_REPLY = 'they do not hold its reply, so some may be missing. Have it record the content of messages.';

/** A model's input repeats the conversation so far. Whatever of it is not known already counts as this turn's. */
function newSteps({ transcript }: Conversation, before: Step[]): Step[] {
  const asked = lastUserStep(transcript);
  const earlier = new Set<Step>(otherCalls(transcript.steps.slice(0, asked + 1), before));
  const steps = transcript.steps.filter((step, index) => index > asked || earlier.has(step));
  return steps.filter((step) => (step.type === 'context' ? step.handoff : /call|result/.test(step.type)));
}

/** The reply, with the calls and handoffs that its spans show. With no spans it is an error, never a reply without calls. */
export async function withSpans(
  reply: Reply,
  traceparent: string,
  { traced, seconds, before }: Pick<TrialSetup, 'traced'> & Pick<Turn, 'before'> & { seconds: number },
): Promise<Reply> {
  const said = gist(finalReply(reply));
  // A guardrail's spans may be whole before the agent's have come.
  const isSaid = (words: string): boolean =>
    words !== '' && said !== '' && (words.includes(said) || said.includes(words));
  const until = ({ transcript }: Conversation): boolean => isSaid(gist(finalReply(transcript)));
  const trace = await traced?.(traceparent, { waitMs: seconds * 1000, until });
  if (!trace) return { ...reply, error: reply.error ?? NO_SPANS };
  const found = newSteps(trace, before);
  const fresh = new Set<Step>(otherCalls(found, reply.steps));
  const ids = new Set([...fresh].map((step) => step.type === 'call' && step.id));
  const named = reply.steps.some(({ type }) => type === 'context');
  const steps = found.filter((step) =>
    step.type === 'result' ? ids.has(step.id) : step.type === 'call' ? fresh.has(step) : !named,
  );
  const unread = trace.transcript.error ?? trace.transcript.cut ?? (until(trace) ? undefined : NO_REPLY);
  return {
    ...reply,
    steps: [...steps, ...reply.steps],
    usage: reply.usage.input === null ? (trace.usage ?? reply.usage) : reply.usage,
    model: reply.model ?? trace.model,
    instructions: reply.instructions ?? trace.instructions,
    error: reply.error ?? (unread && `Its spans cannot be read in full: ${unread}`),
  };
}
