import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { messageOf, UsageError } from '../core/errors.ts';
import { inMemory, parseWith, strict } from '../core/schema.ts';
import type { Page } from '../report/views/shapes.ts';
import type { Site } from './site.ts';

export const MAX_BODY_BYTES = 10 * 2 ** 20;
const BODY_LIMIT = {
  most: MAX_BODY_BYTES,
  message: `body: is over ${MAX_BODY_BYTES / 2 ** 20} MiB. Send it in parts, or use \`duress import\`.`,
};
const MAX_PAGE = 200;

/** One operation of the API. The routes and the OpenAPI description are both made from these. */
export interface Endpoint<Query extends z.ZodRawShape = z.ZodRawShape, Body = unknown> {
  id: string;
  method: 'get' | 'post';
  /** Under /api, with each parameter as `:name`. */
  path: string;
  summary: string;
  query?: Query;
  /** The JSON that it takes. `recorded` is conversations in any format, which it reads for itself. */
  body?: z.ZodType<Body> | 'recorded';
  status?: 202;
  response: z.ZodType;
  answer(site: Site, request: Request<z.output<z.ZodObject<Query>>, Body>): unknown;
}

interface Request<Query, Body> {
  param(name: string): string;
  query: Query;
  body: Body;
  bytes: Buffer;
}

export function endpoint<Query extends z.ZodRawShape, Body>(definition: Endpoint<Query, Body>): Endpoint {
  return definition as Endpoint;
}

export const whole = z.coerce.number<string>().int('must be a whole number.');
const sizes = `must be from 1 to ${MAX_PAGE}.`;

export const PAGING = {
  limit: whole.min(1, sizes).max(MAX_PAGE, sizes).default(50),
  offset: whole.min(0, 'must be 0 or more.').meta({ type: 'integer', minimum: 0 }).default(0),
};

type Paging = Record<keyof typeof PAGING, number>;

export function paged<Item>(items: Item[], total: number, { limit, offset }: Paging): Page<Item> {
  return { items, total, next: offset + limit < total ? offset + limit : null };
}

export function pageOf<Item>(all: Item[], paging: Paging): Page<Item> {
  return paged(all.slice(paging.offset, paging.offset + paging.limit), all.length, paging);
}

export function notFound(message: string): never {
  throw new HTTPException(404, { message });
}

/** It is counted as it comes, since a request need not state its length. */
export async function bytesOf({ req }: Context, { most, message } = BODY_LIMIT): Promise<Buffer> {
  if (Number(req.header('content-length')) > most) throw new HTTPException(413, { message });
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of req.raw.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > most) throw new HTTPException(413, { message });
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function jsonOf(bytes: Buffer): unknown {
  const text = new TextDecoder().decode(bytes);
  try {
    return text.trim() ? JSON.parse(text) : {};
  } catch (error) {
    throw new UsageError(`body: is not JSON: ${messageOf(error)}`);
  }
}

/** Checks a request against its endpoint, where an unknown key is an error, and answers it. */
export async function respond(
  site: Site,
  { query = {}, body, status, answer }: Endpoint,
  context: Context,
): Promise<Response> {
  // PostgreSQL cannot even look for one.
  if (context.req.url.includes('%00')) throw new UsageError('The address holds a NUL, which no name or id does.');
  const bytes = await bytesOf(context);
  const request = {
    param: (name: string): string => context.req.param(name) ?? '',
    query: parseWith(strict(query), inMemory({ ...context.req.query() }, 'query')),
    body: typeof body === 'object' ? parseWith(body, inMemory(jsonOf(bytes), 'body')) : undefined,
    bytes,
  };
  return context.json(await answer(site, request), status ?? 200);
}
