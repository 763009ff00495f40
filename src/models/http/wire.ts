import { isRecord } from '../../core/hash.ts';
import type { ModelReply, ModelRequest, ToolCall } from '../../core/model.ts';
import type { Usage } from '../../core/usage.ts';
import { readArguments } from '../../transcripts/arguments.ts';

export interface WireReply extends Omit<ModelReply, 'usage'> {
  usage: Omit<Usage, 'cost'>;
  /** Input tokens that were written to a prompt cache, at a surcharge. */
  cacheWrites?: number;
}

/** One attempt at a request, in one provider's format. */
export type Wire = (request: ModelRequest) => Promise<WireReply>;

/** A call in the shape that OpenAI and Ollama share. Some servers give it no id. */
export function callOf(call: { id?: string; function?: { name?: string; arguments?: unknown } }): ToolCall {
  const id = call.id || `call_${crypto.randomUUID().slice(0, 8)}`;
  if (!call.function?.name) throw new SyntaxError('a tool call in it names no function');
  return { id, tool: call.function.name, ...readArguments(call.function.arguments) };
}

export function countOf(value: unknown): number | null {
  return typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : null;
}

/** OpenAI enforces a schema only if each of its objects is closed and requires all of its properties. */
export function isStrict(schema: unknown): boolean {
  if (Array.isArray(schema)) return schema.every(isStrict);
  if (!isRecord(schema)) return true;
  if (schema.type === 'object') {
    const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
    const allRequired = Object.keys(schema.properties ?? {}).every((key) => required.includes(key));
    if (schema.additionalProperties !== false || !allRequired) return false;
  }
  return Object.values(schema).every(isStrict);
}
