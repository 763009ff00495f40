import { UsageError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import type { Subject } from '../core/subject.ts';
import type { SurfaceMap } from '../core/surface.ts';
import type { Reader, Records } from '../issues/file.ts';
import { unanswered } from '../runs/context.ts';
import type { Database } from '../store/schema.ts';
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
export async function currentMap(db: Database, dir: string, agent: string): Promise<Mapped | undefined> {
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
export async function ensureMap(
  { db, dir }: Records,
  subject: Subject,
  author: () => Promise<Reader>,
  { again, onEvent }: { again?: boolean; onEvent?: EventSink } = {},
): Promise<Mapped> {
  const stored = await loadMap(db, subject.agent);
  if (stored?.version === subject.version && !again) return withEdits(stored, dir);
  // A mistake in the project's file comes up before anything is spent.
  checkEdits(subject, dir);
  const { model, prompts } = await author();
  onEvent?.({ type: 'run.progress', label: 'Mapping the surfaces' });
  const drawn = await drawMap(subject, stored, model, prompts).catch(unanswered);
  await saveMap(db, drawn.map);
  const { map, warnings } = withEdits(drawn.map, dir);
  return { map, warnings: [...drawn.warnings, ...warnings] };
}
