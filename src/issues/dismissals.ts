import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isSeq, parseDocument, YAMLSeq } from 'yaml';
import { z } from 'zod';
import { oneAtATime } from '../core/in-turn.ts';
import { parseWith, strict, text } from '../core/schema.ts';
import { readDocuments, readText, writeAtomically } from '../project/files.ts';
import type { Dismissal } from './issues.ts';

export const DISMISSALS_FILE = 'duress.dismissed.yaml';

const HEADING =
  '# Issues that this project has decided not to act on. Commit this file. Remove an entry to reopen it.\n';

const dismissalsSchema = z.array(
  strict({
    id: text,
    agent: text,
    title: text,
    rule: z.string(),
    act: text,
    reason: text,
    at: text
      .refine((time) => !Number.isNaN(Date.parse(time)), 'must be a time, such as 2026-01-31T09:00:00Z.')
      .transform((time) => new Date(time).toISOString()),
  }),
);

function allDismissals(dir: string): Dismissal[] {
  const path = join(dir, DISMISSALS_FILE);
  if (!existsSync(path)) return [];
  return readDocuments(path, DISMISSALS_FILE).flatMap((located) => parseWith(dismissalsSchema, located));
}

export function dismissalsOf(dir: string, agent: string): Dismissal[] {
  return allDismissals(dir).filter((dismissal) => dismissal.agent === agent);
}

const inTurn = oneAtATime();

/** Drops some entries and adds others, one edit at a time. What a person wrote in the rest of the file stays. */
export function editDismissals(dir: string, drop: (entry: Dismissal) => boolean, add: Dismissal[] = []): Promise<void> {
  return inTurn(() => {
    const path = join(dir, DISMISSALS_FILE);
    const entries = allDismissals(dir);
    const document = parseDocument<YAMLSeq, false>(existsSync(path) ? readText(path, DISMISSALS_FILE) : HEADING);
    const list = isSeq(document.contents) ? document.contents : new YAMLSeq();
    list.items = list.items.filter((_, index) => !drop(entries[index] as Dismissal));
    list.items.push(...add.map((entry) => document.createNode(entry)));
    list.flow = false;
    if (list !== document.contents) [document.commentBefore, document.comment] = [HEADING.slice(1, -1), null];
    document.contents = list;
    return writeAtomically(path, document.toString({ lineWidth: 0 }));
  });
}
