import { createReadStream, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import type { Conversation } from '../core/conversation.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { type Fields, shallow } from '../core/fields.ts';
import { asTranscript } from '../core/transcript.ts';
import { type Detected, Detector, type Skipped } from './detect.ts';
import { Gatherer } from './gather.ts';
import { LostPlace } from './json.ts';
import { recordsIn } from './records.ts';

export type ReadResult = { place: string; conversation: Conversation; traced?: true } | Skipped;

export interface ReadOptions {
  /** What to call the source in a place. The default is its path, or `stdin`. */
  name?: string;
  /** Text that is not structured is one turn of the agent's. */
  plainText?: boolean;
  /** Told of each piece of the source as it is read. */
  onBytes?: (count: number) => void;
}

function resultOf([first, ...rest]: [Detected, ...Detected[]]): ReadResult {
  const { place, format } = first;
  try {
    const read = format.read(shallow([first.record, ...rest.map(({ record }): Fields => record)], 'the record'));
    shallow(read, 'the record');
    if (read.transcript.steps.length === 0 && !read.transcript.error && !read.transcript.cut) {
      return { place, skipped: 'the conversation has no messages' };
    }
    const known = Object.entries(read).filter(([, value]) => value !== undefined);
    return {
      place,
      conversation: Object.fromEntries(known) as unknown as Conversation,
      ...(format.traced && { traced: true }),
    };
  } catch (error) {
    return { place, skipped: messageOf(error) };
  }
}

async function* detected(source: string | Readable, options: ReadOptions): AsyncGenerator<Detected | Skipped> {
  const { name = typeof source === 'string' ? source : 'stdin', plainText = false, onBytes } = options;
  async function* bytes(): AsyncGenerator<Buffer | string> {
    for await (const chunk of typeof source === 'string' ? createReadStream(source) : source) {
      onBytes?.(chunk.length);
      yield chunk;
    }
  }
  const detector = new Detector(name);
  try {
    for await (const raw of recordsIn(bytes(), name, plainText)) yield* detector.take(raw);
  } catch (error) {
    if (error instanceof LostPlace) throw new UsageError(`${name}:${error.line}: ${error.message}.`);
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw new UsageError(`${name}: no such file. Check the path.`);
    if (code === 'EISDIR') throw new UsageError(`${name} is a folder. Name the files in it.`);
    if (!code) throw error;
    yield { place: name, skipped: `could not be read to its end (${messageOf(error)})` };
  }
}

function* gathered(parts: Detected[]): Generator<ReadResult> {
  const gatherer = new Gatherer();
  for (const part of parts) gatherer.expect(part);
  for (const part of parts) yield* gatherer.add(part).map(resultOf);
}

/**
 * The conversations of a file or a stream, in whatever format it has, and each record that had to be skipped.
 * A place is `name:line`, followed by `[index]` inside a list.
 */
export async function* readConversations(
  source: string | Readable,
  options: ReadOptions = {},
): AsyncGenerator<ReadResult> {
  const canReread = typeof source === 'string' && statSync(source, { throwIfNoEntry: false })?.isFile();
  const held: Detected[] = [];
  let gatherer: Gatherer | undefined;
  for await (const item of detected(source, options)) {
    if ('skipped' in item) yield item;
    else if (item.key === undefined) yield resultOf([item]);
    else if (!canReread) held.push(item);
    else {
      if (!gatherer) {
        // Parts can lie anywhere in a file. Counting them first lets each conversation go as soon as it is whole.
        gatherer = new Gatherer();
        for await (const ahead of detected(source, { ...options, onBytes: undefined })) {
          if ('key' in ahead) gatherer.expect(ahead);
        }
      }
      yield* gatherer.add(item).map(resultOf);
    }
  }
  yield* gatherer ? gatherer.rest().map(resultOf) : gathered(held);
}

/** The conversations of a value in memory, as `readConversations` finds them in a file that holds it. */
function conversationsIn(value: unknown, name: string): ReadResult[] {
  const items = [...new Detector(name).open(value, name)];
  const parts = items.filter((item): item is Detected => 'key' in item && item.key !== undefined);
  const whole = items.flatMap((item) =>
    'skipped' in item ? [item] : item.key === undefined ? [resultOf([item])] : [],
  );
  return [...whole, ...gathered(parts)];
}

/** The one conversation that a value holds. A string is one turn of the agent's. */
export function toConversation(value: unknown): Conversation {
  if (typeof value === 'string') return { transcript: asTranscript(value) };
  const conversations = conversationsIn(value, 'transcript').map((result) => {
    if ('skipped' in result) throw new UsageError(`${result.place}: ${result.skipped}.`);
    return result.conversation;
  });
  if (conversations.length === 1) return conversations[0] as Conversation;
  throw new UsageError(`The transcript holds ${conversations.length} conversations. Pass exactly one.`);
}
