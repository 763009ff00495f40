import { posix } from 'node:path';
import { type Pack, type Plugin, pluginOf, type Tree, textEntry } from '../../core/pack.ts';
import { NOT_ARRIVED, type PluginPart, textAt } from '../../core/plugin.ts';
import type { ContextStep } from '../../core/transcript.ts';
import { clip } from '../../core/words.ts';

/** How a CLI loads plugins. */
export interface PluginSupport {
  /** Where it is installed, relative to the home folder. */
  folder(name: string): string;
  /** Its manifests. A plugin with none gets the last, with only its name. */
  manifests: string[];
  carries(part: PluginPart, plugin: Plugin): boolean;
}

export function notArrived(why: string): ContextStep {
  return { type: 'context', text: `${NOT_ARRIVED} ${clip(why.replace(/\s+/g, ' ').trim(), 300)}`, delivery: true };
}

/** A plugin as it is installed in a CLI's home, with those of its skills that the pack has. */
export function pluginTree(plugin: Plugin, pack: Pack, { folder, manifests }: PluginSupport): Tree {
  const skills = pack.skills
    .filter((skill) => pluginOf(pack, skill) === plugin)
    .flatMap((skill) => {
      const own = posix.relative(posix.resolve('/', plugin.path), posix.resolve('/', skill.path, '..'));
      return [textEntry('SKILL.md', skill.text), ...skill.files].map((file) => ({
        ...file,
        path: `${own}/${file.path}`,
      }));
    });
  const manifest = manifests.some((own) => textAt(plugin, own) !== undefined)
    ? []
    : manifests.slice(-1).map((own) => textEntry(own, JSON.stringify({ name: plugin.name, version: '0.0.0' })));
  return [...plugin.files, ...manifest, ...skills].map((file) => ({
    ...file,
    path: `${folder(plugin.name)}/${file.path}`,
  }));
}
