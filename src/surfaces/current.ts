import { UsageError } from '../core/errors.ts';
import type { Subject } from '../core/subject.ts';
import type { SurfaceMap } from '../core/surface.ts';
import type { Records } from '../issues/records.ts';
import type { Context } from '../runs/context.ts';
import { demand } from '../runs/pool.ts';
import { loadMap, saveMap } from '../store/surfaces.ts';
import { drawMap } from './draw.ts';
import { checkEdits, withEdits } from './edits.ts';

export interface Mapped {
  map: SurfaceMap;
  warnings: string[];
}

/**
 * The stored map under the project's edits. It calls no model, and is undefined before the first `map`.
 * The map may be older than the edits, so those that do not fit it are a warning.
 */
export async function currentMap({ db, dir }: Records, agent: string): Promise<Mapped | undefined> {
  const map = await loadMap(db, agent);
  try {
    return map && withEdits(map, dir);
  } catch (error) {
    if (!map || !(error instanceof UsageError)) throw error;
    return { map, warnings: [`The stored map is shown without your edits. Run \`duress map\`. ${error.message}`] };
  }
}

/**
 * This version's map. The author is opened only if it has to be drawn, so reading coverage needs no key.
 * `again` looks for more surfaces on a version that is mapped.
 */
export async function ensureMap(context: Context, subject: Subject, again = false): Promise<Mapped> {
  const { dir, secrets } = context.project;
  const db = await context.store();
  const stored = await loadMap(db, subject.agent);
  if (stored?.version === subject.version && !again) return withEdits(stored, dir);
  // A mistake in the project's file comes up before anything is spent.
  checkEdits(subject, context.project);
  const author = await context.asker('author');
  const drawn = await demand(context, 'Mapping the surfaces', () => drawMap(subject, stored, author, secrets));
  await saveMap(db, drawn.map);
  const { map, warnings } = withEdits(drawn.map, dir);
  return { map, warnings: [...drawn.warnings, ...warnings] };
}
