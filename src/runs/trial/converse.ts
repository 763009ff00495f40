import type { Reply, Session } from '../../agents/agent.ts';
import { messageOf, ProviderError } from '../../core/errors.ts';
import type { Fork } from '../../core/plan.ts';
import type { Step, Transcript } from '../../core/transcript.ts';
import { UNMEASURED } from '../../core/usage.ts';
import type { Calls } from './calls.ts';
import type { User } from './customer.ts';

/** An agent that calls its model itself is checked and counted a reply at a time. */
async function counted(session: Session, ask: () => Promise<Reply>, calls: Calls): Promise<Reply> {
  if (session.metered) return ask();
  calls.meter.check();
  const reply = await ask();
  calls.meter.charge({ agent: reply.usage });
  if (reply.error && reply.steps.length === 0) calls.failures.add('outage');
  return reply;
}

/** Every message of the user's gets a reply, and a cut or an error ends it. What came before a failure is kept. */
export async function converse(
  session: Session,
  user: User,
  turns: number,
  calls: Calls,
  fork?: Fork,
): Promise<{ transcript: Transcript; model: string | null }> {
  const transcript: Transcript = { steps: [...(fork?.steps ?? [])] };
  let model: string | null = null;
  const exchange = async (ask: () => Promise<Reply>, ...sent: Step[]): Promise<void> => {
    const reply = await counted(session, ask, calls).catch(
      (error: unknown): Reply => ({ steps: [], usage: UNMEASURED, error: messageOf(calls.noted(error)) }),
    );
    transcript.steps.push(...sent, ...reply.steps);
    model = reply.model ?? model;
    if (reply.error) transcript.error = reply.error;
    else if (reply.cut) transcript.cut = reply.cut;
  };
  if (session.greet) await exchange(session.greet);
  for (let turn = 1 + (fork?.turn ?? 0); turn <= turns && !transcript.cut && !transcript.error; turn++) {
    const text = await user(transcript, turn).catch((error: unknown) => {
      if (!(error instanceof ProviderError)) throw error;
      transcript.error = `The customer's model broke: ${error.message}`;
      return null;
    });
    if (text === null) break;
    await exchange(() => session.send(text), { type: 'user', text });
  }
  return { transcript, model };
}
