import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';
import { onTestFinished } from 'vitest';
import { serve } from '../../src/server/serve.ts';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Builds the viewer from its source. Test files do so side by side, so each file lands whole. */
export async function buildViewer() {
  const [{ output }] = await build({ configFile: here('../../viewer/vite.config.ts'), build: { write: false } });
  mkdirSync(here('../../dist/viewer'), { recursive: true });
  for (const { fileName, code, source } of output) {
    const file = here(`../../dist/viewer/${fileName}`);
    writeFileSync(`${file}.${process.pid}`, code ?? source);
    renameSync(`${file}.${process.pid}`, file);
  }
}

/** A project's server, closed when the test ends. `api(path, body?)` gives `{ code, json }`; a body makes it a POST. */
export async function served(dir, options = {}) {
  const { url, close } = await serve({ dir, port: 0, ...options });
  onTestFinished(close);
  const api = async (path, body = undefined) => {
    const sent = typeof body === 'object' ? JSON.stringify(body) : body;
    const response = await fetch(`${url}/api${path}`, { method: body === undefined ? 'GET' : 'POST', body: sent });
    return { code: response.status, json: await response.json() };
  };
  return { url, api };
}

/** A promise, and the function that resolves it. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
