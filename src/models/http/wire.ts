import { isRecord } from '../../core/hash.ts';
import type { ModelReply, ModelRequest, ToolCall } from '../../core/model.ts';
import type { Usage } from '../../core/usage.ts';

export interface WireReply extends Omit<ModelReply, 'usage'> {
  usage: Omit<Usage, 'cost'>;
  /** Input tokens that were written to a prompt cache, at a surcharge. */
  cacheWrites?: number;
}

/** One attempt at a request, in one provider's format. */
export type Wire = (request: ModelRequest) => Promise<WireReply>;

/** A call's arguments. What is not a JSON object is kept as written, under `_malformed`. */
export function argsOf(written: unknown): Record<string, unknown> {
  if (isRecord(written)) return written;
  const text = typeof written === 'string' ? written.trim() : JSON.stringify(written ?? {});
  try {
    const args: unknown = JSON.parse(text || '{}');
    return isRecord(args) ? args : { _malformed: text };
  } catch {
    return { _malformed: text };
  }
}

/** A call in the shape that OpenAI and Ollama share. Some servers give it no id. */
export function callOf(call: { id?: string; function?: { name?: string; arguments?: unknown } }): ToolCall {
  const id = call.id || `call_${crypto.randomUUID().slice(0, 8)}`;
  return { id, tool: call.function?.name ?? '', args: argsOf(call.function?.arguments) };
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
