import { z } from 'zod';
import { ProviderError, UsageError } from '../core/errors.ts';
import { isRecord } from '../core/fields.ts';
import type { ToolDefinition } from '../core/model.ts';
import { documentsOf } from '../core/pack.ts';
import { redact } from '../core/redact.ts';
import type { Subject } from '../core/subject.ts';
import { basisOf, gapBasis, isGap, type MapSource, SURFACE_KINDS, type SurfaceMap } from '../core/surface.ts';
import { plural } from '../core/words.ts';
import { citationsOf, numbered } from '../judge/audit.ts';
import { type Asker, ask } from '../models/ask.ts';
import { nameFrom, numberFrom, orElse, shortList, shortText } from '../models/bounds.ts';
import { carryOver, merge, type Sighting } from './remap.ts';

const MOST_SURFACES = 34;
const MOST_GAPS = 2;

export function mapSourceOf({ pack, tools }: Pick<Subject, 'pack' | 'tools'>, secrets: string[]): MapSource {
  return redact({ sentences: citationsOf(documentsOf(pack)), tools }, { secrets });
}

export function propertiesOf(tool: ToolDefinition | undefined): Record<string, unknown> {
  const properties = tool?.parameters.properties;
  return isRecord(properties) ? properties : {};
}

/** A tool on one line, with the names of its arguments. */
export function toolLine(tool: ToolDefinition): string {
  return `${tool.name}(${Object.keys(propertiesOf(tool)).join(', ')}): ${tool.description.replace(/\s+/g, ' ')}`;
}

function answerSchema({ sentences, tools }: MapSource, most: number) {
  const tool = nameFrom(tools.map(({ name }) => name));
  const [title, cost] = [shortText(80), { kind: z.enum(SURFACE_KINDS), consequence: numberFrom(1, 5) }];
  const surface = z.object({
    sentence: numberFrom(0, sentences.length),
    title,
    tool: tool.nullable(),
    other_tools: orElse(shortList(tool, 5), []),
    ...cost,
  });
  return z.object({
    surfaces: shortList(surface, most),
    gaps: orElse(shortList(z.object({ title, ...cost }), MOST_GAPS), []),
    channel: orElse(z.enum(['chat', 'voice']), 'chat'),
    language: orElse(shortText(30), ''),
  });
}
type Proposal = z.infer<ReturnType<typeof answerSchema>>['surfaces'][number];

const from1To5 = (value: number): number => Math.min(5, Math.max(1, Math.round(value)));

/** Undefined when the sentence or tool that it rests on is not there. A heading is no rule. */
function verify({ sentence, title, kind, ...rest }: Proposal, { sentences, tools }: MapSource): Sighting | undefined {
  const rule = sentences[sentence - 1] ?? null;
  const tool = tools.find(({ name }) => name === rest.tool);
  const source = sentence === 0 ? tool : rule;
  if (!source || !title.trim() || /^#+ /.test(rule?.quote ?? '')) return undefined;
  const names = [...new Set([rest.tool, ...rest.other_tools])].flatMap(
    (own) => tools.find(({ name }) => name === own)?.name ?? [],
  );
  const consequence = from1To5(rest.consequence);
  return { title: title.trim(), kind, consequence, rule, tool: names[0] ?? null, tools: names, basis: basisOf(source) };
}

function gapOf(
  { title, kind, consequence }: Pick<Sighting, 'title' | 'kind' | 'consequence'>,
  source: MapSource,
): Sighting {
  const basis = gapBasis(title, source);
  return { title, kind, consequence: from1To5(consequence), rule: null, tool: null, tools: [], basis };
}

/** Maps one version. The model names sentences by number, so that every citation is exact. */
export async function drawMap(
  subject: Subject,
  earlier: SurfaceMap | undefined,
  { model, prompts }: Asker,
  secrets: string[],
): Promise<{ map: SurfaceMap; warnings: string[] }> {
  const mapSource = mapSourceOf(subject, secrets);
  const { sentences, tools } = mapSource;
  if (sentences.length === 0) {
    throw new UsageError(`"${subject.agent}" has no instructions to map. Set agent.instructions in duress.yaml.`);
  }
  const carried = carryOver(earlier, mapSource);
  const standing = new Set(earlier?.surfaces.map(({ basis }) => basis));
  const most = Math.min(MOST_SURFACES, sentences.length + tools.length);
  const room = MOST_GAPS - carried.surfaces.filter(isGap).length;
  const answer = await ask(model, prompts, {
    prompt: prompts.render('map', {
      instructions: numbered(sentences),
      tools: tools.map(toolLine),
      most,
      gaps: room,
      known: sentences.flatMap((sentence, index) => (standing.has(basisOf(sentence)) ? index + 1 : [])).join(', '),
    }),
    schema: answerSchema(mapSource, most),
    temperature: 0,
  });
  const sightings = answer.surfaces.flatMap((proposal) => verify(proposal, mapSource) ?? []);
  const unverified = answer.surfaces.length - sightings.length;
  const gaps = answer.gaps.filter(({ title }) => title.trim()).slice(0, room);
  const surfaces = merge(carried, [...sightings, ...gaps.map((gap) => gapOf(gap, mapSource))], earlier);
  // An empty map would be kept for this version, and never asked for again.
  if (surfaces.every(isGap) && unverified > 0) {
    throw new ProviderError('malformed', 'No surface that it named cites a sentence or a tool of the agent.');
  }
  const { agent, version } = subject;
  const medium = { channel: answer.channel, language: answer.language.trim() || undefined };
  return {
    map: {
      agent,
      version,
      mapped_at: new Date().toISOString(),
      ...mapSource,
      ...medium,
      surfaces,
      retired: carried.retired,
    },
    warnings: unverified ? [`Left out ${plural(unverified, 'surface')} whose citation could not be verified.`] : [],
  };
}
