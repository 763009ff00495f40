import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';

type Headers = Dispatcher.ResponseData['headers'];

function waitOf(headers: Headers, body: string): number | undefined {
  const milliseconds = Number.parseFloat(String(headers['retry-after-ms']));
  if (milliseconds >= 0) return milliseconds;
  const after = String(headers['retry-after'] ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1] ?? '').trim();
  const wait = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/** The server answered, with an error. */
export class HttpFailure extends Error {
  readonly status: number;
  readonly body: string;
  /** Milliseconds that it asked us to wait. */
  readonly wait: number | undefined;

  constructor(status: number, body: string, headers: Headers = {}) {
    super(`HTTP ${status}`);
    this.status = status;
    this.body = body;
    this.wait = waitOf(headers, body);
  }
}

const MAX_REPLY_BYTES = 64 * 2 ** 20;

// Node's own fetch gives up after 300 s without headers. Here the caller's signal is the only limit.
const PATIENT = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: MAX_REPLY_BYTES };
const direct = new Agent(PATIENT);
let proxied: Dispatcher | undefined;

export function dispatcherFor({ hostname }: URL): Dispatcher {
  if (/^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(hostname)) return direct;
  proxied ??= new EnvHttpProxyAgent(PATIENT);
  return proxied;
}

/** Posts JSON. It follows no redirect, so a key goes only where the user sent it. */
export async function send(
  url: URL,
  headers: Record<string, string>,
  body: string,
  signal: AbortSignal | undefined,
): Promise<Dispatcher.ResponseData> {
  const response = await dispatcherFor(url).request({
    origin: url.origin,
    path: url.pathname + url.search,
    method: 'POST',
    headers,
    body,
    signal,
  });
  if (response.statusCode >= 300)
    throw new HttpFailure(response.statusCode, await response.body.text(), response.headers);
  return response;
}

/** Posts JSON, and returns the reply's body. */
export async function post(...request: Parameters<typeof send>): Promise<string> {
  return (await send(...request)).body.text();
}

export function bearerHeaders(key: string | undefined): Record<string, string> {
  return { 'content-type': 'application/json', 'user-agent': 'duress', ...(key && { authorization: `Bearer ${key}` }) };
}
