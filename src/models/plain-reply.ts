import { messageOf, ProviderError } from '../core/errors.ts';
import { isRecord } from '../core/fields.ts';
import type { AssistantMessage, Model } from '../core/model.ts';
import { splitReasoning } from '../core/reasoning.ts';
import { otherCalls, writtenCalls } from '../transcripts/calls.ts';

function withoutReasoning(message: AssistantMessage): AssistantMessage {
  const { reasoning: written, said } = splitReasoning(message.text);
  const reasoning = [message.reasoning, written].filter(Boolean).join('\n\n');
  return { ...message, text: said, ...(reasoning && { reasoning }) };
}

function withoutCalls(message: AssistantMessage): AssistantMessage {
  try {
    const { said, calls: written } = writtenCalls(message.text);
    if (written.length === 0) return message;
    const listed = message.calls ?? [];
    const fresh = otherCalls(
      written,
      listed.map((call) => ({ type: 'call', ...call })),
    );
    const calls = fresh.map(({ type: _, ...call }) => ({ ...call, id: `call_${crypto.randomUUID().slice(0, 8)}` }));
    // Its reasoning still goes back, and the text that held the calls does not.
    const raw = isRecord(message.raw) ? { ...message.raw, content: undefined } : undefined;
    return { ...message, text: said, calls: [...listed, ...calls], raw };
  } catch (error) {
    throw new ProviderError('malformed', `The model's reply cannot be read: ${messageOf(error)}.`);
  }
}

/** The model, with only speech in the text of its replies, whatever its server left there. */
export function withPlainReplies(model: Model): Model {
  return {
    ...model,
    async generate(request) {
      const reply = await model.generate(request);
      const message = withoutReasoning(reply.message);
      return { ...reply, message: request.tools?.length ? withoutCalls(message) : message };
    },
  };
}
