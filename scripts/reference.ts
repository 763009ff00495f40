import type { Command, Option } from 'commander';
import type { Io } from '../src/cli/io.ts';
import { programOf } from '../src/cli/main.ts';
import { configSchema } from '../src/core/config.ts';
import { scenarioSchema } from '../src/core/scenario.ts';
import { jsonSchema, type Schema } from './editor-schemas.ts';

const code = (text: unknown): string => `\`${text}\``;
const linkTo = (title: string): string => `[${title}](#${title.toLowerCase()})`;
const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
const oneOf = (values: unknown[]): string => `Takes ${values.map(code).join(', ')}.`;
const entry = (name: string, ...parts: unknown[]): string => `- ${code(name)}: ${parts.filter(Boolean).join(' ')}`;

function flagList(options: Option[]): string {
  return options
    .filter(({ hidden }) => !hidden)
    .map(({ flags, description, argChoices }) => entry(flags, sentence(description), argChoices && oneOf(argChoices)))
    .join('\n');
}

const groupOf = ({ helpGroupHeading = '' }: Option): string => helpGroupHeading.replace(':', '');
const groupsOf = ({ options }: Command): string[] => [...new Set(options.map(groupOf).filter(Boolean))];
const flagsIn = (group: string, { options }: Command): string =>
  flagList(options.filter((option) => groupOf(option) === group));

function commandSection(own: Command): string[] {
  const [, ...groups] = groupsOf(own);
  const operands = own.registeredArguments.filter(({ description }) => description);
  return [
    `### ${own.name()}`,
    [
      `${code(`duress ${own.name()}${own.usage().replace('[options]', '')}`)}:`,
      sentence(own.description()),
      ...(groups.length > 0 ? [`Shares ${groups.map(linkTo).join(', ')}.`] : []),
    ].join(' '),
    [...operands.map((operand) => entry(operand.name(), sentence(operand.description))), flagsIn('', own)].join('\n'),
  ];
}

function flagSections(commands: readonly Command[]): string[] {
  const shared = new Map(commands.flatMap((own) => groupsOf(own).map((group) => [group, flagsIn(group, own)])));
  return [
    '## Shared flags',
    'Every command takes the common flags.',
    ...[...shared].flatMap(([group, flags]) => [`### ${group}`, flags]),
    '## Commands',
    ...commands.flatMap(commandSection),
  ];
}

/** The schema, and all that its value may be or be a list of. */
function formsOf(schema: Schema): Schema[] {
  const inner = [schema.anyOf, schema.oneOf, schema.items, schema.additionalProperties].flat();
  return [schema, ...inner.filter((own) => typeof own === 'object').flatMap(formsOf)];
}

const keysOf = ({ properties = {} }: Schema) => Object.entries(properties) as [string, Schema][];

function shapeOf(schema: Schema): string {
  const keys = keysOf(schema).map(([key, own]) => (own.const ? `${key}: ${own.const}` : key));
  return code(`{ ${keys.join(', ')} }`);
}

/** An entry for each key. A key with no description must be an object whose own keys have one. */
function keyEntries(schema: Schema, titled: Map<string, Schema>, prefix = ''): string[] {
  return keysOf(schema).flatMap(([key, own]) => {
    if (!own.description && own.properties) return keyEntries(own, titled, `${prefix}${key}.`);
    if (!own.description) throw new Error(`The key ${prefix}${key} has no description. Add one with .describe().`);
    const forms = formsOf(own);
    const objects = forms.filter(({ properties }) => properties);
    const [named] = objects.filter(({ title }) => title);
    if (named?.title) titled.set(named.title, named);
    const values = forms.flatMap((form) => form.enum ?? []);
    return entry(
      prefix + key,
      own.description,
      named?.title ? `See ${linkTo(named.title)}.` : objects.length > 0 && `As ${objects.map(shapeOf).join(' or ')}.`,
      values.length > 0 && !own.anyOf && oneOf(values),
      String(own.default ?? '') && `Default: ${code(own.default)}.`,
    );
  });
}

/** A file's keys, and then a section for each object in it that has a title. */
function keySections(heading: string, about: string, schema: Schema): string[] {
  const titled = new Map<string, Schema>();
  const sections = [`## ${heading}`, about, keyEntries(schema, titled).join('\n')];
  for (const [title, own] of titled) sections.push(`### ${title}`, keyEntries(own, titled).join('\n'));
  return sections;
}

/** docs/reference.md, from the commands' help and the descriptions in the schemas. */
export function reference(): string {
  const sections = [
    '# Reference',
    'Every [flag](#shared-flags), [key of the config](#the-config) and [key of a scenario](#a-scenario). ' +
      '`npm run generate` writes this page from the code.',
    ...flagSections(programOf({} as Io).commands),
    ...keySections(
      'The config',
      '`duress.yaml` is optional, and is looked for from the current folder upwards. Paths are relative to it. ' +
        "Editors can use the package's `schemas/config.json` and `schemas/scenario.json`.",
      jsonSchema(configSchema),
    ),
    ...keySections('A scenario', '[Scenarios](scenarios.md) shows each kind.', jsonSchema(scenarioSchema)),
  ];
  return `${sections
    .map((section) => section.trim())
    .filter(Boolean)
    .join('\n\n')}\n`;
}
