import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentSpec } from '../core/config.ts';
import { UsageError } from '../core/errors.ts';
import { bearerHeaders, HttpFailure, post } from '../models/http/post.ts';
import type { Prompts } from '../models/prompts.ts';
import type { Agent } from './agent.ts';
import { filledHeaders } from './environment.ts';
import { ownAgent } from './own/own-agent.ts';
import { type AgentRequest, jsonOrText } from './own/protocol.ts';

const RETRIES = 4;

/** A body that is not JSON is the reply itself, unless it is a web page or JSON that was cut off. */
function responseIn(body: string): unknown {
  const value = jsonOrText(body);
  if (value === body && /^\s*(\[?\s*\{|<!doctype|<html)/i.test(body)) {
    throw new Error(`its answer is not valid JSON: ${body.slice(0, 200)}`);
  }
  return typeof value === 'object' || typeof value === 'string' ? value : body;
}

export function httpAgent(spec: AgentSpec, prompts: Prompts): Agent {
  const url = new URL(spec.url ?? '');
  const headers = { ...bearerHeaders(undefined), ...filledHeaders(spec.headers, 'agent.headers') };

  /** Only a 429 is sent again. After any other failure the agent may have acted already. */
  async function ask(request: AgentRequest, signal: AbortSignal, retries = 0): Promise<unknown> {
    try {
      return responseIn(await post(url, headers, JSON.stringify(request), signal));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ECONNREFUSED') {
        throw new Error(`nothing listens at ${url.origin}. Start it, or correct agent.url.`);
      }
      if (!(error instanceof HttpFailure)) throw error;
      if (error.status === 401 || error.status === 403) {
        throw new UsageError(`The agent at ${url.origin} refused access (${error.message}). Check agent.headers.`);
      }
      if (error.status !== 429 || retries === RETRIES) throw new Error(`${error.message} ${error.body.slice(0, 200)}`);
      const wait = String(error.headers['retry-after'] ?? 2 ** retries);
      const delay = /^[\d.]+$/.test(wait) ? Number(wait) * 1000 : Date.parse(wait) - Date.now();
      await sleep(Math.min(Math.max(delay, 0) || 0, spec.timeout * 1000), undefined, { signal });
      return ask(request, signal, retries + 1);
    }
  }

  return ownAgent(spec, prompts, () => ({ ask }));
}
