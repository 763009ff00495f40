import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { UsageError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import { expandFiles, shown } from '../project/files.ts';
import { type ReadResult, readConversations } from '../transcripts/read.ts';

const IN_FOLDER = '**/*.{json,jsonl,ndjson,csv,tsv,JSON,JSONL,CSV}{,.gz}';
const STDIN = '-';
const BYTES_BETWEEN_EVENTS = 2 ** 20;

/** The files that paths, folders and globs name, each once. `-` is standard input. */
export function conversationFiles(patterns: string[], cwd: string): string[] {
  if (patterns.length === 0)
    throw new UsageError('Name a file or a folder of conversations, or "-" for standard input.');
  const files = patterns.flatMap((pattern) => {
    const found = pattern === STDIN ? [STDIN] : expandFiles(pattern, cwd, IN_FOLDER);
    if (found.length > 0) return found;
    const cause = existsSync(resolve(cwd, pattern)) ? 'the folder has no JSON, JSON Lines or CSV file' : 'no such file';
    throw new UsageError(`${pattern}: ${cause}. Check the path.`);
  });
  return [...new Set(files)];
}

/** The conversations of the files, one at a time, with progress in bytes. */
export async function* conversationsOf(
  files: string[],
  { cwd, stdin, emit, signal }: { cwd: string; stdin?: Readable; emit?: EventSink; signal?: AbortSignal },
): AsyncGenerator<ReadResult> {
  const sizes = files.map((file) => (file === STDIN ? undefined : statSync(file)));
  const total = sizes.every((stats) => stats?.isFile())
    ? sizes.reduce((sum, stats) => sum + (stats?.size ?? 0), 0)
    : undefined;
  let [done, told] = [0, 0];
  const onBytes = (count: number): void => {
    done += count;
    if (done - told < BYTES_BETWEEN_EVENTS) return;
    told = done;
    emit?.({ type: 'run.progress', label: 'Reading conversations', done, total, unit: 'bytes' });
  };
  for (const file of files) {
    const inside = shown(file, cwd);
    const [source, name] =
      file === STDIN ? [stdin ?? process.stdin, 'stdin'] : [file, inside.startsWith('../../') ? file : inside];
    for await (const result of readConversations(source, { name, onBytes })) {
      if (signal?.aborted) return;
      yield result;
    }
  }
}
