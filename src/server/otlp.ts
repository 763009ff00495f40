import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { messageOf, UsageError } from '../core/errors.ts';
import { type Fields, fieldsOf, isRecord, shallow, stringOf } from '../core/fields.ts';
import { importSettings } from '../production/import.ts';
import { receiveSpans } from '../production/spans.ts';
import { withDefaults } from '../project/project.ts';
import { resourceSpans, spanOf } from '../transcripts/otel.ts';
import { decodeRequest, encodeAnswer } from '../transcripts/otlp.ts';
import type { Span } from '../transcripts/span.ts';
import { bytesOf } from './endpoint.ts';
import type { Site } from './site.ts';

export const MAX_TRACE_BYTES = 20 * 2 ** 20;
const TOO_LARGE = `body: is over ${MAX_TRACE_BYTES / 2 ** 20} MiB once unzipped. Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE.`;
const PROTOBUF = 'application/x-protobuf';

async function requestOf(context: Context, binary: boolean): Promise<Fields> {
  const encoding = context.req.header('content-encoding')?.toLowerCase() ?? 'identity';
  if (encoding !== 'gzip' && encoding !== 'identity') {
    throw new HTTPException(415, { message: `Content-Encoding: "${encoding}" is not read. Use gzip, or none.` });
  }
  const sent = await bytesOf(context, { most: MAX_TRACE_BYTES, message: TOO_LARGE });
  try {
    const bytes = encoding === 'gzip' ? await promisify(gunzip)(sent, { maxOutputLength: MAX_TRACE_BYTES }) : sent;
    const request: unknown = binary ? decodeRequest(bytes) : JSON.parse(new TextDecoder().decode(bytes));
    if (isRecord(request) && (resourceSpans(request) || Object.keys(request).length === 0)) return request;
    throw new Error('it has no "resourceSpans"');
  } catch (error) {
    if ((error as { code?: string }).code === 'ERR_BUFFER_TOO_LARGE')
      throw new HTTPException(413, { message: TOO_LARGE });
    const expected = binary ? 'protobuf' : `JSON (send protobuf as ${PROTOBUF})`;
    throw new HTTPException(400, {
      message: `body: is not an OTLP trace request in ${expected}: ${messageOf(error)}.`,
    });
  }
}

/** OTLP's JSON has an id in hex, and protobuf's own has it in base64. */
function hexOf(id: string, bytes: number): string {
  const hex = id.length === bytes * 2 ? id.toLowerCase() : Buffer.from(id, 'base64').toString('hex');
  if (hex.length === bytes * 2 && /^[\da-f]+$/.test(hex)) return hex;
  throw new Error(`a span has no valid id of ${bytes} bytes`);
}

function checked(record: unknown): Span {
  const { trace, id, parent, ...span } = spanOf(shallow(fieldsOf(record), 'a span'));
  const root = !parent || /^0+$/.test(hexOf(parent, 8));
  return shallow(
    { ...span, trace: hexOf(trace, 16), id: hexOf(id, 8), parent: root ? undefined : hexOf(parent, 8) },
    'a span',
  );
}

/** The header's, the config's, or else the service's. */
function agentOf({ project }: Site, { req }: Context, resource: Fields): string {
  const service = project.config.agent ? undefined : stringOf(resource['service.name']);
  return (
    req.header('duress-agent') ??
    (service && !service.startsWith('unknown_service') ? service : withDefaults(project).name)
  );
}

async function receive(site: Site, context: Context, binary: boolean): Promise<object> {
  const hiding = context.req.header('duress-redact-personal') ?? 'false';
  if (!/^(?:true|false)$/i.test(hiding))
    throw new HTTPException(400, { message: 'duress-redact-personal: must be true or false.' });
  const byAgent = new Map<string, Span[]>();
  const problems = new Set<string>();
  let rejectedSpans = 0;
  for (const { resource, spans } of resourceSpans(await requestOf(context, binary)) ?? []) {
    const agent = agentOf(site, context, resource);
    const own = byAgent.get(agent) ?? [];
    byAgent.set(agent, own);
    for (const span of spans) {
      try {
        own.push(checked(span));
      } catch (error) {
        rejectedSpans++;
        problems.add(messageOf(error));
      }
    }
  }
  for (const [agent, spans] of byAgent) {
    const settings = await importSettings(site.project, { agent, personal: /true/i.test(hiding) }).catch((error) => {
      throw error instanceof UsageError ? new HTTPException(400, { message: error.message }) : error;
    });
    for (const problem of await receiveSpans(site.db, spans, settings)) problems.add(problem);
  }
  return problems.size > 0
    ? { partialSuccess: { rejectedSpans, errorMessage: [...problems].slice(0, 3).join('; ') } }
    : {};
}

/** OTLP over HTTP. It answers once the spans are stored, and a fault of the store's asks the exporter to try again. */
export async function receiveTraces(site: Site, context: Context): Promise<Response> {
  const binary = /protobuf/i.test(context.req.header('content-type') ?? '');
  try {
    const answer = await receive(site, context, binary);
    return binary
      ? context.body(encodeAnswer('Response', answer), 200, { 'content-type': PROTOBUF })
      : context.json(answer);
  } catch (error) {
    const [status, message] = [error instanceof HTTPException ? error.status : 503, messageOf(error)];
    if (!binary) return context.json({ message, error: message }, status);
    return context.body(encodeAnswer('Status', { message }), status, { 'content-type': PROTOBUF });
  }
}
