import { decoded, type Fields, fieldsOf, numberOf, recordsOf, stringOf } from '../core/fields.ts';
import { isRecord } from '../core/hash.ts';
import { UNMEASURED } from '../core/usage.ts';
import { replyMessages, requestMessages } from './chat.ts';
import { contentText } from './content.ts';
import type { Format } from './format.ts';
import { isMessage, toolsOf } from './messages.ts';
import { instantOf } from './time.ts';
import { fromSpans, type ModelCall, type Span } from './trace.ts';

function isObservation(record: Fields): boolean {
  return Boolean(traceIdOf(record) && record.id && record.type && (record.startTime ?? record.start_time));
}

function isTrace(record: Fields): boolean {
  const marks = ['observations', 'htmlPath', 'bookmarked', 'projectId', 'project_id', 'sessionId'];
  return Boolean(record.id && record.timestamp && 'input' in record) && marks.some((mark) => mark in record);
}

function traceIdOf(record: Fields): string | undefined {
  return stringOf(record.traceId, record.trace_id);
}

function sessionOf(record: Fields): string | undefined {
  return stringOf(record.sessionId, record.session_id);
}

/** LangChain's integration lists a tool's definition among the messages. */
function isDefinition(message: unknown): message is { content: Fields } {
  return (
    isMessage(message) && message.role === 'tool' && !message.tool_call_id && toolsOf([message.content]) !== undefined
  );
}

function inputMessages(input: unknown): unknown[] {
  if (typeof input === 'string') return [{ role: 'user', content: input }];
  if (Array.isArray(input)) return input;
  if (isMessage(input)) return [input];
  const request = fieldsOf(input);
  const text = stringOf(request.prompt, request.input, request.query, request.question, request.message);
  return requestMessages(request) ?? (text ? inputMessages(text) : []);
}

function modelCall(record: Fields): ModelCall {
  const input = decoded(record.input);
  const output = decoded(record.output);
  const messages = inputMessages(input);
  const system = contentText(fieldsOf(input).system ?? fieldsOf(input).instructions ?? fieldsOf(output).instructions);
  const definitions = messages.filter(isDefinition).map(({ content }) => content);
  const replies = replyMessages(output);
  const used = fieldsOf(record.usageDetails ?? record.usage_details ?? record.usage);
  return {
    input: [...(system ? [{ role: 'system', content: system }] : []), ...messages.filter((m) => !isDefinition(m))],
    // Structured output is still what the agent said.
    output: replies.length === 0 && isRecord(output) ? replyMessages(JSON.stringify(output)) : replies,
    tools: toolsOf(fieldsOf(input).tools ?? fieldsOf(output).tools ?? definitions),
    model: stringOf(record.model, record.providedModelName, record.provided_model_name),
    usage: {
      input: numberOf(used.input) ?? null,
      output: numberOf(used.output) ?? null,
      cached: null,
      cost: numberOf(record.totalCost, record.calculatedTotalCost, record.total_cost) || null,
    },
  };
}

function spanOf(record: Fields): Span {
  const type = String(record.type).toUpperCase();
  const result = fieldsOf(decoded(record.output)).content ?? record.output ?? undefined;
  const run = { name: String(record.name), args: record.input, result, failed: record.level === 'ERROR' };
  return {
    trace: traceIdOf(record) ?? '',
    id: String(record.id),
    parent: stringOf(record.parentObservationId, record.parent_observation_id),
    start: instantOf(record.startTime ?? record.start_time) ?? 0,
    end: instantOf(record.endTime ?? record.end_time),
    ...(type === 'GENERATION' && { call: modelCall(record) }),
    ...(type === 'TOOL' && { run }),
  };
}

/** A trace that was exported without its generations has only its own input and output to go by. */
function traceSpan(trace: Fields): Span {
  const { input, output } = modelCall(trace);
  const history = requestMessages(fieldsOf(decoded(trace.output)));
  const call = history ? { input: history, output: [] } : { input, output };
  const id = String(trace.id);
  return { trace: id, id: `trace ${id}`, start: instantOf(trace.timestamp) ?? 0, call: { ...call, usage: UNMEASURED } };
}

/** Langfuse: a trace downloaded from its page or its API, or a batch export of traces or observations. */
export const langfuse: Format = {
  unwrap: ({ trace, observations }) =>
    isRecord(trace) && Array.isArray(observations) ? [{ input: null, ...trace, observations }] : undefined,
  owns: (record) => isObservation(record) || isTrace(record),
  part: (record) => (isObservation(record) ? traceIdOf(record) : String(record.id)),
  session: sessionOf,
  read(records) {
    const spans = records
      .flatMap((record) => (isObservation(record) ? [record] : recordsOf(record.observations)))
      .map(spanOf);
    const bare = records.filter(
      (record) => !isObservation(record) && !spans.some(({ call, trace }) => call && trace === record.id),
    );
    return {
      ...fromSpans([...spans, ...bare.map(traceSpan)]),
      id: records.map(sessionOf).find(Boolean) ?? traceIdOf(records[0]) ?? stringOf(records[0].id),
    };
  },
};
