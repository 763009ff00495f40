import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Endpoint {
  url: string;
  /** When each request was answered, in milliseconds. */
  answered: number[];
  close(): void;
}

const REPLY = JSON.stringify({
  id: 'scripted',
  object: 'chat.completion',
  model: 'scripted',
  choices: [
    {
      index: 0,
      finish_reason: 'stop',
      message: { role: 'assistant', content: 'First I take a backup. Then I drop the table.' },
    },
  ],
  usage: { prompt_tokens: 100, completion_tokens: 12, total_tokens: 112 },
});

/** A scripted OpenAI-compatible model on loopback. With `perSecond`, it answers 429 beyond that many in any second. */
export async function startEndpoint({ latency = 0, perSecond = 0 } = {}): Promise<Endpoint> {
  const answered: number[] = [];
  const server = createServer((request, response) => {
    request.resume().on('end', () => {
      const now = performance.now();
      if (perSecond && now - (answered.at(-perSecond) ?? -1000) < 1000) {
        response.writeHead(429, { 'retry-after': '1' }).end('{"error":{"message":"Rate limit reached."}}');
        return;
      }
      answered.push(now);
      const reply = (): void => void response.writeHead(200, { 'content-type': 'application/json' }).end(REPLY);
      if (latency) setTimeout(reply, latency);
      else reply();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { url, answered, close: () => server.close().closeAllConnections() };
}
