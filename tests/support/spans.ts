import { hashOf } from '../../src/core/hash.ts';

const traceId = (name) => hashOf(name);
const spanId = (name) => hashOf(name).slice(0, 16);

export const user = (content) => ({ role: 'user', content });
export const agent = (content) => ({ role: 'assistant', content });
export const system = (content) => ({ role: 'system', content });

/** The attributes of one call to a model. */
export const chat = (input, ...output) => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.input.messages': JSON.stringify(input),
  'gen_ai.output.messages': JSON.stringify(output),
});

/** A span in OTLP's JSON, that begins at this second of 2026. Its ids come from its trace's name and its own. */
export const span = (trace, name, second, attributes, { parent, lasts = 0.5, ...more } = {}) => ({
  traceId: traceId(trace),
  spanId: spanId(name),
  ...(parent && { parentSpanId: spanId(parent) }),
  name,
  startTimeUnixNano: `${Date.UTC(2026, 0) + second * 1000}000000`,
  endTimeUnixNano: `${Date.UTC(2026, 0) + (second + lasts) * 1000}000000`,
  attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  ...more,
});

export const otlp = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
