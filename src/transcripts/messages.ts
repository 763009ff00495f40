import type { Conversation } from '../core/conversation.ts';
import { UsageError } from '../core/errors.ts';
import { decoded, type Fields, fieldsOf, recordsOf, stringOf } from '../core/fields.ts';
import { isRecord } from '../core/hash.ts';
import type { ToolDefinition } from '../core/model.ts';
import type { CallStep, ResultStep, Step } from '../core/transcript.ts';

type Speaker = 'user' | 'agent' | 'context' | 'result';

const ROLES: [Speaker, RegExp][] = [
  ['user', /^(?:user|human|customer|caller|client|visitor)$/],
  ['agent', /^(?:assistant|agent|ai|model|bot|gpt|chatbot)$/],
  ['context', /^(?:system|developer|context)$/],
  ['result', /^(?:tool|function|tool_result|ipython|observation)$/],
];
const CALL = /(?:tool_use|tool[_-]call|function_call|_call)$/;
const RESULT = /(?:tool[_-]result|tool_call_response|_call_output)$/;
const UNSPOKEN = /thinking|reasoning|^step-start$/;
const MEDIA = /image|audio|video|document|file|blob|^uri$|search_result|tool_reference|resource/;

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

/** Arguments that are no JSON object are kept as text under `input`. */
export function argsOf(value: unknown): Fields {
  const args = decoded(value);
  if (isRecord(args)) return args;
  return args === undefined || args === null || args === '' ? {} : { input: args };
}

/** Text, a list of content blocks or any other value, as text. */
export function contentText(content: unknown): string {
  if (typeof content === 'string') return content;
  if (content === undefined || content === null) return '';
  const texts = Array.isArray(content) ? content.map(blockText) : [];
  return texts.length > 0 && !texts.includes(undefined) ? texts.join('\n') : JSON.stringify(content);
}

function blockText(block: unknown): string | undefined {
  const { type = 'text', text, content, refusal } = fieldsOf(block);
  const said = text ?? refusal ?? content;
  if (/^(?:\w+_)?text$|^refusal$/.test(String(type)) && typeof said === 'string') return said;
  return MEDIA.test(String(type)) ? `[${type}]` : undefined;
}

function callStep(call: Fields): CallStep {
  const body = { ...call, ...fieldsOf(call.function ?? call.custom) };
  // A provider's built-in tool has no name but its type, such as web_search_call.
  const builtIn = /^(?!function|tool|custom)(\w+)_call$/.exec(String(call.type))?.[1];
  const tool = stringOf(body.name, body.toolName, body.function_name, builtIn);
  if (!tool) throw new UsageError('a tool call has no name');
  const id = stringOf(call.call_id, call.tool_call_id, call.toolCallId, call.id) ?? '';
  return { type: 'call', id, tool, args: argsOf(body.arguments ?? body.input ?? body.args ?? body.action) };
}

function resultStep(result: Fields): ResultStep {
  const { tool_call_id, tool_use_id, call_id, toolCallId, id, content, output, response } = result;
  return {
    type: 'result',
    id: stringOf(tool_call_id, tool_use_id, call_id, toolCallId, id) ?? '',
    tool: stringOf(result.name, result.toolName) ?? '',
    text: contentText(content ?? output ?? response ?? result.result ?? result.text),
    ...((result.is_error === true || result.error === true || result.status === 'error') && { error: true }),
  };
}

/** The step of a block that is not text: none for reasoning, and undefined when it is of no known kind. */
function toolSteps(block: Fields): Step[] | undefined {
  const type = String(block.type);
  if (UNSPOKEN.test(type)) return [];
  if (RESULT.test(type)) return [resultStep(block)];
  return CALL.test(type) ? [callStep(block)] : undefined;
}

