import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

let servers = 0;

/**
 * A server on loopback, closed when the test ends. `script(request, response)` returns `{ status, headers, body }`,
 * or nothing when it deals with the response itself.
 */
export async function serve(script) {
  // Limiters are kept by address, and the system may hand out a port twice.
  const root = `/s${servers++}`;
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const sent = await text(incoming);
    const request = {
      path: incoming.url.slice(root.length),
      headers: incoming.headers,
      body: sent ? JSON.parse(sent) : undefined,
      index: requests.length,
      at: performance.now(),
    };
    requests.push(request);
    const answer = await script(request, response);
    if (!answer) return;
    const { status = 200, headers, body = '' } = answer;
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}${root}`, requests };
}
