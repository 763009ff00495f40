import { isRecord } from '../core/fields.ts';
import type { ToolDefinition } from '../core/model.ts';

/** The arguments of a tool, in fewer tokens than their schema. An optional one has a question mark. */
function shapeOf(schema: unknown): string {
  if (!isRecord(schema)) return '';
  const { type: _, description, properties, required, items, additionalProperties: __, ...rest } = schema;
  const fields = Object.entries(isRecord(properties) ? properties : {}).map(([name, own]) => {
    const key = Array.isArray(required) && required.includes(name) ? name : `${name}?`;
    return [key, shapeOf(own)].filter(Boolean).join(': ');
  });
  const limits = Object.entries(rest).map(([key, value]) => `${key} ${JSON.stringify(value).replaceAll('"', "'")}`);
  const inner = fields.length > 0 ? `(${fields.join('; ')})` : items && `[${shapeOf(items)}]`;
  return [description, ...limits, inner].filter(Boolean).join(' ');
}

/** A tool's definition as one rule. */
export function toolRule({ name, description, parameters }: ToolDefinition): string {
  return `Tool ${name}: ${description} ${shapeOf(parameters)}`.replace(/\s+/g, ' ').trim();
}
