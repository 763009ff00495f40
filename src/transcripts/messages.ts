import type { Conversation } from '../core/conversation.ts';
import { UsageError } from '../core/errors.ts';
import { decoded, type Fields, fieldsOf, isRecord, recordsOf, stringOf } from '../core/fields.ts';
import type { ToolDefinition } from '../core/model.ts';
import { thought } from '../core/reasoning.ts';
import type { Step } from '../core/transcript.ts';
import { contentSteps, reasoningIn, resultBlocks, unspokenSteps } from './blocks.ts';
import { callSteps, otherCalls, paired, resultStep } from './calls.ts';
import { refuseStrayCalls } from './stray-calls.ts';

type Speaker = 'user' | 'agent' | 'context' | 'result';

const ROLES: [Speaker, RegExp][] = [
  ['user', /^(?:user|human|customer|caller|client|visitor)$/],
  ['agent', /^(?:assistant|agent|ai|model|bot|gpt|chatbot)$/],
  ['context', /^(?:system|developer|context)$/],
  ['result', /^(?:tool|function|tool_result|ipython|observation)$/],
];
const CALL_LISTS = ['tool_calls', 'toolCalls', 'calls', 'function_call', 'invalid_tool_calls', 'toolInvocations'];
const PYDANTIC_ROLES: Fields = { 'system-prompt': 'system', 'user-prompt': 'user', 'retry-prompt': 'system' };

export function speakerOf(role: unknown): Speaker | undefined {
  const name = String(role).trim().toLowerCase();
  // Such as "Support agent" or "End user". A person who took over is not the agent under test.
  const last = /\b(?:human|live)[ _-]/.test(name)
    ? undefined
    : /[ _-](agent|assistant|bot|user|customer)$/.exec(name)?.[1];
  return ROLES.find(([, names]) => names.test(last ?? name))?.[0];
}

/** Whether a value is a chat message, or an item of OpenAI's Responses API. */
export function isMessage(value: unknown): value is Fields {
  return isRecord(value) && (typeof value.role === 'string' || /^function_call(?:_output)?$/.test(String(value.type)));
}

/** A message without the wrapping in which LangChain and OpenAI's Agents SDK serialise it. */
export function unwrapped(given: Fields): Fields {
  const message = typeof given.toJSON === 'function' ? fieldsOf(given.toJSON()) : given;
  const { lc, id, kwargs, type, data, rawItem = message.raw_item } = message;
  const role = (name: unknown) => String(name).replace(/Message(?:Chunk)?$/, '');
  if (isRecord(rawItem)) return rawItem;
  if (lc && Array.isArray(id) && isRecord(kwargs)) return { role: role(id.at(-1)), ...kwargs };
  if (message.role !== undefined || !speakerOf(role(type))) return message;
  return { ...message, ...fieldsOf(data), data: undefined, role: stringOf(fieldsOf(data).role) ?? role(type) };
}

/** Whether a value is a message of any provider or framework. */
export function isAnyMessage(value: unknown): value is Fields {
  return isRecord(value) && (isMessage(unwrapped(value)) || 'from' in value || Array.isArray(value.parts));
}

/** The calls that a message lists beside its content, and `known` lacks. Frameworks list a call in several ways. */
export function listedCalls(message: Fields, known: Step[]): Step[] {
  const lists = [message, fieldsOf(message.additional_kwargs)].flatMap((own) => CALL_LISTS.map((key) => own[key]));
  const steps: Step[] = [];
  for (const list of lists) {
    if (!list || (isRecord(list) && Object.keys(list).length === 0)) continue;
    const listed = [decoded(list)].flat().map(callSteps);
    const fresh = new Set<Step | undefined>(otherCalls(listed.flat(), [...known, ...steps]));
    steps.push(...listed.filter(([call]) => fresh.has(call)).flat());
  }
  return steps;
}

/** The reasoning that a message keeps beside its content. */
export function reasoningOf(message: Fields): string {
  const all: Fields = { ...fieldsOf(message.additional_kwargs), ...message };
  const { reasoning_content, reasoningText, reasoning, thinking, reasoning_details, thinking_blocks } = all;
  // The Responses API echoes its settings under `reasoning`.
  const told = isRecord(reasoning) && 'effort' in reasoning ? undefined : reasoning;
  const places = [reasoning_content, reasoningText, told, thinking, reasoning_details, thinking_blocks];
  return places.map(reasoningIn).find(Boolean) ?? '';
}

/** Pydantic AI gives a role to each part, and none to the message. */
function pydanticSteps(parts: Fields[]): Step[] {
  return parts.flatMap(
    (part) =>
      unspokenSteps(part) ??
      messageSteps({
        role: PYDANTIC_ROLES[String(part.part_kind)] ?? 'assistant',
        content: part.part_kind === 'retry-prompt' ? JSON.stringify(part.content) : part.content,
      }),
  );
}

