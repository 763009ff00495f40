import { finished } from 'node:stream/promises';
import type { Dispatcher } from 'undici';
import { messageOf } from '../../core/errors.ts';
import { isRecord, shallow } from '../../core/fields.ts';
import { eventsOf, streamedAnswer } from '../../transcripts/stream.ts';
import { jsonOrText } from '../own/protocol.ts';
import type { Body } from './paths.ts';

/** What a server sent. What a stream held before its connection broke is kept, since the agent did it. */
export interface Received {
  text: string;
  type: string;
  broken?: string;
}

export async function receive({ headers, body }: Dispatcher.ResponseData): Promise<Received> {
  const chunks: Buffer[] = [];
  const broken = await finished(body.on('data', (chunk) => chunks.push(chunk))).then(() => undefined, messageOf);
  const [text, type] = [new TextDecoder().decode(Buffer.concat(chunks)), String(headers['content-type'])];
  if (broken && !eventsOf(text, type)) throw new Error(broken);
  return { text, type, broken: broken && `its event stream was cut off (${broken})` };
}

/** A body that is not JSON is the reply itself, unless it is a web page or JSON that was cut off. */
function valueIn(text: string): unknown {
  const value = jsonOrText(text);
  if (value === text && /^\s*(\[?\s*\{|<!doctype|<html)/i.test(text)) {
    throw new Error(`its answer is not valid JSON: ${text.slice(0, 200)}`);
  }
  return typeof value === 'object' || typeof value === 'string' ? value : text;
}

/** The answer, in Duress's own shape or a common one. */
export function answerOf({ text, type, broken }: Received): unknown {
  const streamed = streamedAnswer(text, type);
  return streamed && broken ? { ...streamed, error: broken } : (streamed ?? valueIn(text));
}

/** The answer as paths see it. An event's name is its `event`, and data that is no JSON object is its `data`. */
export function bodyOf({ text, type, broken }: Received): Body {
  const events = eventsOf(text, type) ?? (/ndjson|jsonl/.test(type) ? [{ name: undefined, data: text }] : undefined);
  if (!events) return { value: shallow(valueIn(text), 'its answer'), streamed: false };
  const value: unknown[] = [];
  try {
    for (const { name: event, data } of events) {
      const own = data.trim() === '[DONE]' || !/^\s*[{"]/.test(data) ? data : jsonOrText(data);
      if (own === data && /^\s*\{\s*"/.test(data)) throw new Error(`an event is not valid JSON: ${data.slice(0, 80)}`);
      if (own !== '[DONE]') value.push({ ...(event && { event }), ...(isRecord(own) ? own : { data: own }) });
      else value.push({ event: 'done' });
    }
  } catch (error) {
    value.push({ error: broken ?? `its event stream cannot be read, since ${messageOf(error)}` });
  }
  if (broken) value.push({ error: broken });
  return { value: shallow(value, 'its answer'), streamed: true };
}
