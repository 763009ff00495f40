import { posix } from 'node:path';
import { type Fields, recordsOf } from '../../core/fields.ts';
import { makePack, type Pack, type Plugin, textEntry } from '../../core/pack.ts';
import { eventsIn, type Hook, hooksOf, jsonAt } from '../../core/plugin.ts';
import type { Part } from './ablation.ts';

function withoutHook(plugin: Plugin, { file, event, at: [group, index] }: Hook): Plugin {
  const document = jsonAt(plugin, file);
  const events = eventsIn(document);
  const groups = recordsOf(events[event]).flatMap((own, at): Fields[] => {
    const hooks = recordsOf(own.hooks).filter((_, place) => at !== group || place !== index);
    return hooks.length > 0 ? [{ ...own, hooks }] : [];
  });
  events[event] = groups.length > 0 ? groups : undefined;
  const entry = textEntry(file, JSON.stringify(document));
  return { ...plugin, files: plugin.files.map((own) => (own.path === file ? entry : own)) };
}

/** Each hook of each plugin. What a hook adds to the context is not known until it runs, so it has no size. */
export function hookParts({ instructions, skills, plugins = [] }: Pack): Part[] {
  return plugins.flatMap((plugin) =>
    hooksOf(plugin).map((hook, _, all) => {
      const alike = all.filter(({ event }) => event === hook.event);
      const others = plugins.map((own) => (own === plugin ? withoutHook(plugin, hook) : own));
      return {
        name: `${plugin.name} > ${hook.event} hook${alike.length > 1 ? ` ${alike.indexOf(hook) + 1}` : ''}`,
        place: posix.join(plugin.path, hook.file),
        words: 0,
        tokens: 0,
        without: makePack(instructions, skills, others),
      };
    }),
  );
}
