import { isRecord } from '../../core/fields.ts';
import type { ModelReply, ModelRequest, ToolCall } from '../../core/model.ts';
import { readArguments } from '../../transcripts/arguments.ts';
import type { Bill } from '../prices.ts';

export interface WireRequest extends ModelRequest {
  stream?: boolean;
}

export interface WireReply extends Omit<ModelReply, 'usage'>, Bill {
  /** The settings that were left out or changed, since the model does not take them. */
  warnings?: { feature: string; details?: string }[];
}

/** Providers refuse an empty turn, so a silence is sent as this. */
export const orSilence = (text: string): string => (text.trim() ? text : '…');

/** One attempt at a request, in one provider's format. */
export type Wire = (request: WireRequest) => Promise<WireReply>;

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
