import { decoded, type Fields, fieldsOf, isRecord, numberOf, stringOf } from '../core/fields.ts';
import type { Usage } from '../core/usage.ts';
import { contentText } from './content.ts';
import { toolsOf } from './messages.ts';
import { readExchange } from './model-call.ts';
import type { Span, ToolRun } from './span.ts';

/** What a span says in the attributes of OpenTelemetry GenAI, OpenInference, OpenLLMetry, the AI SDK or Google's ADK. */
export interface Described {
  name?: string;
  attributes: Fields;
  /** Each with its name and its attributes. */
  events: Fields[];
  failed: boolean;
  /** What a tracing tool has itself made of the span, which comes first. */
  known?: { kind?: string; input?: unknown; output?: unknown; model?: string; usage?: Usage };
}

const KIND = [
  ...['openinference.span.kind', 'gen_ai.operation.name', 'langfuse.observation.type', 'traceloop.span.kind'],
  ...['llm.request.type', 'ai.operationId'],
];
const KINDS: [Span['kind'], RegExp][] = [
  ['guardrail', /^guardrail/i],
  ['tool', /^(?:execute_)?tool$/i],
  ['model', /^(?:llm|generation|chat|text_completion|generate_content|ai\.\w+\.do(?:Generate|Stream))$/i],
  ['agent', /^(?:invoke_)?agent$/i],
];
const NO_SPEECH = /^(?:embedding|retriev|rerank)/i;
const SESSION = [
  ...['gen_ai.conversation.id', 'session.id', 'langfuse.session.id', 'gcp.vertex.agent.session_id'],
  ...['ai.telemetry.metadata.sessionId', 'traceloop.association.properties.session_id'],
];
const INPUT = ['input.value', 'langfuse.observation.input', 'traceloop.entity.input'];
const OUTPUT = ['output.value', 'langfuse.observation.output', 'traceloop.entity.output'];
const ARGUMENTS = [
  ...['gen_ai.tool.call.arguments', 'gcp.vertex.agent.tool_call_args'],
  ...['ai.toolCall.args', 'ai.toolCall.input', 'tool_arguments'],
];
const RESULT = [
  ...['gen_ai.tool.call.result', 'gcp.vertex.agent.tool_response'],
  ...['ai.toolCall.result', 'ai.toolCall.output', 'tool_response'],
];

const valuesAt = (attributes: Fields, keys: string[]): unknown[] =>
  keys.map((key) => attributes[key]).filter((value) => value !== undefined && value !== null);

export const sessionIn = (attributes: Fields): string | undefined => stringOf(...valuesAt(attributes, SESSION));

/** The list that is flattened into keys such as `prefix.0.role`, without OpenInference's `message.` and the like. */
function indexed(attributes: Fields, prefix: string): Fields[] {
  const entries = new Map<number, Fields>();
  for (const key of Object.keys(attributes).filter((own) => own.startsWith(prefix))) {
    const [, index, field] =
      /^\.(\d+)\.(?:(?:message(?:_content)?|tool(?:_call)?)\.)?(.+)/.exec(key.slice(prefix.length)) ?? [];
    const name = field?.replace(/^function\./, '');
    if (name) entries.set(Number(index), { ...entries.get(Number(index)), [name]: attributes[key] });
  }
  return [...entries].sort(([a], [b]) => a - b).map(([, entry]) => entry);
}

function flattenedMessages(attributes: Fields, prefix: string, role: string): Fields[] {
  return indexed(attributes, prefix).map((entry) => {
    const blocks = indexed(entry, 'contents');
    const { function_call_name: name, function_call_arguments_json: args } = entry;
    const calls = name ? [{ name, arguments: args }] : indexed(entry, 'tool_calls');
    return { role, content: blocks.length > 0 ? blocks : null, ...entry, tool_calls: calls };
  });
}

/** Messages as the span events of the earlier conventions, which hold no content unless its capture was turned on. */
function eventMessages(events: Fields[], names: RegExp): Fields[] {
  return events.flatMap((event) => {
    const kind = names.exec(String(event.name))?.[1];
    const fields = fieldsOf(event.attributes);
    const body = { ...fields, ...fieldsOf(decoded(fields['gen_ai.event.content'] ?? event.body)) };
    const inner = decoded(body.message);
    const message = isRecord(inner) ? inner : { content: body.message, ...body };
    const role = kind === 'choice' ? 'assistant' : kind;
    return kind && (message.content || message.tool_calls) ? [{ role, ...message }] : [];
  });
}

function inputsOf({ attributes, events }: Described): unknown[] {
  return [
    ...valuesAt(attributes, ['gen_ai.input.messages', 'gen_ai.prompt', 'ai.prompt.messages', 'ai.prompt']),
    flattenedMessages(attributes, 'gen_ai.prompt', 'user'),
    flattenedMessages(attributes, 'llm.input_messages', 'user'),
    eventMessages(events, /^gen_ai\.(system|user|assistant|tool)\.message$/),
    attributes['gcp.vertex.agent.llm_request'],
  ];
}

