import protobuf from 'protobufjs';
import type { Fields } from '../core/fields.ts';

/** The fields of OTLP that are read, by the protocol's numbers. */
const { root } = protobuf.parse(`syntax = "proto3";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5;
    fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9; repeated Event events = 11; Status status = 15;
  }
  message Event { string name = 2; repeated KeyValue attributes = 3; }
  message Status { string message = 2; int32 code = 3; }
  message KeyValue { string key = 1; Value value = 2; }
  message Value {
    oneof value {
      string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
      Values array_value = 5; KeyValues kvlist_value = 6;
    }
  }
  message Values { repeated Value values = 1; }
  message KeyValues { repeated KeyValue values = 1; }
  message Response { PartialSuccess partial_success = 1; }
  message PartialSuccess { int64 rejected_spans = 1; string error_message = 2; }`);

/** A binary request as OTLP's JSON has it, but with its ids in base64. */
export function decodeRequest(bytes: Uint8Array): Fields {
  const type = root.lookupType('Request');
  return type.toObject(type.decode(bytes), { longs: String, bytes: String });
}

/** An answer in binary. A refusal is a `Status`, whose message has the same number in google.rpc. */
export function encodeAnswer(name: 'Response' | 'Status', answer: object): Uint8Array<ArrayBuffer> {
  return new Uint8Array(root.lookupType(name).encode(answer).finish());
}
