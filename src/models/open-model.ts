import type { EventSink } from '../core/events.ts';
import { type Model, type ModelSpec, settingsOf } from '../core/model.ts';
import { withPlainReplies } from './plain-reply.ts';
import type { Prompts } from './prompts.ts';
import { endpointOf, providerOf } from './providers.ts';
import { withPortableNames } from './tool-names.ts';

/** Refuses a spec that names no model. It needs neither the network nor a key. */
export function checkModel(spec: ModelSpec): void {
  providerOf(settingsOf(spec));
}

interface ModelOptions {
  /** What a `local/./model.gguf` is relative to. */
  dir?: string;
  emit?: EventSink;
  /** A local model is told of its tools in a prompt, which a project may override. */
  prompts?: Prompts;
}

/** A missing key is refused here, before anything is spent. A local model is downloaded and loaded here. */
export async function openModel(spec: ModelSpec, options: ModelOptions = {}): Promise<Model> {
  const { dir = process.cwd(), emit = () => {} } = options;
  const settings = settingsOf(spec);
  const { provider, model } = providerOf(settings);
  if (provider === 'local') {
    const { localModel } = await import('./local/local-model.ts');
    return withPlainReplies(await localModel(model, settings, { dir, emit, prompts: options.prompts }));
  }
  const endpoint = endpointOf(provider, model, settings);
  const { httpModel } = await import('./http/http-model.ts');
  return withPortableNames(withPlainReplies(await httpModel(endpoint, settings, emit)));
}
