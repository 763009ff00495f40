import type { EventSink } from '../core/events.ts';
import type { Coverage } from '../core/surface.ts';
import { totalUsage, type Usage } from '../core/usage.ts';
import { recordsIn } from '../issues/records.ts';
import { withContext } from '../runs/context.ts';
import { type SubjectOptions, subjectFor } from '../runs/subjects.ts';
import { cover, scopeOf } from './coverage.ts';
import { ensureMap } from './current.ts';

export interface MapOptions extends SubjectOptions {
  /** Ask the model again, though this version is mapped. What is on the map stays. */
  again?: boolean;
  onEvent?: EventSink;
  signal?: AbortSignal;
}

/** Lists where a mistake of the agent's is costly, worst first, with what has tested each place. */
export function map(options: MapOptions = {}): Promise<Coverage & { usage: Usage }> {
  return withContext(options, async (context) => {
    const records = await recordsIn(context);
    const subject = await subjectFor(context.project, records.db, options.name);
    const { coverage } = await cover(
      records,
      await ensureMap(context, subject, options.again),
      scopeOf(context.project.agent, options.configuration),
    );
    return { ...coverage, usage: totalUsage(context.meter.spend) };
  });
}
