import type { Subject } from '../core/subject.ts';
import type { SurfaceMap } from '../core/surface.ts';
import type { Database } from '../store/schema.ts';
import { loadMap, saveMap } from '../store/surfaces.ts';
import type { Reader, Records } from './inbox-file.ts';
import { drawMap } from './map-draw.ts';
import { checkEdits, withEdits } from './map-edits.ts';

export interface Mapped {
  map: SurfaceMap;
  warnings: string[];
}

/** The stored map under the project's edits. It calls no model, and is undefined before the first `map`. */
export async function currentMap(db: Database, dir: string, agent: string): Promise<Mapped | undefined> {
  const stored = await loadMap(db, agent);
  return stored && withEdits(stored, dir);
}

/** This version's map, which is drawn first if the stored one is of another. `again` looks for more on the same one. */
export async function ensureMap(
  { db, dir }: Records,
  subject: Subject,
  author: Reader,
  again = false,
): Promise<Mapped> {
  const stored = await loadMap(db, subject.agent);
  if (stored?.version === subject.version && !again) return withEdits(stored, dir);
  // A mistake in the project's file comes up before anything is spent.
  checkEdits(subject, dir);
  const drawn = await drawMap(subject, stored, author.model, author.prompts);
  await saveMap(db, drawn.map);
  const { map, warnings } = withEdits(drawn.map, dir);
  return { map, warnings: [...drawn.warnings, ...warnings] };
}
