import { once } from 'node:events';
import { createServer as createHttpServer, request } from 'node:http';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { type Duplex, pipeline } from 'node:stream';
import { dropScratch, newScratch } from '../../project/scratch.ts';
import { allows, hostOf, isLoopback } from './network.ts';

/** Within the sandbox, whose ports are its own. */
const PROXY_PORT = '31280';

/** Runs first in the sandbox. It leads each port to the socket of that name, and then starts the command. */
const BRIDGE = `
const [folder, program, ...args] = process.argv.slice(1);
const lead = (port) => new Promise((listening) => net.createServer({ allowHalfOpen: true }, (inner) => {
  stream.pipeline(inner, net.connect({ path: folder + '/' + port, allowHalfOpen: true }), inner, () => {});
}).listen(Number(port), listening));
Promise.all(fs.readdirSync(folder).map(lead)).then(() => child_process.spawn(program, args, { stdio: 'inherit' })
  .on('error', ({ message }) => { console.error(message); process.exit(127); })
  .on('exit', (code, signal) => process.exit(code ?? 128 + os.constants.signals[signal])));`;

/** The only way out of a sandbox that has no network. */
export interface Gate {
  /** Holds its sockets, and must be in sight. */
  folder: string;
  /** Goes before the command. */
  argv: string[];
  env: Record<string, string>;
  close(): void;
}

const portOf = (host: string): string => host.slice(host.lastIndexOf(':') + 1);

function tunnel(inner: Duplex, host: string): Socket {
  const outer = connect({
    host: host.replace(/:\d+$/, '').replace(/[[\]]/g, ''),
    port: Number(portOf(host)),
    allowHalfOpen: true,
  });
  pipeline(inner, outer, inner, () => {});
  return outer;
}

function proxyTo(hosts: string[]): Server {
  const refusal = 'This host is not in agent.network.\n';
  return createHttpServer((incoming, response) => {
    const url = URL.canParse(incoming.url ?? '') ? new URL(incoming.url ?? '') : undefined;
    if (url?.protocol !== 'http:' || !allows(hosts, hostOf(url))) return void response.writeHead(403).end(refusal);
    const headers = { ...incoming.headers, host: url.host };
    const onward = request(url, { method: incoming.method, headers, agent: false }, (answer) => {
      pipeline(answer, response.writeHead(Math.max(answer.statusCode ?? 502, 100), answer.headers), () => {});
    });
    incoming.pipe(onward).on('error', () => response.destroy());
    response.on('close', () => onward.destroy());
  }).on('connect', ({ url = '' }, inner, head) => {
    inner.on('error', () => {});
    if (!allows(hosts, url)) return void inner.end(`HTTP/1.1 403 Forbidden\r\n\r\n${refusal}`);
    inner.unshift(head);
    tunnel(inner, url).on('connect', () => inner.write('HTTP/1.1 200 Connection established\r\n\r\n'));
  });
}

/** A host on this machine is reached at its own port, and any other through a proxy. */
export async function openGate(hosts: string[]): Promise<Gate> {
  const folder = newScratch('gate');
  const servers = new Map<string, Server>([[PROXY_PORT, proxyTo(hosts)]]);
  for (const host of hosts.filter(isLoopback)) {
    servers.set(
      portOf(host),
      createServer({ allowHalfOpen: true }, (inner) => tunnel(inner, host)),
    );
  }
  const sockets = new Set<Socket>();
  for (const [port, server] of servers) {
    server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
    await once(server.listen(join(folder, port)), 'listening');
  }
  const proxy = `http://127.0.0.1:${PROXY_PORT}`;
  const settings = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ALL_PROXY: proxy, NO_PROXY: 'localhost,127.0.0.1,::1' };
  const lower = Object.entries(settings).map(([name, value]) => [name.toLowerCase(), value]);
  return {
    folder,
    argv: [process.execPath, '-e', BRIDGE, '--', folder],
    env: { ...settings, ...Object.fromEntries(lower) },
    close() {
      for (const server of servers.values()) server.close();
      for (const socket of sockets) socket.destroy();
      dropScratch(folder);
    },
  };
}
