import { type Fields, fieldsOf, isRecord, numberOf, recordsOf, stringOf } from '../core/fields.ts';
import { conductOf, sessionIn } from './conventions.ts';
import type { Format } from './format.ts';
import type { Span } from './span.ts';
import { instantOf } from './time.ts';
import { fromSpans } from './trace.ts';

/** An OTLP AnyValue as plain JSON. Jaeger's values are plain already. */
function plain(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const { arrayValue, kvlistValue, intValue, ...scalar } = value;
  if (arrayValue) return recordsOf(fieldsOf(arrayValue).values).map(plain);
  if (kvlistValue) return attributesOf({ attributes: fieldsOf(kvlistValue).values });
  return Number.isSafeInteger(Number(intValue)) ? Number(intValue) : (intValue ?? Object.values(scalar)[0]);
}

/** Phoenix exports OpenInference's attributes as a tree. */
function flattened(value: unknown, key: string): [string, unknown][] {
  if (value === null) return [];
  if (typeof value !== 'object' || /^(?:input|output)\.value$|arguments$|json_schema$/.test(key)) return [[key, value]];
  return Object.entries(value).flatMap(([name, own]) => flattened(own, key ? `${key}.${name}` : name));
}

/** Phoenix's data frame has a column for each attribute. */
function columnsOf(row: Fields): Fields {
  const columns = Object.entries(row).filter(([key]) => key.startsWith('attributes.'));
  return Object.fromEntries(columns.flatMap(([key, value]) => flattened(value, key.slice('attributes.'.length))));
}

function attributesOf(record: Fields): Fields {
  if ('context.span_id' in record) return columnsOf(record);
  const all = record.attributes ?? record.tags ?? record.fields;
  if (Array.isArray(all)) return Object.fromEntries(recordsOf(all).map(({ key, value }) => [key, plain(value)]));
  const isTree = ['llm', 'tool', 'openinference', 'input', 'session'].some((key) => isRecord(fieldsOf(all)[key]));
  return isTree ? Object.fromEntries(flattened(all, '')) : fieldsOf(all);
}

function idsOf(record: Fields): { trace?: string; id?: string } {
  const all = isRecord(record.context) ? record.context : record;
  const zipkin = isRecord(all.localEndpoint) ? all.id : undefined;
  return {
    trace: stringOf(all.traceId, all.trace_id, all.traceID, all['context.trace_id']),
    id: stringOf(all.spanId, all.span_id, all.spanID, all['context.span_id'], zipkin),
  };
}

export function spanOf(record: Fields): Span {
  const { trace = '', id = '' } = idsOf(record);
  const events = recordsOf(record.events ?? record.span_events ?? record.logs).map((event) => {
    const attributes = attributesOf(event);
    return { name: event.name ?? event.event_name ?? attributes.event, attributes, body: event.body };
  });
  const details = events.filter(({ name }) =>
    /^gen_ai\.(?:client\.inference\.operation\.details$|content\.)/.test(String(name)),
  );
  const attributes: Fields = Object.assign({}, attributesOf(record), ...details.map((event) => event.attributes));
  const status = fieldsOf(record.status);
  const failed = /^2$|ERROR/.test(
    String(status.code ?? status.status_code ?? record.status_code ?? attributes['otel.status_code']),
  );
  const { parentSpanId, parent_span_id, parent_id, parentId, references, kind } = record;
  const parent = stringOf(parentSpanId, parent_span_id, parent_id, parentId, recordsOf(references)[0]?.spanID);
  const start =
    instantOf(
      record.startTimeUnixNano ??
        record.start_time_unix_nano ??
        record.start_time ??
        record.startTime ??
        record.timestamp,
    ) ?? 0;
  const micros = numberOf(record.duration);
  const name = stringOf(record.name, record.operationName);
  return {
    trace,
    id,
    parent,
    start,
    end:
      instantOf(record.endTimeUnixNano ?? record.end_time_unix_nano ?? record.end_time) ??
      (micros && start + micros / 1000),
    ...conductOf({ name, attributes, events, failed, known: { kind: stringOf(record.span_kind, kind) } }, !parent),
  };
}

/** The spans of an OTLP request, each with its resource. Undefined where the record is none. */
export function resourceSpans(record: Fields): { resource: Fields; spans: unknown[] }[] | undefined {
  const resources = record.resourceSpans ?? record.resource_spans ?? record.batches;
  if (!Array.isArray(resources)) return undefined;
  return recordsOf(resources).map((entry) => ({
    resource: attributesOf(fieldsOf(entry.resource)),
    spans: recordsOf(entry.scopeSpans ?? entry.scope_spans ?? entry.instrumentationLibrarySpans).flatMap(
      (scope) => scope.spans ?? [],
    ),
  }));
}

/** OpenTelemetry spans: OTLP JSON, an export of Tempo, Jaeger, Zipkin or Phoenix, or a flat list. */
export const otel: Format = {
  traced: true,
  unwrap: (record) => resourceSpans(record)?.flatMap(({ spans }) => spans),
  // A request log often carries the ids of its span too.
  owns: (record) => Object.values(idsOf(record)).every(Boolean) && !('messages' in record || 'role' in record),
  part: (record) => idsOf(record).trace,
  session: (record) => sessionIn(attributesOf(record)),
  read: (records) => fromSpans(records.map(spanOf)),
};
