import { UsageError } from '../../core/errors.ts';
import type { EventSink } from '../../core/events.ts';
import type { Model, ModelSettings } from '../../core/model.ts';

export async function localModel(name: string, _s: ModelSettings, _dir: string, _emit: EventSink): Promise<Model> {
  throw new UsageError(`local/${name}: the local provider is not built yet.`);
}
