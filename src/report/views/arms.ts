import { structuredPatch } from 'diff';
import type { AgentSpec } from '../../core/config.ts';
import { hashOf } from '../../core/hash.ts';
import { settingsOf } from '../../core/model.ts';
import { documentsOf, pluginOf } from '../../core/pack.ts';
import type { Arm, Plan } from '../../core/plan.ts';
import { redact } from '../../core/redact.ts';
import { filesOf } from './files.ts';
import type { ArmDifferences, ArmView, FileChange } from './shapes.ts';

/** A report gets passed around, so of any other setting it says only that it differs: it may hold an address or a key. */
const SHOWN = new RegExp(
  `^(name|type|delivery|tools|tool_definitions|workspace_tools|allowed_tools|max_tool_rounds|timeout|channel|language|` +
    `handoffs|model\\.(name|api|stream|price|temperature|max_\\w+|timeout|context_tokens|thinking|reasoning_effort))$`,
);
const MOST_LINES = 2000;
const MOST_EDITS = 5000;

export function armViews({ arms }: Plan): ArmView[] {
  return arms.map(({ name, pack, agent: { type, model, delivery, max_tool_rounds, tool_definitions: tools } }) => {
    const { base_url: _, headers: __, ...settings } = settingsOf(model ?? '');
    return {
      name,
      configuration: { type, model: typeof model === 'object' ? settings : model, delivery, max_tool_rounds, tools },
      documents: documentsOf(pack).map(({ path, text }) => ({ path, text })),
    };
  });
}

function keysOf({ model, ...rest }: AgentSpec): Record<string, unknown> {
  const own = Object.entries(model ? settingsOf(model) : {}).map(([key, value]) => [`model.${key}`, value]);
  return { ...Object.fromEntries(own), ...rest };
}

/** The settings of one agent that the other does not share, as text. */
function settingsApart({ name, agent }: Arm, other: Arm): string {
  const theirs = keysOf(other.agent);
  return Object.entries(keysOf(agent))
    .filter(([key, value]) => value !== undefined && hashOf([value]) !== hashOf([theirs[key]]))
    .map(
      ([key, value]) => `${key}: ${SHOWN.test(key) ? JSON.stringify(value, null, 2) : `(${name}'s own, not shown)`}\n`,
    )
    .sort()
    .join('');
}

/** In which order, and from which plugin, the agent gets the files that both arms have. */
function orderOf({ pack }: Arm, other: Arm): string {
  const plugins = pack.plugins ?? [];
  const shared = new Set([...documentsOf(other.pack), ...(other.pack.plugins ?? [])].map(({ path }) => path));
  return [
    ...pack.instructions.map(({ path }) => [path, 'instructions']),
    ...pack.skills.map((skill) => [skill.path, pluginOf(pack, skill) ? 'skill of a plugin' : 'skill']),
    ...plugins.map(({ path }) => [path, 'plugin']),
  ]
    .flatMap(([path = '', kind]) => (shared.has(path) ? `${path} (${kind})\n` : []))
    .join('');
}

function changeOf(name: string, before: string | undefined, after: string | undefined): FileChange[] {
  if (before === after) return [];
  const options = { context: 2, maxEditLength: MOST_EDITS };
  const hunks = structuredPatch(name, name, before ?? '', after ?? '', '', '', options)?.hunks;
  const lines = hunks?.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]) ?? [];
  const shown = lines.filter((line) => line[0] !== '\\').slice(0, MOST_LINES);
  const note =
    !hunks || shown.length === MOST_LINES ? 'too many changes to show' : lines.length === 0 && 'an empty file';
  return [{ name, lines: note ? [...shown, `@@ ${note}`] : shown }];
}

/** All that is known to set two arms of a plan apart. */
export function differencesOf({ supplied }: Plan, base: Arm, candidate: Arm, secrets: string[]): ArmDifferences {
  const [before, after] = [filesOf(base.pack), filesOf(candidate.pack)];
  const files = [
    ...changeOf('Configuration', settingsApart(base, candidate), settingsApart(candidate, base)),
    ...changeOf('Order of the files', orderOf(base, candidate), orderOf(candidate, base)),
    ...[...new Set([...before.keys(), ...after.keys()])]
      .sort()
      .flatMap((path) => changeOf(path, before.get(path), after.get(path))),
  ];
  return { files: redact(files, { secrets }), supplied };
}