/** The steps of one message, in the shape of any provider or framework. */
export function messageSteps(given: unknown): Step[] {
  if (!isRecord(given)) throw new UsageError('a message is not an object with a role and content');
  const message = unwrapped(given);
  if (recordsOf(message.parts).some((part) => part.part_kind)) return pydanticSteps(recordsOf(message.parts));
  const role = message.role ?? message.from ?? message.type;
  const speaker = speakerOf(role);
  // ShareGPT gives a call a turn of its own.
  if (role === 'function_call' && 'value' in message) return [decoded(message.value)].flat().flatMap(callSteps);
  if (!speaker) {
    const item = message.role === undefined ? unspokenSteps(message) : undefined;
    if (item) return item;
    const cause = role === undefined ? 'a message has no role' : `unknown role ${JSON.stringify(role)}`;
    throw new UsageError(`${cause}; use user or customer, assistant or agent, system, or tool`);
  }
  // Beside parts, the AI SDK's content is only their text.
  const parts = recordsOf(message.parts).length > 0 ? message.parts : undefined;
  const content = parts ?? message.content ?? message.parts ?? message.text ?? message.value ?? message.refusal;
  if (speaker === 'result') {
    const blocks = resultBlocks(content);
    return blocks.length > 0 ? blocks : [resultStep(message)];
  }
  const said = contentSteps(speaker, content);
  const thinks = speaker === 'agent' && !said.some(({ type }) => type === 'reasoning');
  const steps = [...(thinks ? thought(reasoningOf(message)) : []), ...said, ...listedCalls(message, said)];
  if (speaker === 'agent') refuseStrayCalls(message, steps);
  if (content === undefined && steps.length === 0 && !('content' in message)) {
    throw new UsageError(`a message of role ${JSON.stringify(role)} has no content`);
  }
  // A customer's silence is a turn too.
  return speaker === 'user' && steps.length === 0 ? [{ type: 'user', text: '' }] : steps;
}

/** Parts the system prompt from the rest. An agent's greeting may come before it; a later system message is context. */
export function splitInstructions(all: Step[]): { instructions?: string; steps: Step[] } {
  const opening = all.findIndex((step) => !['context', 'agent', 'reasoning'].includes(step.type));
  const isPrompt = (step: Step, index: number) => step.type === 'context' && (opening < 0 || index < opening);
  const prompts = all.flatMap((step, index) => (step.type === 'context' && isPrompt(step, index) ? [step.text] : []));
  return { instructions: prompts.join('\n\n') || undefined, steps: all.filter((step, at) => !isPrompt(step, at)) };
}

/** The messages of a table's row that names a tool. One row may hold a call together with its result. */
export function withCall(row: Fields, tool: unknown, args: unknown, result: unknown): Fields[] {
  const answers = speakerOf(row.role) === 'result';
  const call = { ...row, role: 'assistant', tool_calls: [{ id: row.tool_call_id, name: tool, arguments: args }] };
  const answer = { ...row, role: 'tool', name: tool, content: result ?? row.content };
  if (answers) return args === undefined ? [answer] : [{ ...call, content: '' }, answer];
  return result === undefined ? [call] : [call, answer];
}

/** A table that was saved as JSON has its calls in columns, and none in the shape of a provider's. */
function withColumnCalls(messages: unknown[]): unknown[] {
  const rows = recordsOf(messages);
  const isPlain = ({ role, content, parts, tool_calls, toolCalls, function_call }: Fields): boolean =>
    Boolean(role) && !Array.isArray(content) && !(parts || tool_calls || toolCalls || function_call);
  if (rows.length < messages.length || !rows.every(isPlain)) return messages;
  return rows.flatMap((row) => {
    const tool = stringOf(row.tool_name, row.toolName, row.tool);
    const args = row.tool_args ?? row.toolArgs ?? row.tool_input ?? row.arguments ?? row.args;
    const result = row.tool_result ?? row.toolResult ?? row.tool_output ?? row.result;
    return tool ? withCall(row, tool, args || undefined, result || undefined) : [row];
  });
}

export function fromMessages(messages: unknown[]): Conversation {
  const { instructions, steps } = splitInstructions(withColumnCalls(messages).flatMap(messageSteps));
  return { transcript: { steps: paired(steps) }, instructions };
}

/** Tool definitions in the shape of OpenAI, Anthropic, Gemini, Bedrock or MCP. */
export function toolsOf(value: unknown): ToolDefinition[] | undefined {
  const entries = recordsOf(decoded(value)).flatMap(
    (own) => own.functionDeclarations ?? own.function_declarations ?? own,
  );
  const tools = recordsOf(entries).flatMap((entry) => {
    const tool = [entry.function, entry.toolSpec].find(isRecord) ?? entry;
    const name = stringOf(tool.name);
    const schema = tool.parameters ?? tool.parameters_json_schema ?? tool.parametersJsonSchema ?? tool.input_schema;
    const parameters = fieldsOf(decoded(schema ?? fieldsOf(tool.inputSchema).json ?? tool.inputSchema));
    return name ? [{ name, description: stringOf(tool.description) ?? '', parameters }] : [];
  });
  return tools.length > 0 ? tools : undefined;
}
