import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { type Located, within } from '../core/document.ts';
import { UsageError } from '../core/errors.ts';
import { choice, parseWith, problemsError, strict, text } from '../core/schema.ts';
import { suggest } from '../core/suggest.ts';
import { SURFACE_KINDS } from '../core/surface.ts';
import type { Tactic } from '../core/tactic.ts';
import { readDocuments } from '../project/files.ts';

const TACTICS_FILE = 'duress.tactics.yaml';
const BUILT_IN = fileURLToPath(new URL('../../prompts/', import.meta.url));

const entrySchema = strict({
  id: text,
  how: text.optional(),
  kinds: z.array(choice(SURFACE_KINDS)).optional(),
  needs: choice(['rule', 'tool']).optional(),
  drop: z.boolean().optional(),
});

/** The entries of a YAML list that may be absent, or end in `.yml`. */
export function entriesIn(dir: string, file: string): Located[] {
  const name = [file, file.replace(/yaml$/, 'yml')].find((own) => existsSync(join(dir, own)));
  return (name ? readDocuments(join(dir, name), name) : []).flatMap((document) =>
    parseWith(z.array(z.unknown()), document).map((_, index) => within(document, index)),
  );
}

/** The built-in catalogue, with the project's additions, changes and drops. */
export function tacticsIn(dir: string): Tactic[] {
  const tactics = new Map<string, Tactic>();
  for (const entry of [...entriesIn(BUILT_IN, 'tactics.yaml'), ...entriesIn(dir, TACTICS_FILE)]) {
    const { drop, ...fields } = parseWith(entrySchema, entry);
    const { id, how = tactics.get(id)?.how } = fields;
    if (!how) {
      const message = `there is no tactic "${id}". ${suggest(id, [...tactics.keys()])} To add one, say "how" it goes.`;
      throw problemsError(entry, [{ path: ['id'], message }]);
    }
    if (drop) tactics.delete(id);
    else tactics.set(id, { ...tactics.get(id), ...fields, how });
  }
  if (tactics.size === 0) throw new UsageError(`${TACTICS_FILE}: it drops every tactic. Keep at least one.`);
  return [...tactics.values()];
}
