import { resolve } from 'node:path';
import { type Located, within } from '../../core/document.ts';
import { UsageError } from '../../core/errors.ts';
import { isRecord } from '../../core/fields.ts';
import type { ToolDefinition } from '../../core/model.ts';
import { readDocuments } from '../../project/files.ts';

/** One definition in the shape of OpenAI, Anthropic or MCP. */
export function definitionOf({ value, place }: Located): ToolDefinition {
  const entry = isRecord(value) ? value : {};
  const tool = isRecord(entry.function) ? entry.function : entry;
  const { name, description } = tool;
  if (typeof name !== 'string' || !name.trim()) {
    throw new UsageError(`${place([])}: this tool has no name. Give each a name, a description and parameters.`);
  }
  const schema = tool.parameters ?? tool.input_schema ?? tool.inputSchema ?? {};
  if (!isRecord(schema) || (schema.type ?? 'object') !== 'object') {
    throw new UsageError(`${place([])}: the parameters of "${name}" must be a JSON Schema with type: object.`);
  }
  const parameters = { type: 'object', properties: {}, ...schema };
  return { name, description: typeof description === 'string' ? description : '', parameters };
}

/** A JSON or YAML file that holds a list of tools, an object with a `tools` list, or one tool. */
export function readDefinitions(file: string, dir: string): ToolDefinition[] {
  const documents = readDocuments(resolve(dir, file), file);
  if (documents.length === 0) throw new UsageError(`${file}: the file is empty. List the agent's tools in it.`);
  return documents.flatMap((document) => {
    const list = isRecord(document.value) && 'tools' in document.value ? within(document, 'tools') : document;
    return Array.isArray(list.value) ? list.value.map((_, at) => definitionOf(within(list, at))) : definitionOf(list);
  });
}
