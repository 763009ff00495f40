import { decoded, type Fields, fieldsOf, isRecord, recordsOf, stringOf } from './fields.ts';
import type { Plugin } from './pack.ts';

export const MANIFESTS = {
  claude: '.claude-plugin/plugin.json',
  codex: '.codex-plugin/plugin.json',
  gemini: 'gemini-extension.json',
};
export const HOOKS_FILE = 'hooks/hooks.json';
export const SERVERS_FILE = '.mcp.json';

type Files = Pick<Plugin, 'files'>;

export function textAt({ files }: Files, path: string): string | undefined {
  const entry = files.find((own) => own.path === path);
  if (entry && 'link' in entry) {
    const target = new URL(entry.link, `file:///${path}`).pathname;
    return textAt({ files }, decodeURIComponent(target.slice(1)));
  }
  return entry && 'base64' in entry ? Buffer.from(entry.base64, 'base64').toString() : undefined;
}

export const jsonAt = (plugin: Files, path: string): Fields => fieldsOf(decoded(textAt(plugin, path)));

/** The paths that a manifest gives under a key, from the plugin's folder. */
export function pathsIn(manifest: Fields, key: string): string[] {
  return [manifest[key]].flat().flatMap((own) => (typeof own === 'string' ? own.replace(/^\.\/|\/$/g, '') : []));
}

/** One command or prompt that runs on an event. */
export interface Hook {
  file: string;
  event: string;
  matcher?: string;
  command: string;
  /** Its group among the event's, and its place in that group. */
  at: [number, number];
}

/** The events of a file of hooks, or of a manifest that holds them itself. */
export function eventsIn(document: Fields): Fields {
  const hooks = fieldsOf(document.hooks);
  return isRecord(hooks.hooks) ? hooks.hooks : hooks;
}

function hooksIn(plugin: Files, file: string): Hook[] {
  return Object.entries(eventsIn(jsonAt(plugin, file))).flatMap(([event, groups]) =>
    recordsOf(groups).flatMap(({ matcher, hooks }, group) =>
      recordsOf(hooks).map(({ command, prompt, url }, index): Hook => {
        return {
          file,
          event,
          matcher: stringOf(matcher),
          command: stringOf(command, prompt, url) ?? '',
          at: [group, index],
        };
      }),
    ),
  );
}

/** The files that may hold hooks, by these manifests. */
export function hookFiles(plugin: Files, manifests = Object.values(MANIFESTS)): string[] {
  return [...new Set([HOOKS_FILE, ...manifests.flatMap((own) => [own, ...pathsIn(jsonAt(plugin, own), 'hooks')])])];
}

export const hooksOf = (plugin: Files, manifests?: string[]): Hook[] =>
  hookFiles(plugin, manifests).flatMap((file) => hooksIn(plugin, file));

/** The names of the MCP servers that the manifest or the usual file gives. */
export function serversOf(plugin: Files, manifest: string): string[] {
  const own = jsonAt(plugin, manifest);
  const files = [SERVERS_FILE, ...pathsIn(own, 'mcpServers')].map((file) => jsonAt(plugin, file));
  const lists = [own.mcpServers, ...files.map((file) => file.mcpServers ?? file)].filter(isRecord);
  return [...new Set(lists.flatMap((list) => Object.keys(list).filter((name) => isRecord(list[name]))))];
}

/** Something of a plugin, other than a skill, that an agent may or may not be able to load. */
export type PluginPart =
  | { kind: 'hook'; name: string; hook: Hook }
  | { kind: 'subagent' | 'command' | 'MCP server' | 'context file'; name: string };

export function partsOfPlugin(plugin: Files): PluginPart[] {
  const [claude, gemini] = [jsonAt(plugin, MANIFESTS.claude), jsonAt(plugin, MANIFESTS.gemini)];
  const filesIn = (key: string): string[] =>
    plugin.files
      .map(({ path }) => path)
      .filter((path) => [key, ...pathsIn(claude, key)].some((own) => `${path}/`.startsWith(`${own}/`)))
      .filter((path) => /\.(md|toml)$/.test(path));
  const servers = new Set(Object.values(MANIFESTS).flatMap((manifest) => serversOf(plugin, manifest)));
  return [
    ...hooksOf(plugin).map((hook) => ({ kind: 'hook' as const, name: hook.event, hook })),
    ...filesIn('agents').map((name) => ({ kind: 'subagent' as const, name })),
    ...filesIn('commands').map((name) => ({ kind: 'command' as const, name })),
    ...[...servers].map((name) => ({ kind: 'MCP server' as const, name })),
    ...pathsIn(gemini, 'contextFileName').map((name) => ({ kind: 'context file' as const, name })),
  ];
}

/** Starts what a trial says of a part that broke. Such a run cannot pass. */
export const NOT_ARRIVED = 'part of a plugin did not arrive:';
