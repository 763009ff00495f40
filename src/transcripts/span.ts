import type { ToolDefinition } from '../core/model.ts';
import type { Step } from '../core/transcript.ts';
import type { Usage } from '../core/usage.ts';

/** What a model was given, without its system prompt, and what it answered. */
export interface Exchange {
  input: Step[];
  output: Step[];
  /** Why some of its messages could not be read. */
  unplaced?: string[];
}

export interface ModelCall extends Exchange {
  /** Its input was recorded as one text, and not as messages. */
  flat?: true;
  tools?: ToolDefinition[];
  model?: string;
  usage: Usage;
}

export interface ToolRun {
  name: string;
  id?: string;
  args?: unknown;
  result?: unknown;
  failed: boolean;
}

/** A span of any tracing tool, as plain JSON. Times are in milliseconds. */
export interface Span {
  trace: string;
  id: string;
  parent?: string;
  start: number;
  end?: number;
  name?: string;
  kind?: 'model' | 'tool' | 'agent' | 'guardrail';
  session?: string;
  /** The name of the agent that it ran. */
  agent?: string;
  /** The system prompt of its own call, or of the calls beneath it. */
  prompt?: string;
  call?: ModelCall;
  run?: ToolRun;
  /** A whole run as seen from outside, which stands in where its calls were not recorded. */
  outer?: Exchange;
}

/** The spans above one, the nearest first. */
export function ancestors(span: Span, byId: Map<string, Span>): Span[] {
  const found = new Set<Span>();
  for (let next = byId.get(span.parent ?? ''); next && !found.has(next); next = byId.get(next.parent ?? '')) {
    found.add(next);
  }
  return [...found];
}
