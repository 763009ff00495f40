import type { AgentSpec } from '../../core/config.ts';
import type { JsonSchema, ToolDefinition } from '../../core/model.ts';

export interface ToolResult {
  text: string;
  error?: true;
}

/** A tool that really runs. Its own failure is a result for the model to read; it rejects when the harness broke. */
export type Runner = (args: Record<string, unknown>, signal: AbortSignal) => Promise<ToolResult>;

/** The tools of one source, for one trial. */
export interface Toolset {
  definitions: ToolDefinition[];
  runners: Map<string, Runner>;
  close?(): Promise<void>;
}

export function resultOf(value: unknown): ToolResult {
  return { text: typeof value === 'string' ? value : JSON.stringify(value) };
}

export function failure(text: string): ToolResult {
  return { text: `Error: ${text}`, error: true };
}

/** The schema of arguments that are all text. */
export function textParameters(required: string[], optional: string[] = []): JsonSchema {
  const properties = Object.fromEntries([...required, ...optional].map((name) => [name, { type: 'string' }]));
  return { type: 'object', properties, required };
}

/** The `tools` file, when it is a JavaScript module. */
export function moduleOf({ tools }: AgentSpec): string | undefined {
  return tools && /\.[cm]?[jt]s$/i.test(tools) ? tools : undefined;
}
