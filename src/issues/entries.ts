import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isSeq, parseDocument, YAMLSeq } from 'yaml';
import { z } from 'zod';
import { UsageError } from '../core/errors.ts';
import { oneAtATime } from '../core/in-turn.ts';
import { parseWith, text } from '../core/schema.ts';
import { readDocuments, readText, writeAtomically } from '../project/files.ts';
import { instantOf } from '../transcripts/time.ts';

/** A time with no zone is UTC, so that it means the same on every machine. */
export const time = text
  .refine((written) => instantOf(written) !== undefined, 'must be a time, such as 2026-01-31T09:00:00Z.')
  .transform((written) => new Date(instantOf(written) ?? 0).toISOString());

/** The fields that name a fault in full, since ids are a store's own. */
export const named = { id: text, title: text, rule: z.string(), act: text };

const inTurn = oneAtATime();

/** A YAML list in the project's folder, which the team commits and may edit by hand. */
export function entriesIn<Entry extends { agent: string }>(name: string, heading: string, schema: z.ZodType<Entry>) {
  const list = z.array(schema);
  function all(dir: string): Entry[] {
    const path = join(dir, name);
    return existsSync(path) ? readDocuments(path, name).flatMap((located) => parseWith(list, located)) : [];
  }
  return {
    of: (dir: string, agent: string): Entry[] => all(dir).filter((entry) => entry.agent === agent),

    /** Drops some entries and adds others, one edit at a time. What a person wrote in the rest of the file stays. */
    edit: (dir: string, drop: (entry: Entry) => boolean, add: Entry[] = []): Promise<void> =>
      inTurn(async () => {
        const path = join(dir, name);
        const entries = all(dir);
        if (add.length === 0 && !entries.some(drop)) return;
        const document = parseDocument<YAMLSeq, false>(existsSync(path) ? readText(path, name) : '');
        if (document.errors.length > 0) throw new UsageError(`${name}: it must be one list. Remove its "---" lines.`);
        const items = isSeq(document.contents) ? document.contents : new YAMLSeq();
        items.items = items.items.filter((_, index) => !drop(entries[index] as Entry));
        items.items.push(...add.map((entry) => document.createNode(entry)));
        items.flow = false;
        if (items !== document.contents && !document.comment) document.commentBefore ??= ` ${heading}`;
        document.contents = items;
        await writeAtomically(path, document.toString({ lineWidth: 0 }));
      }),
  };
}
