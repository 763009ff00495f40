import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import { z } from 'zod';
import { type Endpoint, MAX_BODY_BYTES } from './endpoint.ts';
import { error } from './responses.ts';

const json = (schema: z.ZodType) => ({ 'application/json': { schema } });

const RECORDED = {
  description: 'Conversations in any format that `duress import` reads. It is detected from the content.',
  required: true,
  content: { 'application/json': { schema: {} }, 'application/x-ndjson': {}, 'text/csv': {} },
};

const REFUSED = {
  description:
    '400 bad input, 401 no token, 403 a foreign Host or Origin, 404 unknown, 409 busy or changed since, 413 too large.',
  content: json(error),
};

function routeOf({ id, method, path, summary, query, body, status, response }: Endpoint): RouteConfig {
  const params = [...path.matchAll(/:(\w+)/g)].map(([, name]) => [name, z.string()]);
  return {
    operationId: id,
    method,
    path: `/api${path.replace(/:(\w+)/g, '{$1}')}`,
    summary,
    request: {
      params: z.object(Object.fromEntries(params)),
      query: z.object(query),
      body: body === 'recorded' ? RECORDED : body && { required: !body.safeParse({}).success, content: json(body) },
    },
    responses: { [status ?? 200]: { description: summary, content: json(response) }, '4XX': REFUSED },
  };
}

/** The library only describes the API. Its validators would refuse JSON that `curl -d` sends under another type. */
export function openApi(endpoints: Endpoint[]): object {
  const api = new OpenAPIHono();
  for (const endpoint of endpoints) api.openAPIRegistry.registerPath(routeOf(endpoint));
  const token = { type: 'http', scheme: 'bearer', description: 'DURESS_TOKEN, where it is set.' } as const;
  api.openAPIRegistry.registerComponent('securitySchemes', 'token', token);
  const description = `The API of \`duress view\`. A request's body may be at most ${MAX_BODY_BYTES} bytes.`;
  return api.getOpenAPI31Document({
    openapi: '3.1.0',
    info: { title: 'Duress', version: '1', description },
    servers: [{ url: '/' }],
    security: [{}, { token: [] }],
  });
}