function outputsOf({ attributes, events }: Described): unknown[] {
  const [content, calls] = [
    attributes['ai.response.text'] ?? attributes['ai.response.object'],
    attributes['ai.response.toolCalls'],
  ];
  // A span with too many attributes loses its first, and the end of a reply is not the reply.
  const whole = Object.keys(attributes).some((key) => key.startsWith('llm.output_messages.0.'));
  return [
    ...valuesAt(attributes, ['gen_ai.output.messages', 'gen_ai.completion']),
    flattenedMessages(attributes, 'gen_ai.completion', 'assistant'),
    whole ? flattenedMessages(attributes, 'llm.output_messages', 'assistant') : [],
    eventMessages(events, /^gen_ai\.(choice)$/),
    content || calls ? [{ role: 'assistant', content: content ?? '', tool_calls: calls }] : [],
    attributes['gcp.vertex.agent.llm_response'],
  ];
}

function usageOf(attributes: Fields): Usage {
  const used = (other: string, ...names: string[]) =>
    numberOf(...valuesAt(attributes, [...names.map((name) => `gen_ai.usage.${name}`), `llm.${other}`])) ?? null;
  return {
    input: used('token_count.prompt', 'input_tokens', 'prompt_tokens'),
    output: used('token_count.completion', 'output_tokens', 'completion_tokens'),
    cached: used('token_count.prompt_details.cache_read', 'cache_read.input_tokens', 'cache_read_input_tokens'),
    cost: used('cost.total', 'cost'),
  };
}

/** A list of JSON texts, which Zipkin's exporter joins with commas. */
function listedIn(value: unknown): unknown[] {
  return [typeof value === 'string' ? decoded(`[${value}]`) : value].flat(2).map(decoded);
}

/** A Python function's arguments, as a decorator saw them. */
function keywordsOf(written: unknown): unknown {
  const { args, kwargs } = fieldsOf(decoded(written));
  return Array.isArray(args) && isRecord(kwargs) ? { ...(args.length > 0 && { args }), ...kwargs } : written;
}

function toolRun({ name: own, attributes, failed, known = {} }: Described, isTool: boolean): ToolRun | undefined {
  const [args] = [...valuesAt(attributes, ARGUMENTS), known.input ?? valuesAt(attributes, INPUT)[0]];
  const [result] = [...valuesAt(attributes, RESULT), known.output ?? valuesAt(attributes, OUTPUT)[0]];
  const named =
    isTool && (args !== undefined || known.kind === 'TOOL') ? [attributes['traceloop.entity.name'], own] : [];
  const name = stringOf(...valuesAt(attributes, ['gen_ai.tool.name', 'tool.name', 'ai.toolCall.name']), ...named);
  // The ADK adds a span that joins the results of parallel calls.
  if (!name || name.startsWith('(merged')) return undefined;
  const id = stringOf(...valuesAt(attributes, ['gen_ai.tool.call.id', 'tool.id', 'tool_call.id', 'ai.toolCall.id']));
  return { name: name.replace(/^execute_tool /, ''), id, args: keywordsOf(args), result, failed };
}

/** What a span did, by whichever convention it follows. A `root` is where a trace begins. */
export function conductOf(span: Described, root: boolean): Omit<Span, 'trace' | 'id' | 'start'> {
  const { name, attributes, known = {} } = span;
  const said = [known.kind, ...valuesAt(attributes, KIND)];
  const kind = KINDS.find(([, pattern]) => said.some((own) => pattern.test(String(own))))?.[0];
  const run = kind === 'model' ? undefined : toolRun(span, kind === 'tool');
  const session = sessionIn(attributes);
  if (run) return { name, kind: 'tool', session, run };

  if (said.some((own) => NO_SPEECH.test(String(own)))) return { name, session };

  const named = stringOf(...valuesAt(attributes, ['gen_ai.agent.name', 'agent.name', 'graph.node.id']));
  const agent = kind === 'model' ? undefined : (named ?? (kind === 'agent' ? name : undefined));
  const system = attributes['gen_ai.system_instructions'];
  const declared = contentText(Array.isArray(decoded(system)) ? decoded(system) : system) || undefined;
  const [input, output] = [valuesAt(attributes, INPUT), valuesAt(attributes, OUTPUT)];
  const { prompt, ...call } =
    kind === 'model'
      ? readExchange(
          [known.input, ...inputsOf(span), ...input, attributes['llm.prompts']],
          [known.output, ...outputsOf(span), ...output],
        )
      : readExchange(inputsOf(span), outputsOf(span));
  const head = { name, kind, session, agent };
  if (call.input.length + call.output.length > 0 || call.unplaced) {
    call.tools ??=
      toolsOf(attributes['gen_ai.tool.definitions'] ?? indexed(attributes, 'llm.request.functions')) ??
      toolsOf(indexed(attributes, 'llm.tools').map((tool) => decoded(tool.json_schema))) ??
      toolsOf(listedIn(attributes['ai.prompt.tools']));
    const model = stringOf(
      known.model,
      ...valuesAt(attributes, ['gen_ai.response.model', 'gen_ai.request.model', 'llm.model_name']),
    );
    const prompts = declared && !prompt?.includes(declared) ? [declared, prompt] : [prompt];
    const usage = known.usage ?? usageOf(attributes);
    return { ...head, prompt: prompts.filter(Boolean).join('\n\n') || undefined, call: { ...call, model, usage } };
  }
  if (!root && kind !== 'agent') return { ...head, prompt: declared };
  const outer = readExchange([known.input, ...input], [known.output, ...output]);
  const asked =
    outer.input.length + outer.output.length > 0 && (kind === 'agent' || 'openinference.span.kind' in attributes);
  return { ...head, prompt: declared ?? outer.prompt, ...(asked && { outer }) };
}
