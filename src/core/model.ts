import type { Role, Usage } from './usage.ts';

export type JsonSchema = Record<string, unknown>;

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: JsonSchema;
}

export interface ToolCall {
  id: string;
  tool: string;
  args: Record<string, unknown>;
  /** The arguments as written, when they have no single reading. `args` is then empty. */
  unreadable?: string;
}

export interface AssistantMessage {
  role: 'assistant';
  /** What it said, without its reasoning. */
  text: string;
  reasoning?: string;
  calls?: ToolCall[];
  /** The provider's own form of the message, such as signed reasoning, which it needs back unchanged. */
  raw?: unknown;
}

export type Message =
  | { role: 'user'; text: string }
  | AssistantMessage
  | { role: 'tool'; id: string; tool: string; text: string; error?: boolean };

export interface ModelRequest {
  system?: string;
  messages: Message[];
  tools?: ToolDefinition[];
  /** Binds the reply's text to JSON of this schema, where the provider can. The caller still validates it. */
  schema?: JsonSchema;
  maxTokens?: number;
  temperature?: number;
  /** Who is asking. A local model keeps a sequence for each role, so that its prefix stays evaluated. */
  role?: Role;
  signal?: AbortSignal;
}

export interface ModelReply {
  /** Goes back into `messages` as it is. */
  message: AssistantMessage;
  /** `length` is the output limit; `filtered` is the provider's content filter. */
  finish: 'stop' | 'length' | 'filtered';
  usage: Usage;
  /** The model that answered, by the provider's account. */
  model?: string;
  retries?: number;
  /** The provider refused the schema, and answered without it. */
  unbound?: true;
}

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  cached?: number;
}

/** The one interface between Duress and any model. */
export interface Model {
  /** Rejects with a UsageError when only the user can fix the cause, and with a ProviderError otherwise. */
  generate(request: ModelRequest): Promise<ModelReply>;
  close?(): Promise<void>;
}

/** `provider/name` or the name of a coding-agent CLI, or else an object with settings. It never holds a key. */
export type ModelSpec = string | ModelSettings;

export const MODEL_APIS = ['chat', 'responses', 'anthropic', 'google'] as const;
export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;

export interface ModelSettings {
  /** With `base_url`, the endpoint's own name for the model. Without it, `provider/name`. */
  name: string;
  base_url?: string;
  /** The format that the endpoint speaks. By default its address tells, and else it is OpenAI's chat completions. */
  api?: (typeof MODEL_APIS)[number];
  api_key_env?: string;
  /** A value may hold `${VARIABLE}`. */
  headers?: Record<string, string>;
  /** Asks for each reply as a stream. By default, only of an endpoint that insists. */
  stream?: boolean;
  price?: Price;
  temperature?: number;
  max_output_tokens?: number;
  /** Seconds that one request may take. */
  timeout?: number;
  max_retries?: number;
  requests_per_second?: number;
  /** The context window, for `local/` and `ollama/`. */
  context_tokens?: number;
  /** Whether the model reasons before it answers, or for how many tokens at most. */
  thinking?: boolean | number;
  reasoning_effort?: (typeof EFFORTS)[number];
}

export function settingsOf(spec: ModelSpec): ModelSettings {
  return typeof spec === 'string' ? { name: spec } : spec;
}
