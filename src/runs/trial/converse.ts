import type { Reply, Session } from '../../agents/agent.ts';
import { messageOf, ProviderError, UsageError } from '../../core/errors.ts';
import type { Transcript } from '../../core/transcript.ts';
import { addUsage, UNMEASURED, type Usage } from '../../core/usage.ts';
import type { User } from './customer.ts';

export interface Conversed {
  transcript: Transcript;
  usage: Usage;
  model: string | null;
}

/** The one trial loop. Every message of the user's gets a reply, and a cut or an error ends it. */
export async function converse(session: Session, user: User, turns: number): Promise<Conversed> {
  const transcript: Transcript = { steps: [] };
  const conversed: Conversed = { transcript, usage: UNMEASURED, model: null };
  for (let turn = 1; turn <= turns && !transcript.cut && !transcript.error; turn++) {
    const text = await user(transcript, turn).catch((error: unknown) => {
      if (!(error instanceof ProviderError)) throw error;
      transcript.error = `The customer's model broke: ${error.message}`;
      return null;
    });
    if (text === null) break;
    // What the agent did in earlier turns is kept, whatever breaks now.
    const { steps, usage, model, cut, error } = await session.send(text).catch((thrown: unknown): Reply => {
      if (thrown instanceof UsageError) throw thrown;
      return { steps: [], usage: UNMEASURED, error: messageOf(thrown) };
    });
    transcript.steps.push({ type: 'user', text }, ...steps);
    conversed.usage = addUsage(conversed.usage, usage);
    conversed.model = model ?? conversed.model;
    if (error) transcript.error = error;
    else if (cut) transcript.cut = cut;
  }
  return conversed;
}
