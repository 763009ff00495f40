import { decoded, type Fields, fieldsOf, isRecord, numberOf, recordsOf, stringOf } from '../core/fields.ts';
import { requestMessages } from './chat.ts';
import { conductOf } from './conventions.ts';
import type { Format } from './format.ts';
import { readExchange } from './model-call.ts';
import type { Span } from './span.ts';
import { instantOf } from './time.ts';
import { fromSpans } from './trace.ts';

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

function spanOf(record: Fields): Span {
  const kind = String(record.type).toUpperCase();
  const used = fieldsOf(record.usageDetails ?? record.usage_details ?? record.usage);
  const parent = stringOf(record.parentObservationId, record.parent_observation_id);
  const known = {
    kind,
    input: record.input,
    output: (kind === 'TOOL' ? fieldsOf(decoded(record.output)).content : undefined) ?? record.output,
    model: stringOf(record.model, record.providedModelName, record.provided_model_name),
    usage: {
      input: numberOf(used.input) ?? null,
      output: numberOf(used.output) ?? null,
      cached: null,
      cost: numberOf(record.totalCost, record.calculatedTotalCost, record.total_cost) || null,
    },
  };
  // What came by OpenTelemetry keeps its attributes.
  const attributes = fieldsOf(decoded(fieldsOf(decoded(record.metadata)).attributes));
  return {
    trace: traceIdOf(record) ?? '',
    id: String(record.id),
    parent,
    start: instantOf(record.startTime ?? record.start_time) ?? 0,
    end: instantOf(record.endTime ?? record.end_time),
    ...conductOf(
      { name: stringOf(record.name), attributes, events: [], failed: record.level === 'ERROR', known },
      !parent,
    ),
  };
}

/** A trace's own input and output. */
function traceSpan(trace: Fields, spans: Span[]): Span {
  const history = requestMessages(fieldsOf(decoded(trace.output)));
  const { prompt, ...outer } = history ? readExchange([history], []) : readExchange([trace.input], [trace.output]);
  const id = String(trace.id);
  const start = spans.find(({ call, trace }) => call && trace === id)?.start ?? instantOf(trace.timestamp) ?? 0;
  return { trace: id, id: `trace ${id}`, start, prompt, outer };
}

/** Langfuse: a trace downloaded from its page or its API, or a batch export of traces or observations. */
export const langfuse: Format = {
  traced: true,
  unwrap: ({ trace, observations }) =>
    isRecord(trace) && Array.isArray(observations) ? [{ input: null, ...trace, observations }] : undefined,
  owns: (record) => isObservation(record) || isTrace(record),
  part: (record) => (isObservation(record) ? traceIdOf(record) : String(record.id)),
  session: sessionOf,
  read(records) {
    const spans = records
      .flatMap((record) => (isObservation(record) ? [record] : recordsOf(record.observations)))
      .map(spanOf);
    const traces = records.filter((record) => !isObservation(record)).map((trace) => traceSpan(trace, spans));
    return {
      ...fromSpans([...spans, ...traces]),
      id: records.map(sessionOf).find(Boolean) ?? traceIdOf(records[0]) ?? stringOf(records[0].id),
    };
  },
};
