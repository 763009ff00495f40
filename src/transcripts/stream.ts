import { createParser } from 'eventsource-parser';
import { messageOf } from '../core/errors.ts';
import { decoded, type Fields, fieldsOf, isRecord } from '../core/fields.ts';
import { type StreamEvent, Streamed } from './stream-events.ts';

const SERVER_SENT = /^\s*(?:(?::|id:|retry:|event:)[^\r\n]*[\r\n]+)*data:/;
const NUMBERED = /^[0-9a-k]:["[{].*["\]}]\r?\n/;

/** The events of version 4 of the AI SDK, as later versions name them. */
const NUMBERED_TYPES: Record<string, string> = {
  0: 'text-delta',
  3: 'error',
  9: 'tool-input-available',
  a: 'tool-output-available',
  b: 'tool-input-start',
  c: 'tool-input-delta',
  d: 'finish',
  e: 'finish-step',
  f: 'start-step',
  g: 'reasoning-delta',
  h: 'source',
  i: 'reasoning-end',
  j: 'reasoning-end',
};

const linesOf = (body: string): string[] => body.split(/\r?\n/).filter((line) => line.trim());

function* serverSent(body: string): Generator<StreamEvent> {
  const events: (StreamEvent | Error)[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => events.push({ name: event, data }),
    onError: ({ line = '' }) => events.push(new Error(`the line ${JSON.stringify(line.slice(0, 60))} is no event`)),
  });
  parser.feed(`${body.trimStart()}\n\n`);
  for (const event of events) {
    if (event instanceof Error) throw event;
    yield event;
  }
}

function* numbered(body: string): Generator<StreamEvent> {
  for (const line of linesOf(body)) {
    const value: unknown = JSON.parse(line.slice(2));
    const type = NUMBERED_TYPES[line.charAt(0)] ?? 'data-part';
    const fields = isRecord(value)
      ? value
      : { [type === 'error' ? 'errorText' : Array.isArray(value) ? 'data' : 'delta']: value };
    yield { data: JSON.stringify({ ...fields, type }) };
  }
}

/** Undefined when the body is no stream. */
export function eventsOf(body: string, type: string): Iterable<StreamEvent> | undefined {
  if (SERVER_SENT.test(body)) return serverSent(body);
  if (NUMBERED.test(body)) return numbered(body);
  const lines = linesOf(body);
  const whole = decoded(body);
  const chunk = /chunk$/.test(String(fieldsOf(whole).object)) || fieldsOf(whole).done === false;
  const listed =
    whole === body ? lines.length > 1 && (isRecord(decoded(lines[0])) || /ndjson|jsonl/.test(type)) : chunk;
  if (listed) return (chunk ? [body] : lines).map((data) => ({ data }));
  return /event-stream/.test(type) && whole === body ? serverSent(body) : undefined;
}

/**
 * The answer that a stream adds up to, or undefined when the body is no stream. One that cannot be read to its end has
 * an `error`, beside what came before it.
 */
export function streamedAnswer(body: string, contentType = ''): Fields | undefined {
  const events = eventsOf(body.replace(/^\ufeff/, ''), contentType);
  if (!events) return undefined;
  const streamed = new Streamed();
  try {
    for (const event of events) streamed.take(event);
    return streamed.answer();
  } catch (error) {
    return { ...streamed.answer(), error: `its event stream cannot be read, since ${messageOf(error)}` };
  }
}
