import { createParser } from 'eventsource-parser';
import { decoded, type Fields, fieldsOf, recordsOf } from '../../core/fields.ts';
import type { Endpoint } from '../providers.ts';
import { HttpFailure, post } from './post.ts';

/** Vertex takes Claude's name in the path, and the API's version in the body. */
function forVertexClaude(url: URL, { model, ...body }: Fields): Fields {
  url.pathname = url.pathname.replace(
    /messages$/,
    `models/${model}:${body.stream ? 'streamRawPredict' : 'rawPredict'}`,
  );
  return { ...body, anthropic_version: 'vertex-2023-10-16' };
}

/** OpenAI infers that an item with a role is a message. llama.cpp does not. */
function withTypedItems(body: Fields): Fields {
  return { ...body, input: recordsOf(body.input).map((item) => ({ type: 'message', ...item })) };
}

/** A stream of the Responses API ends with the whole response, and servers differ in all that comes before. */
function lastResponse(body: string): string {
  const events: Fields[] = [];
  createParser({ onEvent: ({ data }) => events.push(fieldsOf(decoded(data))) }).feed(`${body}\n\n`);
  if (events.length === 0) return body;
  const last = events.findLast(({ type }) => /^(error|response\.(completed|incomplete|failed))$/.test(String(type)));
  if (!last) throw new SyntaxError('its stream broke off');
  const response = fieldsOf(last.response);
  if (/error|failed/.test(String(last.type))) throw new HttpFailure(502, JSON.stringify(last.response ?? last));
  const items = events.flatMap(({ type, item }) => (type === 'response.output_item.done' ? [item] : []));
  return JSON.stringify(recordsOf(response.output).length > 0 ? response : { ...response, output: items });
}

/** The SDK insists on an `id`, which the API makes optional, beside a call's `call_id`. */
function withCallIds(body: string): string {
  const reply = fieldsOf(decoded(body));
  const lacking = recordsOf(reply.output).filter((item) => item.call_id && !item.id);
  for (const item of lacking) item.id = item.call_id;
  return lacking.length > 0 ? JSON.stringify(reply) : body;
}

/** How the SDK reaches an endpoint. Failures pass through it as they are, so that every provider's are read in one place. */
export function fetchFor(endpoint: Endpoint, stream?: true): typeof fetch {
  const { searchParams, pathname } = new URL(endpoint.url);
  return async (address, init) => {
    const url = new URL(String(address));
    for (const [name, value] of searchParams) url.searchParams.set(name, value);
    // With no key, the SDK still writes the key's header.
    const own = [...new Headers(init?.headers)].filter(([, value]) => !/^(Bearer)?$/.test(value));
    const headers = { ...Object.fromEntries(own), ...endpoint.headers };
    const send = (body: string): Promise<string> => post(url, headers, body, init?.signal ?? undefined);
    const body = String(init?.body);
    if (endpoint.api === 'responses') {
      const answer = await send(JSON.stringify({ ...withTypedItems(JSON.parse(body)), stream }));
      return new Response(withCallIds(stream ? lastResponse(answer) : answer));
    }
    const onVertex = pathname.endsWith('/publishers/anthropic');
    return new Response(await send(onVertex ? JSON.stringify(forVertexClaude(url, JSON.parse(body))) : body));
  };
}
