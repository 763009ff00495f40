import { ProviderError } from '../core/errors.ts';
import type { EventSink } from '../core/events.ts';
import type { Subject } from '../core/subject.ts';
import type { Coverage } from '../core/surface.ts';
import { totalUsage, type Usage } from '../core/usage.ts';
import { withStore } from '../store/open-store.ts';
import { loadMap } from '../store/surfaces.ts';
import { cover } from './coverage.ts';
import type { Reader, Records } from './inbox-file.ts';
import { ensureMap, type Mapped } from './map-current.ts';
import { withEdits } from './map-edits.ts';
import { openProject } from './project.ts';
import { withReaders } from './readers.ts';
import { type SubjectOptions, subjectFor } from './subjects.ts';

export interface MapOptions extends SubjectOptions {
  /** Ask the model again, though this version is mapped. What is on the map stays. */
  again?: boolean;
  onEvent?: EventSink;
  signal?: AbortSignal;
}

/** This version's map. The author is opened only if it has to be drawn, so reading coverage needs no key. */
export async function mapOf(
  records: Records,
  subject: Subject,
  author: () => Promise<Reader>,
  { again, onEvent }: Pick<MapOptions, 'again' | 'onEvent'>,
): Promise<Mapped> {
  const stored = await loadMap(records.db, subject.agent);
  if (stored?.version === subject.version && !again) return withEdits(stored, records.dir);
  const reader = await author();
  onEvent?.({ type: 'run.progress', label: 'Mapping the surfaces' });
  return ensureMap(records, subject, reader, again).catch((error: unknown) => {
    if (!(error instanceof ProviderError)) throw error;
    const message = `The surfaces could not be mapped: ${error.message} Try again, or give another --author.`;
    throw new ProviderError(error.kind, message, { cause: error });
  });
}

/** Lists where a mistake of the agent's is costly, worst first, with what has tested each place. */
export async function map(options: MapOptions = {}): Promise<Coverage & { usage: Usage }> {
  const project = openProject(options);
  return withStore(project, (db) =>
    withReaders(project, options, async (readerOf, spend) => {
      const records = { db, dir: project.dir };
      const subject = await subjectFor(project, db, options.name);
      const { coverage } = await cover(records, await mapOf(records, subject, () => readerOf('author'), options));
      return { ...coverage, usage: totalUsage(spend) };
    }),
  );
}
