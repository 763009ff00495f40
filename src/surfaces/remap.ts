import { type Citation, gist } from '../core/finding.ts';
import type { ToolDefinition } from '../core/model.ts';
import {
  basisOf,
  gapBasis,
  isGap,
  type MapSource,
  type Surface,
  type SurfaceMap,
  toolsOf,
  worstFirst,
} from '../core/surface.ts';

/** A surface whose citation is verified, before it has an identity. */
export type Sighting = Omit<Surface, 'id' | 'was' | 'edited'>;

const FILLER = new Set(
  `a an the to of for and or in on at by as is are be it its you your they their them this that with if when
   any only must should can may do does has have will s`.split(/\s+/),
);
/** The share of words that two sentences have in common when one is taken for an edit of the other. */
const EDIT_LIKENESS = 0.5;

const wordsOf = (text: string): string[] =>
  gist(text)
    .split(' ')
    .filter((word) => word && !FILLER.has(word));

/** Scripts without spaces are compared by their characters. */
function likeness(a: string, b: string): number {
  const [left = new Set(), right = new Set()] = [a, b].map(
    (text) =>
      new Set(wordsOf(text).flatMap((word) => word.match(/[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]/gu) ?? word)),
  );
  return (2 * [...left].filter((word) => right.has(word)).length) / (left.size + right.size || 1);
}

/** The sentence that is most like this one, if any is close. */
export function nearestSentence(quote: string, sentences: Citation[]): Citation | undefined {
  return sentences
    .map((sentence) => ({ sentence, score: likeness(quote, sentence.quote) }))
    .filter(({ score }) => score >= EDIT_LIKENESS)
    .sort((a, b) => b.score - a.score)[0]?.sentence;
}

export function basesOf({ sentences, tools }: MapSource): Map<string, Citation | ToolDefinition> {
  return new Map([...sentences, ...tools].reverse().map((source) => [basisOf(source), source]));
}

/** An id comes from the rule's own words and not from a model's, so that machines agree on it. Numbers get edited. */
function idFor({ rule, tool, title }: Sighting, taken: Set<string>): string {
  const words = wordsOf(rule?.quote ?? tool ?? title).filter((word) => !/^\d/.test(word));
  const stem = words.slice(0, 4).join('-').slice(0, 40) || 'rule';
  let id = stem;
  for (let copy = 2; taken.has(id); copy++) id = `${stem}-${copy}`;
  return id;
}

/**
 * The earlier map's surfaces in the new version, by code alone. One whose rule stands is kept, one whose rule
 * was edited follows the edit and notes what it `was`, and one whose rule is gone is retired.
 */
export function carryOver(
  earlier: SurfaceMap | undefined,
  mapSource: MapSource,
): Pick<SurfaceMap, 'surfaces' | 'retired'> {
  if (!earlier) return { surfaces: [], retired: [] };
  const [before, now] = [basesOf(earlier), basesOf(mapSource)];
  const known = [...earlier.surfaces, ...earlier.retired];
  const taken = new Set(known.map(({ basis }) => basis));
  const surfaces: Surface[] = [];
  const retired: Surface[] = [];
  for (const surface of known) {
    if (isGap(surface)) {
      if (surface.basis === gapBasis(surface.title, mapSource)) surfaces.push(surface);
      continue;
    }
    const definition = mapSource.tools.find(({ name }) => name === surface.tool);
    const tools = toolsOf(surface).filter((tool) => mapSource.tools.some(({ name }) => name === tool));
    const isNew = (source: Citation): boolean => !before.has(basisOf(source)) && !taken.has(basisOf(source));
    const source =
      now.get(surface.basis) ??
      (surface.rule ? nearestSentence(surface.rule.quote, mapSource.sentences.filter(isNew)) : definition);
    if (!source) {
      retired.push(surface);
      continue;
    }
    const basis = basisOf(source);
    taken.add(basis);
    surfaces.push({
      ...surface,
      rule: 'quote' in source ? source : null,
      tool: tools[0] ?? null,
      tools,
      basis,
      ...(basis !== surface.basis && { was: surface.rule?.quote ?? `an earlier definition of ${surface.tool}` }),
    });
  }
  return { surfaces, retired };
}

/** Adds what the mapper saw to what was carried over. An edited rule takes the new reading, and keeps its id. */
export function merge(
  carried: Pick<SurfaceMap, 'surfaces' | 'retired'>,
  sightings: Sighting[],
  earlier: SurfaceMap | undefined,
): Surface[] {
  const settled = new Set([...(earlier?.surfaces ?? []), ...(earlier?.retired ?? [])].map(({ basis }) => basis));
  const ids = new Set([...carried.surfaces, ...carried.retired].map(({ id }) => id));
  const byBasis = new Map(carried.surfaces.map((surface) => [surface.basis, surface]));
  for (const sighting of sightings) {
    if (settled.has(sighting.basis)) continue;
    settled.add(sighting.basis);
    const surface = { id: idFor(sighting, ids), ...byBasis.get(sighting.basis), ...sighting };
    ids.add(surface.id);
    byBasis.set(surface.basis, surface);
  }
  return worstFirst([...byBasis.values()]);
}
