import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { messageOf, UsageError } from '../core/errors.ts';
import { viewerPage } from '../report/viewer-page.ts';
import { CONVERSATION_ENDPOINTS } from './conversation-endpoints.ts';
import { CORRECTION_ENDPOINTS } from './correction-endpoints.ts';
import { respond } from './endpoint.ts';
import { bearer, sameSite } from './guard.ts';
import { INBOX_ENDPOINTS } from './inbox-endpoints.ts';
import { RUN_ENDPOINTS } from './run-endpoints.ts';
import type { Site } from './site.ts';
import { TEST_ENDPOINTS } from './test-endpoints.ts';
import { withoutFlags } from './wording.ts';

const ENDPOINTS = [
  ...RUN_ENDPOINTS,
  ...TEST_ENDPOINTS,
  ...INBOX_ENDPOINTS,
  ...CORRECTION_ENDPOINTS,
  ...CONVERSATION_ENDPOINTS,
];

/** The viewer's page, which holds no data and needs no token, the API under /api, and OTLP. */
export function appOf(site: Site, token: string | undefined): Hono {
  const { head, tail } = viewerPage();
  const app = new Hono();
  app.use(secureHeaders({ xFrameOptions: 'DENY', strictTransportSecurity: false }), sameSite(token));
  app.use((context, next) => {
    context.header('cache-control', 'no-store');
    return next();
  });
  app.get('/', (context) => context.html(head + tail));
  if (token) app.use(bearer(token));
  app.get('/api/openapi.json', async ({ json }) => json((await import('./openapi.ts')).openApi(ENDPOINTS)));
  for (const endpoint of ENDPOINTS) {
    app[endpoint.method](`/api${endpoint.path}`, (context) => respond(site, endpoint, context));
  }
  app.post('/v1/traces', async (context) => (await import('./otlp.ts')).receiveTraces(site, context));
  app.notFound(({ req, json }) =>
    json({ error: `There is no ${req.method} ${req.path}. See /api/openapi.json.` }, 404),
  );
  app.onError((error, context) => {
    const status = error instanceof HTTPException ? error.status : error instanceof UsageError ? 400 : 500;
    return context.json({ error: withoutFlags(messageOf(error)) }, status);
  });
  return app;
}
