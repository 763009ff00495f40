import { posix } from 'node:path';
import { ADAPTERS } from '../../agents/coding/adapters.ts';
import { type AgentSpec, isCliType } from '../../core/config.ts';
import { hashOf } from '../../core/hash.ts';
import { oncePer } from '../../core/once.ts';
import type { Plugin } from '../../core/pack.ts';
import type { Arm } from '../../core/plan.ts';
import { hooksOf, type PluginPart, partsOfPlugin, textAt } from '../../core/plugin.ts';
import { listOf } from '../../core/words.ts';

type Cast = Pick<Arm, 'agent' | 'pack'>;

const SCRIPT = /\$\{?(?:CLAUDE_PLUGIN_ROOT|PLUGIN_ROOT|extensionPath)\}*"?\/([\w./-]+)/g;

const scriptsOf = (command: string): string[] =>
  [...command.matchAll(SCRIPT)].map(([, path = '']) => posix.normalize(path));

function supportOf({ type, delivery }: AgentSpec) {
  return isCliType(type) && delivery === 'native' ? ADAPTERS[type].plugins : undefined;
}

function uncarried(plugin: Plugin, agent: AgentSpec): PluginPart[] {
  return partsOfPlugin(plugin).filter((part) => !supportOf(agent)?.carries(part, plugin));
}

function titleOf({ type, delivery }: AgentSpec): string {
  if (!isCliType(type)) return `An agent of type ${type}`;
  return ADAPTERS[type].title + (delivery === 'native' ? '' : ` with ${delivery} delivery`);
}

/** A hook whose script is not there fails, and most CLIs go on without a word. */
function missingScripts({ agent, pack }: Cast): string[] {
  return (pack.plugins ?? []).flatMap((plugin) => {
    const has = (script: string): boolean =>
      plugin.skills.some((skill) => posix.join(plugin.path, script).startsWith(`${posix.dirname(skill)}/`)) ||
      plugin.files.some(({ path }) => `${path}/`.startsWith(script.replace(/\/?$/, '/')));
    return hooksOf(plugin)
      .filter((hook) => supportOf(agent)?.carries({ kind: 'hook', name: hook.event, hook }, plugin))
      .flatMap(({ file, event, command }) =>
        scriptsOf(command)
          .filter((script) => !has(script))
          .map(
            (script) =>
              `${posix.join(plugin.path, file)}: the ${event} hook names ${script}, which is missing or ignored by git.`,
          ),
      );
  });
}

/** What no agent of the run is given, so that a change to it cannot show. */
const unseenOf = oncePer(({ agent, pack }: Cast): string =>
  hashOf(
    (pack.plugins ?? []).flatMap((plugin) =>
      uncarried(plugin, agent).map((part) => {
        if (part.kind === 'MCP server') return [part.name, textAt(plugin, '.mcp.json')];
        if (part.kind !== 'hook') return [part.name, textAt(plugin, part.name)];
        // A script may run its neighbours.
        const folders = scriptsOf(part.hook.command).map((script) => posix.dirname(script));
        return [part.hook, plugin.files.filter(({ path }) => folders.includes(posix.dirname(path)))];
      }),
    ),
  ),
);

/** What the arms' agents cannot load of their plugins. `distrust` withholds the pass where it would rest on that. */
export function pluginProblems(arms: Cast[]): { warnings: string[]; distrust?: string } {
  const lacking = arms.flatMap(({ agent, pack }) =>
    (pack.plugins ?? []).flatMap((plugin) => {
      const parts = [...new Set(uncarried(plugin, agent).map(({ kind, name }) => `the ${kind} ${name}`))];
      if (parts.length === 0) return [];
      return `${titleOf(agent)} cannot carry these parts of the plugin ${plugin.name}, so they are not tested: ${listOf(parts, 10)}.`;
    }),
  );
  const unconfirmed = arms.some(
    ({ agent, pack }) => agent.type === 'acp' && agent.delivery === 'native' && pack.instructions.length > 0,
  )
    ? [
        'An agent of type acp does not show whether it read AGENTS.md, where the instructions are put. If yours does not, use "delivery: inline".',
      ]
    : [];
  const missing = arms.flatMap(missingScripts);
  const hidden = arms.some((arm) =>
    arms.some((other) => other.agent.type === arm.agent.type && unseenOf(other) !== unseenOf(arm)),
  );
  const unseen = hidden
    ? ['The arms differ in a part of a plugin that this agent cannot carry. Compare them on one that can.']
    : [];
  return {
    warnings: [...new Set([...lacking, ...missing, ...unseen, ...unconfirmed])],
    distrust: [...missing, ...unseen][0],
  };
}
