import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { messageOf, UsageError } from '../core/errors.ts';
import { openProject, type ProjectOptions } from '../project/project.ts';
import { openStore } from '../store/open-store.ts';
import { appOf } from './app.ts';
import { isLoopback } from './guard.ts';
import { RunCache } from './run-cache.ts';
import { StressJobs } from './stress-jobs.ts';

export interface ServeOptions extends Pick<ProjectOptions, 'dir' | 'config'> {
  /** Default: 127.0.0.1. Any address but loopback needs a token. */
  host?: string;
  /** 0 is any free one. Default: 7341, or any free one if that is taken. */
  port?: number;
  /** What every request to the API must then bear. */
  token?: string;
}

export interface Served {
  url: string;
  /** Cancels a stress test that is going, and stops. */
  close(): Promise<void>;
}

const DEFAULT_PORT = 7341;

async function listen(server: Server, host: string, port: number | undefined): Promise<void> {
  try {
    await once(server.listen(port ?? DEFAULT_PORT, host), 'listening');
  } catch (error) {
    const taken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    if (taken && port === undefined) return listen(server, host, 0);
    if (taken) throw new UsageError(`--port: ${port} is in use. Pick another, or 0 for any free one.`);
    throw new UsageError(`Cannot listen on ${host}: ${messageOf(error)}. Check --host and --port.`);
  }
}

/** Serves a project's viewer and API. */
export async function serve(options: ServeOptions = {}): Promise<Served> {
  const { host = '127.0.0.1', port, token } = options;
  if (!token && !isLoopback(host)) {
    throw new UsageError(
      `--host: other machines could reach "${host}", so it needs a token. Set DURESS_TOKEN, for example to the ` +
        'output of `openssl rand -hex 32`.',
    );
  }
  if (token && !/^[!-~]+$/.test(token)) throw new UsageError('DURESS_TOKEN: must be printable ASCII with no spaces.');
  const project = openProject(options);
  const db = await openStore(project);
  const runs = new RunCache(db);
  const jobs = new StressJobs(project, runs);
  const server = createServer();
  const close = async (): Promise<void> => {
    server.close();
    server.closeAllConnections();
    await jobs.cancel();
    await db.destroy();
  };
  try {
    const app = appOf({ project, db, jobs, runs }, token);
    // Left to itself it replaces the global Response, which the providers' clients rely on.
    server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));
    await listen(server, host.replace(/^\[|\]$/g, ''), port);
  } catch (error) {
    await close();
    throw error;
  }
  const bound = server.address() as AddressInfo;
  return { url: `http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`, close };
}
