import { z } from 'zod';
import { configSchema } from '../src/core/config.ts';
import { AMERICAN } from '../src/core/load-scenario.ts';
import { scenarioSchema } from '../src/core/scenario.ts';

export type Schema = z.core.JSONSchema.BaseSchema;

export function jsonSchema(schema: z.ZodType): Schema {
  return z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
}

/** JSON Schemas for editors, by file name. They give keys and types; `duress validate` knows the other rules. */
export function editorSchemas(): Record<string, Schema> {
  const { $schema, properties = {}, ...rest } = jsonSchema(scenarioSchema);
  const american = Object.entries(AMERICAN).map(([british, own]) => [own, properties[british]]);
  const scenario = { ...rest, properties: { ...properties, ...Object.fromEntries(american) } };
  const one = { $ref: '#/definitions/scenario' };
  return {
    'config.json': { title: 'duress.yaml', ...jsonSchema(configSchema) },
    'scenario.json': {
      title: 'Duress scenarios',
      $schema,
      anyOf: [one, { type: 'array', items: one }],
      definitions: { scenario },
    },
  };
}
