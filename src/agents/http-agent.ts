import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatcher } from 'undici';
import type { AgentRequest } from '../core/agent-function.ts';
import type { AgentSpec } from '../core/config.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { bearerHeaders, HttpFailure, send } from '../models/http/post.ts';
import type { Prompts } from '../models/prompts.ts';
import { streamedAnswer } from '../transcripts/stream.ts';
import type { Agent } from './agent.ts';
import { ownAgent } from './own/own-agent.ts';
import { jsonOrText } from './own/protocol.ts';
import { filledHeaders } from './sandbox/environment.ts';

const RETRIES = 4;

/** A body that is not JSON is the reply itself, unless it is a web page or JSON that was cut off. */
function responseIn(body: string): unknown {
  const value = jsonOrText(body);
  if (value === body && /^\s*(\[?\s*\{|<!doctype|<html)/i.test(body)) {
    throw new Error(`its answer is not valid JSON: ${body.slice(0, 200)}`);
  }
  return typeof value === 'object' || typeof value === 'string' ? value : body;
}

/** What a stream held before its connection broke is kept, since the agent did it. */
async function responseOf({ headers, body }: Dispatcher.ResponseData): Promise<unknown> {
  const chunks: Buffer[] = [];
  const text = (): string => new TextDecoder().decode(Buffer.concat(chunks));
  const streamed = () => streamedAnswer(text(), String(headers['content-type']));
  try {
    await finished(body.on('data', (chunk) => chunks.push(chunk)));
  } catch (error) {
    const partial = streamed();
    if (!partial) throw error;
    return { ...partial, error: `its event stream was cut off (${messageOf(error)})` };
  }
  return streamed() ?? responseIn(text());
}

export function httpAgent(spec: AgentSpec, prompts: Prompts): Agent {
  const url = new URL(spec.url ?? '');
  const headers = { ...bearerHeaders(undefined), ...filledHeaders(spec.headers, 'agent.headers') };

  /** Only a 429 is sent again. After any other failure the agent may have acted already. */
  async function ask(request: AgentRequest, signal: AbortSignal, retries = 0): Promise<unknown> {
    try {
      return await responseOf(await send(url, headers, JSON.stringify(request), signal));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ECONNREFUSED') {
        throw new Error(`nothing listens at ${url.origin}. Start it, or correct agent.url.`);
      }
      if (!(error instanceof HttpFailure)) throw error;
      if (error.status === 401 || error.status === 403) {
        throw new UsageError(`The agent at ${url.origin} refused access (${error.message}). Check agent.headers.`);
      }
      if (error.status !== 429 || retries === RETRIES) throw new Error(`${error.message} ${error.body.slice(0, 200)}`);
      await sleep(Math.min(error.wait ?? 1000 * 2 ** retries, spec.timeout * 1000), undefined, { signal });
      return ask(request, signal, retries + 1);
    }
  }

  return ownAgent(spec, prompts, () => ({ ask }));
}
