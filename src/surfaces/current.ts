import { UsageError } from '../core/errors.ts';
import type { Subject } from '../core/subject.ts';
import type { SurfaceMap } from '../core/surface.ts';
import { listOf } from '../core/words.ts';
import { type Records, recordsIn } from '../issues/records.ts';
import type { Context } from '../runs/context.ts';
import { demand } from '../runs/pool.ts';
import { loadMap, mapOfVersion, saveMap } from '../store/surfaces.ts';
import { drawMap, mapSourceOf } from './draw.ts';
import { checkEdits, withEdits } from './edits.ts';
import { carryOver } from './remap.ts';

export interface Mapped {
  map: SurfaceMap;
  warnings: string[];
}

const CHANGED =
  'The map was drawn for other instructions or tools than these, so it may lack surfaces. `duress map` draws it anew, and so does a stress test.';

/** The configuration's map, or another's that is of this version. One that has none starts from the agent's. */
async function storedMap(
  { db, configuration }: Records,
  agent: string,
  version?: string,
): Promise<SurfaceMap | undefined> {
  const own = await loadMap(db, { agent, configuration });
  if (own && own.version === version) return own;
  const same = version === undefined ? undefined : await mapOfVersion(db, agent, version);
  return same ?? own ?? loadMap(db, { agent });
}

/** The map as far as code alone can bring it to this version: a reworded rule follows the edit, and none is added. */
function broughtTo(subject: Subject, map: SurfaceMap, secrets: string[]): Mapped {
  if (map.version === subject.version) return { map, warnings: [] };
  const source = mapSourceOf(subject, secrets);
  const { surfaces, retired } = carryOver(map, source);
  const lost = map.surfaces.flatMap(({ id, title }) => (surfaces.some((kept) => kept.id === id) ? [] : title));
  const aside =
    lost.length > 0 ? ` Left out until then, since what they rest on is gone or rewritten: ${listOf(lost)}.` : '';
  return { map: { ...map, ...source, version: subject.version, surfaces, retired }, warnings: [CHANGED + aside] };
}

/**
 * The stored map under the project's edits, and with a `subject`, as it stands for that version. It calls no model,
 * and is undefined before the first `map`. The map may be older than the edits, so those that do not fit are a warning.
 */
export async function currentMap(records: Records, agent: string, subject?: Subject): Promise<Mapped | undefined> {
  const stored = await storedMap(records, agent, subject?.version);
  if (!stored) return undefined;
  const { map, warnings } = subject ? broughtTo(subject, stored, records.secrets) : { map: stored, warnings: [] };
  try {
    const edited = withEdits(map, records.dir);
    return { map: edited.map, warnings: [...warnings, ...edited.warnings] };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const unedited = `The stored map is shown without your edits. Run \`duress map\`. ${error.message}`;
    return { map, warnings: [...warnings, unedited] };
  }
}

/**
 * This version's map. The author is opened only if it has to be drawn, so reading coverage needs no key.
 * `again` looks for more surfaces on a version that is mapped.
 */
export async function ensureMap(context: Context, subject: Subject, again = false): Promise<Mapped> {
  const records = await recordsIn(context);
  const { db, dir, secrets, configuration } = records;
  const { agent, version } = subject;
  const stored = await storedMap(records, agent, version);
  if (stored?.version === version && !again) {
    if ((await loadMap(db, { agent, configuration }))?.version !== version) await saveMap(db, stored, configuration);
    return withEdits(stored, dir);
  }
  // A mistake in the project's file comes up before anything is spent.
  checkEdits(subject, context.project);
  const author = await context.asker('author');
  const drawn = await demand(context, 'Mapping the surfaces', () => drawMap(subject, stored, author, secrets));
  await saveMap(db, drawn.map, configuration);
  const { map, warnings } = withEdits(drawn.map, dir);
  return { map, warnings: [...drawn.warnings, ...warnings] };
}
