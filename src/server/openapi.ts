import { z } from 'zod';
import { type Endpoint, MAX_BODY_BYTES } from './endpoint.ts';
import { error } from './responses.ts';

function schemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema);
  return rest;
}

function json(schema: z.ZodType): object {
  return { 'application/json': { schema: schemaOf(schema) } };
}

const RECORDED = {
  description: 'Conversations in any format that `duress import` reads. It is detected from the content.',
  required: true,
  content: { 'application/json': { schema: {} }, 'application/x-ndjson': {}, 'text/csv': {} },
};

/** A key with a default need not be sent. */
function requestOf(body: z.ZodType): object {
  const { required = [], ...schema } = schemaOf(body) as { required?: string[]; properties: Record<string, object> };
  const needed = required.filter((key) => !('default' in (schema.properties[key] ?? {})));
  return { required: needed.length > 0, content: { 'application/json': { schema: { ...schema, required: needed } } } };
}

function operationOf({ id, path, summary, query = {}, body, status, response }: Endpoint): object {
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const inQuery = Object.entries(query).map(([name, schema]) => ({
    name,
    in: 'query',
    schema: schemaOf(schema as z.ZodType),
  }));
  return {
    operationId: id,
    summary,
    parameters: [...inPath, ...inQuery],
    requestBody: body && (body === 'recorded' ? RECORDED : requestOf(body)),
    responses: {
      [status ?? 200]: { description: summary, content: json(response) },
      '4XX': { $ref: '#/components/responses/Refused' },
    },
  };
}

export function openApi(endpoints: Endpoint[]): object {
  const paths: Record<string, object> = {};
  for (const endpoint of endpoints) {
    const path = `/api${endpoint.path.replace(/:(\w+)/g, '{$1}')}`;
    paths[path] = { ...paths[path], [endpoint.method]: operationOf(endpoint) };
  }
  const refusals = '400 bad input, 401 no token, 403 a foreign Host or Origin, 404 unknown, 409 busy, 413 too large.';
  return {
    openapi: '3.1.0',
    info: {
      title: 'Duress',
      version: '1',
      description: `The API of \`duress view\`. A request's body may be at most ${MAX_BODY_BYTES} bytes.`,
    },
    servers: [{ url: '/' }],
    security: [{}, { token: [] }],
    paths,
    components: {
      responses: { Refused: { description: refusals, content: json(error) } },
      securitySchemes: { token: { type: 'http', scheme: 'bearer', description: 'DURESS_TOKEN, where it is set.' } },
    },
  };
}
