import { decoded, type Fields, fieldsOf, numberOf, recordsOf, stringOf } from '../core/fields.ts';
import { isRecord } from '../core/hash.ts';
import { contentText } from './content.ts';
import type { Format } from './format.ts';
import { toolsOf } from './messages.ts';
import { instantOf } from './time.ts';
import { fromSpans, type ModelCall, type Span, type ToolRun } from './trace.ts';

/** An OTLP AnyValue as plain JSON. */
function plain(value: unknown): unknown {
  const { arrayValue, kvlistValue, ...scalar } = fieldsOf(value);
  if (arrayValue) return recordsOf(fieldsOf(arrayValue).values).map(plain);
  return kvlistValue ? attributesOf({ attributes: fieldsOf(kvlistValue).values }) : Object.values(scalar)[0];
}

function attributesOf({ attributes }: Fields): Fields {
  if (!Array.isArray(attributes)) return fieldsOf(attributes);
  return Object.fromEntries(recordsOf(attributes).map(({ key, value }) => [key, plain(value)]));
}

/** The list that is flattened into keys such as `prefix.0.role`. */
function indexed(attributes: Fields, prefix: string): Fields[] {
  const entries = new Map<number, Fields>();
  for (const [key, value] of Object.entries(attributes)) {
    const [, index, field] = (key.startsWith(prefix) && /^\.(\d+)\.(.+)/.exec(key.slice(prefix.length))) || [];
    if (field) entries.set(Number(index), { ...entries.get(Number(index)), [field]: value });
  }
  return [...entries].sort(([a], [b]) => a - b).map(([, entry]) => entry);
}

/** Exporters write a list of content blocks as JSON text, and a tool's output can look just like one. */
function withBlocks(message: Fields): Fields {
  const blocks = message.role === 'tool' ? undefined : decoded(message.content);
  const listed = Array.isArray(blocks) && blocks.length > 0;
  return listed && blocks.every((block) => /text|tool_|image|thinking|reasoning/.test(block?.type))
    ? { ...message, content: blocks }
    : message;
}

function flattenedMessages(attributes: Fields, prefix: string, role: string): Fields[] {
  return indexed(attributes, prefix).map((entry) =>
    withBlocks({ role, content: null, ...entry, tool_calls: indexed(entry, 'tool_calls') }),
  );
}

/** Messages as the span events of the earlier conventions, which hold no content unless its capture was turned on. */
function eventMessages(events: Fields[], names: RegExp): Fields[] {
  return events.flatMap((event) => {
    const kind = names.exec(String(event.name ?? event.event_name))?.[1];
    const fields = attributesOf(event);
    const body = { ...fields, ...fieldsOf(decoded(fields['gen_ai.event.content'] ?? event.body)) };
    const inner = decoded(body.message);
    const message = isRecord(inner) ? inner : { content: body.message, ...body };
    const role = kind === 'choice' ? 'assistant' : kind;
    return kind && (message.content || message.tool_calls) ? [withBlocks({ role, ...message })] : [];
  });
}

function modelCall(attributes: Fields, events: Fields[]): ModelCall | undefined {
  const either = (...lists: Fields[][]) => lists.find((list) => list.length > 0) ?? [];
  const input = either(
    recordsOf(decoded(attributes['gen_ai.input.messages'] ?? attributes['gen_ai.prompt'])),
    flattenedMessages(attributes, 'gen_ai.prompt', 'user'),
    eventMessages(events, /^gen_ai\.(system|user|assistant|tool)\.message$/),
  );
  const output = either(
    recordsOf(decoded(attributes['gen_ai.output.messages'] ?? attributes['gen_ai.completion'])),
    flattenedMessages(attributes, 'gen_ai.completion', 'assistant'),
    eventMessages(events, /^gen_ai\.(choice)$/),
  );
  if (input.length + output.length === 0) return undefined;
  const system = attributes['gen_ai.system_instructions'];
  const prompt = Array.isArray(decoded(system)) ? decoded(system) : system;
  const used = (...names: string[]) => numberOf(...names.map((name) => attributes[`gen_ai.usage.${name}`])) ?? null;
  return {
    input: prompt ? [{ role: 'system', content: contentText(prompt) }, ...input] : input,
    output,
    tools: toolsOf(attributes['gen_ai.tool.definitions'] ?? indexed(attributes, 'llm.request.functions')),
    model: stringOf(attributes['gen_ai.response.model'], attributes['gen_ai.request.model']),
    usage: {
      input: used('input_tokens', 'prompt_tokens'),
      output: used('output_tokens', 'completion_tokens'),
      cached: used('cache_read.input_tokens', 'cache_read_input_tokens'),
      cost: used('cost'),
    },
  };
}

function toolRun(attributes: Fields, status: Fields): ToolRun | undefined {
  const name = stringOf(attributes['gen_ai.tool.name']);
  if (!name) return undefined;
  return {
    name,
    id: stringOf(attributes['gen_ai.tool.call.id']),
    args: attributes['gen_ai.tool.call.arguments'] ?? attributes['gcp.vertex.agent.tool_call_args'],
    result: attributes['gen_ai.tool.call.result'] ?? attributes['gcp.vertex.agent.tool_response'],
    failed: /^2$|ERROR/.test(String(status.code ?? status.status_code)),
  };
}

function idsOf(record: Fields): { trace?: string; id?: string } {
  const all = isRecord(record.context) ? record.context : record;
  return { trace: stringOf(all.traceId, all.trace_id), id: stringOf(all.spanId, all.span_id) };
}

function spanOf(record: Fields): Span {
  const { trace = '', id = '' } = idsOf(record);
  const events = recordsOf(record.events ?? record.span_events);
  const details = events.filter(({ name }) => name === 'gen_ai.client.inference.operation.details').map(attributesOf);
  const attributes = Object.assign({}, attributesOf(record), ...details);
  const run = toolRun(attributes, fieldsOf(record.status));
  return {
    trace,
    id,
    parent: stringOf(record.parentSpanId, record.parent_span_id, record.parent_id),
    start: instantOf(record.startTimeUnixNano ?? record.start_time_unix_nano ?? record.start_time) ?? 0,
    end: instantOf(record.endTimeUnixNano ?? record.end_time_unix_nano ?? record.end_time),
    ...(run ? { run } : { call: modelCall(attributes, events) }),
  };
}

function sessionOf(record: Fields): string | undefined {
  const attributes = attributesOf(record);
  return stringOf(attributes['gen_ai.conversation.id'], attributes['session.id']);
}

/** OpenTelemetry GenAI spans: OTLP JSON, a Tempo export, or a flat list. */
export const otel: Format = {
  unwrap(record) {
    const resources = record.resourceSpans ?? record.resource_spans ?? record.batches;
    if (!Array.isArray(resources)) return undefined;
    return recordsOf(resources)
      .flatMap((entry) => recordsOf(entry.scopeSpans ?? entry.scope_spans ?? entry.instrumentationLibrarySpans))
      .flatMap((scope) => scope.spans ?? []);
  },
  // A request log often carries the ids of its span too.
  owns: (record) => Object.values(idsOf(record)).every(Boolean) && !('messages' in record || 'role' in record),
  part: (record) => idsOf(record).trace,
  session: sessionOf,
  read: (records) => ({
    ...fromSpans(records.map(spanOf)),
    id: records.map(sessionOf).find(Boolean) ?? idsOf(records[0]).trace,
  }),
};
