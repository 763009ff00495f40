import { createHash, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

function urlOf(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

/**
 * Keeps other sites' pages out. A page can point a name of its own at this machine, which `Host` gives away,
 * or send a request from the user's browser, which `Origin` does. With a token, any name will do.
 */
export function sameSite(token: string | undefined): MiddlewareHandler {
  return (context, next) => {
    const { host = '', origin } = context.req.header();
    const own = urlOf(`http://${host}`);
    if (!token && !isLoopback(own?.hostname ?? '')) {
      const fix = 'Open it as localhost, or set DURESS_TOKEN to serve other names.';
      throw new HTTPException(403, { message: `Host "${host}" is not this machine's loopback. ${fix}` });
    }
    if (origin !== undefined && (!own || urlOf(origin)?.host !== own.host)) {
      throw new HTTPException(403, { message: `Origin "${origin}" is another site, which may not call this API.` });
    }
    return next();
  };
}

export function bearer(token: string): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return (context, next) => {
    const given = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1] ?? '';
    if (timingSafeEqual(digest(given), digest(token))) return next();
    context.header('www-authenticate', 'Bearer');
    throw new HTTPException(401, { message: 'Send the value of DURESS_TOKEN as "Authorization: Bearer TOKEN".' });
  };
}
