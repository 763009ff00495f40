import type { EventSink } from '../core/events.ts';
import type { Coverage } from '../core/surface.ts';
import { totalUsage, type Usage } from '../core/usage.ts';
import { openProject } from '../project/project.ts';
import { withReaders } from '../runs/context.ts';
import { type SubjectOptions, subjectFor } from '../runs/subjects.ts';
import { withStore } from '../store/open-store.ts';
import { cover } from './coverage.ts';
import { ensureMap } from './current.ts';

export interface MapOptions extends SubjectOptions {
  /** Ask the model again, though this version is mapped. What is on the map stays. */
  again?: boolean;
  onEvent?: EventSink;
  signal?: AbortSignal;
}

/** Lists where a mistake of the agent's is costly, worst first, with what has tested each place. */
export async function map(options: MapOptions = {}): Promise<Coverage & { usage: Usage }> {
  const project = openProject(options);
  return withStore(project, (db) =>
    withReaders(project, options, async (readerOf, spend) => {
      const records = { db, dir: project.dir };
      const subject = await subjectFor(project, db, options.name);
      const { coverage } = await cover(records, await ensureMap(records, subject, () => readerOf('author'), options));
      return { ...coverage, usage: totalUsage(spend) };
    }),
  );
}
