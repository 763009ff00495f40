import { z } from 'zod';
import type { Located } from '../core/document.ts';
import type { UsageError } from '../core/errors.ts';
import type { Citation } from '../core/finding.ts';
import { choice, parseWith, problemsError, strict, text } from '../core/schema.ts';
import { instructionsOf, type Subject } from '../core/subject.ts';
import { suggest } from '../core/suggest.ts';
import {
  basisOf,
  gapBasis,
  SURFACE_KINDS,
  type Surface,
  type SurfaceMap,
  toolsOf,
  wordingOf,
  worstFirst,
} from '../core/surface.ts';
import type { Project } from '../project/project.ts';
import { mapSourceOf } from './draw.ts';
import { nearestSentence } from './remap.ts';
import { entriesIn, tacticsIn } from './tactics.ts';

export const SURFACES_FILE = 'duress.surfaces.yaml';

const FROM_1_TO_5 = 'must be a whole number from 1 to 5, the worst.';

const entrySchema = strict({
  id: text,
  title: text.optional(),
  kind: choice(SURFACE_KINDS).optional(),
  consequence: z.number().int(FROM_1_TO_5).min(1, FROM_1_TO_5).max(5, FROM_1_TO_5).optional(),
  rule: text.optional(),
  tool: text.optional(),
  tools: z.array(text).optional(),
  /** The instructions are silent on it. */
  gap: z.boolean().optional(),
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

/** The map with the project's own additions, edits and drops. Their citations are verified like any other. */
export function withEdits(map: SurfaceMap, dir: string): { map: SurfaceMap; warnings: string[] } {
  const surfaces = new Map(map.surfaces.map((surface) => [surface.id, surface]));
  const warnings: string[] = [];
  const seen = new Set<string>();
  for (const entry of entriesIn(dir, SURFACES_FILE)) {
    const { id, rule: words, tool: first, tools: more, gap, drop, ...fields } = parseWith(entrySchema, entry);
    if (seen.has(id)) throw refusal(entry, 'id', `"${id}" is listed twice. Merge the two entries.`);
    seen.add(id);
    const rule = words === undefined ? undefined : cited(words, map, entry);
    const names = map.tools.map((tool) => tool.name);
    const given = [...new Set([first ?? [], more ?? []].flat())];
    const unknown = given.find((own) => !names.includes(own));
    if (unknown) {
      const message = `the agent has no tool "${unknown}". ${suggest(unknown, names)}`;
      throw refusal(entry, unknown === first ? 'tool' : 'tools', message);
    }
    const [name] = given;
    const tool = map.tools.find((one) => one.name === name);
    if (gap && (rule || tool || !fields.title))
      throw refusal(entry, 'gap', 'a gap has a title, which names the mistake, and no rule or tool.');

    const source = rule ?? (surfaces.get(id)?.rule ? undefined : tool);
    const basis = gap ? gapBasis(fields.title ?? '', map) : source && basisOf(source);
    const mapped = surfaces.get(id) ?? [...surfaces.values()].find((one) => one.basis === basis && !one.edited);
    if (mapped) surfaces.delete(mapped.id);
    else if (!basis) {
      const fix = `${suggest(id, [...surfaces.keys()])} To add one, give it a rule, a tool or "gap: true".`;
      warnings.push(`${entry.place(['id'])}: the map has no surface "${id}", so this entry does nothing. ${fix}`);
    }
    const known = basis ?? mapped?.basis;
    if (drop || !known) continue;
    const tools = name || gap || !mapped ? given : toolsOf(mapped);
    const surface: Surface = {
      title: rule?.quote ?? `Misuses ${name}`,
      kind: 'conditional',
      consequence: 3,
      ...mapped,
      ...fields,
      id,
      rule: gap ? null : (rule ?? mapped?.rule ?? null),
      tool: tools[0] ?? null,
      tools,
      basis: known,
      edited: true,
    };
    surfaces.set(id, surface);
  }
  return { map: { ...map, surfaces: worstFirst([...surfaces.values()]) }, warnings };
}

/** Refuses a file that could not be applied to any map of this version. It needs no map and no model. */
export function checkEdits(subject: Subject, { dir, secrets }: Project): void {
  tacticsIn(dir);
  // A production-only agent's instructions may be in its conversations alone.
  if (!instructionsOf(subject)) for (const entry of entriesIn(dir, SURFACES_FILE)) parseWith(entrySchema, entry);
  else withEdits({ ...subject, ...mapSourceOf(subject, secrets), mapped_at: '', surfaces: [], retired: [] }, dir);
}
