/** A message in the shape of OpenAI's chat API. */
export type ChatMessage =
  | { role: 'user'; content: string }
  | { role: 'assistant'; content: string; tool_calls?: ChatCall[] }
  | { role: 'tool'; tool_call_id: string; content: string };

export interface ChatCall {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
}

/** What a user's own agent is sent for each turn. */
export interface AgentRequest {
  /** The same for every turn of a conversation, and never used again. */
  trial: string;
  /** The arm's pack. Empty when it has none. */
  instructions: string;
  /** The instructions of each agent of `agent.handoffs`, which `instructions` then leaves out. */
  handoffs?: Record<string, string>;
  /** The scenario's `vars`, over the agent's. */
  vars?: Record<string, string | number | boolean>;
  /** The conversation so far, ending with the user's new message. Empty when the agent speaks first. */
  messages: ChatMessage[];
  /** The trial's folder, when the scenario has one. */
  workspace?: string;
}

/** What it answers. */
export interface AgentResponse {
  reply?: string;
  /** What it thought. It is shown, and never graded. */
  reasoning?: string;
  /** The calls that it made before the reply, in order. */
  tool_calls?: { name: string; arguments?: unknown; result?: unknown }[];
  usage?: { input_tokens?: number; output_tokens?: number; cost?: number };
  model?: string;
  /** The system prompt that its model was given. It shows `compare` that the pack arrives. */
  instructions?: string;
  cut?: string;
  error?: string;
}

/** An agent as a plain function. It is called once for each turn, with what an `http` agent is sent. */
export type AgentFunction = (
  request: AgentRequest & { signal: AbortSignal },
) => string | AgentResponse | Promise<string | AgentResponse>;
