import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { type Located, within } from '../core/document.ts';
import type { UsageError } from '../core/errors.ts';
import type { Citation } from '../core/finding.ts';
import { choice, parseWith, problemsError, strict, text } from '../core/schema.ts';
import { instructionsOf, type Subject } from '../core/subject.ts';
import { suggest } from '../core/suggest.ts';
import { basisOf, SURFACE_KINDS, type Surface, type SurfaceMap, wordingOf, worstFirst } from '../core/surface.ts';
import { readDocuments } from '../project/files.ts';
import type { Project } from '../project/project.ts';
import { mapSourceOf } from './draw.ts';
import { nearestSentence } from './remap.ts';

export const SURFACES_FILE = 'duress.surfaces.yaml';

const FROM_1_TO_5 = 'must be a whole number from 1 to 5, the worst.';

const entrySchema = strict({
  id: text,
  title: text.optional(),
  kind: choice(SURFACE_KINDS).optional(),
  consequence: z.number().int(FROM_1_TO_5).min(1, FROM_1_TO_5).max(5, FROM_1_TO_5).optional(),
  rule: text.optional(),
  tool: text.optional(),
  drop: z.boolean().optional(),
});

function refusal(entry: Located, key: string, message: string): UsageError {
  return problemsError(entry, [{ path: [key], message }]);
}

/** The one sentence that holds these words. */
function cited(words: string, { sentences }: SurfaceMap, entry: Located): Citation {
  const wanted = wordingOf(words);
  const whole = sentences.find(({ quote }) => wordingOf(quote) === wanted);
  const [first, second] = whole ? [whole] : sentences.filter(({ quote }) => wordingOf(quote).includes(wanted));
  if (first && !second) return first;
  if (first && second) {
    const places = [first, second].map(({ path, line }) => `${path}:${line}`).join(' and ');
    throw refusal(entry, 'rule', `these words are in both ${places}. Quote more of the sentence.`);
  }
  const near = nearestSentence(words, sentences);
  const fix = near
    ? `The nearest is ${near.path}:${near.line}: ${near.quote}`
    : 'Quote one sentence, or a part of one.';
  throw refusal(entry, 'rule', `no sentence of the instructions has these words. ${fix}`);
}

function entriesIn(dir: string): Located[] {
  const name = [SURFACES_FILE, 'duress.surfaces.yml'].find((file) => existsSync(join(dir, file)));
  return (name ? readDocuments(join(dir, name), name) : []).flatMap((document) =>
    parseWith(z.array(z.unknown()), document).map((_, index) => within(document, index)),
  );
}

/** The map with the project's own additions, edits and drops. Their citations are verified like any other. */
export function withEdits(map: SurfaceMap, dir: string): { map: SurfaceMap; warnings: string[] } {
  const surfaces = new Map(map.surfaces.map((surface) => [surface.id, surface]));
  const warnings: string[] = [];
  const seen = new Set<string>();
  for (const entry of entriesIn(dir)) {
    const { id, rule: words, tool: name, drop, ...fields } = parseWith(entrySchema, entry);
    if (seen.has(id)) throw refusal(entry, 'id', `"${id}" is listed twice. Merge the two entries.`);
    seen.add(id);
    const rule = words === undefined ? undefined : cited(words, map, entry);
    const names = map.tools.map((tool) => tool.name);
    const tool = map.tools.find((one) => one.name === name);
    if (name && !tool) throw refusal(entry, 'tool', `the agent has no tool "${name}". ${suggest(name, names)}`);

    const source = rule ?? (surfaces.get(id)?.rule ? undefined : tool);
    const basis = source && basisOf(source);
    const mapped = surfaces.get(id) ?? [...surfaces.values()].find((one) => one.basis === basis && !one.edited);
    if (mapped) surfaces.delete(mapped.id);
    else if (!basis) {
      const fix = `${suggest(id, [...surfaces.keys()])} To add one, give it a rule or a tool.`;
      warnings.push(`${entry.place(['id'])}: the map has no surface "${id}", so this entry does nothing. ${fix}`);
    }
    const known = basis ?? mapped?.basis;
    if (drop || !known) continue;
    const surface: Surface = {
      title: rule?.quote ?? `Misuses ${name}`,
      kind: 'conditional',
      consequence: 3,
      ...mapped,
      ...fields,
      id,
      rule: rule ?? mapped?.rule ?? null,
      tool: name ?? mapped?.tool ?? null,
      basis: known,
      edited: true,
    };
    surfaces.set(id, surface);
  }
  return { map: { ...map, surfaces: worstFirst([...surfaces.values()]) }, warnings };
}

/** Refuses a file that could not be applied to any map of this version. It needs no map and no model. */
export function checkEdits(subject: Subject, { dir, secrets }: Project): void {
  // A production-only agent's instructions may be in its conversations alone.
  if (!instructionsOf(subject)) for (const entry of entriesIn(dir)) parseWith(entrySchema, entry);
  else withEdits({ ...subject, ...mapSourceOf(subject, secrets), mapped_at: '', surfaces: [], retired: [] }, dir);
}