function contentSteps(speaker: Exclude<Speaker, 'result'>, content: unknown): Step[] {
  const steps: Step[] = [];
  for (const block of Array.isArray(content) ? content : [content]) {
    const others = isRecord(block) ? toolSteps(block) : undefined;
    if (others) {
      steps.push(...others);
      continue;
    }
    const text = isRecord(block) ? blockText(block) : contentText(block);
    // Guessing here could hide a tool call, and so pass a check that should fail.
    if (text === undefined) throw new UsageError(`content of an unknown kind: ${JSON.stringify(block).slice(0, 60)}`);
    const last = steps.at(-1);
    if (text && last?.type === speaker) last.text += `\n${text}`;
    else if (text) steps.push({ type: speaker, text });
  }
  return steps;
}

/** The steps of one message, in the shape of OpenAI, Anthropic, LangChain or OpenTelemetry. */
export function messageSteps(message: unknown): Step[] {
  if (!isRecord(message)) throw new UsageError('a message is not an object with a role and content');
  const role = message.role ?? message.from ?? message.type;
  const speaker = speakerOf(role);
  if (!speaker) {
    const item = message.role === undefined ? toolSteps(message) : undefined;
    if (item) return item;
    const cause = role === undefined ? 'a message has no role' : `unknown role ${JSON.stringify(role)}`;
    throw new UsageError(`${cause}; use user or customer, assistant or agent, system, or tool`);
  }
  const content = message.content ?? message.parts ?? message.text ?? message.value ?? message.refusal;
  if (speaker === 'result') {
    const blocks = recordsOf(content).filter((block) => RESULT.test(String(block.type)));
    return (blocks.length > 0 ? blocks : [message]).map(resultStep);
  }
  const listed = decoded(message.tool_calls ?? message.toolCalls ?? fieldsOf(message.additional_kwargs).tool_calls);
  const calls = [listed || message.function_call || []].flat().map((call) => callStep(fieldsOf(call)));
  if (content === undefined && calls.length === 0 && !('content' in message)) {
    throw new UsageError(`a message of role ${JSON.stringify(role)} has no content`);
  }
  const steps = contentSteps(speaker, content);
  // LangChain repeats a call in the content and in the list.
  const fresh = calls.filter((call) => !steps.some((step) => step.type === 'call' && step.id === call.id));
  // A customer's silence is a turn too.
  if (speaker === 'user' && steps.length + fresh.length === 0) return [{ type: 'user', text: '' }];
  return [...steps, ...fresh];
}

/** Gives every call an id, and every result the id and the tool of the call that it answers. */
export function paired(steps: Step[]): Step[] {
  const open: CallStep[] = [];
  for (const [index, step] of steps.entries()) {
    if (step.type === 'call') {
      step.id ||= `call_${index}`;
      open.push(step);
    } else if (step.type === 'result') {
      const at = open.findIndex(({ id, tool }) => (step.id ? id === step.id : !step.tool || tool === step.tool));
      const [call] = at < 0 ? [] : open.splice(at, 1);
      step.id = call?.id ?? step.id;
      step.tool = call?.tool ?? (step.tool || 'unknown');
    }
  }
  return steps;
}

/** Parts the system prompt from the rest. An agent's greeting may come before it; a later system message is context. */
export function splitInstructions(all: Step[]): { instructions?: string; steps: Step[] } {
  const opening = all.findIndex((step) => step.type !== 'context' && step.type !== 'agent');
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

/** Tool definitions in the shape of OpenAI, Anthropic or MCP. */
export function toolsOf(value: unknown): ToolDefinition[] | undefined {
  const tools = recordsOf(decoded(value)).flatMap((entry) => {
    const tool = isRecord(entry.function) ? entry.function : entry;
    const name = stringOf(tool.name);
    const parameters = fieldsOf(decoded(tool.parameters ?? tool.input_schema ?? tool.inputSchema));
    return name ? [{ name, description: stringOf(tool.description) ?? '', parameters }] : [];
  });
  return tools.length > 0 ? tools : undefined;
}
