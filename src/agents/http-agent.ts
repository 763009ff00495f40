import { setTimeout as sleep } from 'node:timers/promises';
import { CookieJar } from 'tough-cookie';
import type { Dispatcher } from 'undici';
import type { AgentRequest } from '../core/agent-function.ts';
import type { AgentSpec } from '../core/config.ts';
import type { ResponsePaths } from '../core/deployment.ts';
import { UsageError } from '../core/errors.ts';
import { fieldsOf } from '../core/fields.ts';
import { newTraceparent } from '../core/traceparent.ts';
import { filledHeaders } from '../models/headers.ts';
import { bearerHeaders, HttpFailure, send } from '../models/http/post.ts';
import type { Prompts } from '../models/prompts.ts';
import type { Agent, Reply, TrialSetup } from './agent.ts';
import { answerOf, bodyOf, type Received, receive } from './http/body.ts';
import { readMapped, sessionIn } from './http/mapped.ts';
import { fillBody, fillHeaders, fillUrl, valuesOf } from './http/request.ts';
import { withSpans } from './http/spans.ts';
import { type Connection, ownAgent } from './own/own-agent.ts';
import { readAnswer, type Turn } from './own/protocol.ts';

const RETRIES = 4;
const SPANS_SECONDS = 20;

type Endpoint = NonNullable<AgentSpec['start']>;

interface Answer extends Received {
  paths: ResponsePaths;
  traceparent: string;
}

/** Only a 429 is sent again. After any other failure the agent may have acted already. */
async function post(spec: AgentSpec, request: Parameters<typeof send>, retries = 0): Promise<Dispatcher.ResponseData> {
  const [{ origin }, , , signal] = request;
  try {
    return await send(...request);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ECONNREFUSED') {
      throw new Error(`nothing listens at ${origin}. Start it, or correct agent.url.`);
    }
    if (!(error instanceof HttpFailure)) throw error;
    if (error.status === 401 || error.status === 403) {
      throw new UsageError(`The agent at ${origin} refused access (${error.message}). Check agent.headers.`);
    }
    if (error.status < 400)
      throw new Error(`it redirects (${error.message}). Give the final address as agent.url. A slash may be missing.`);
    if (error.status !== 429 || retries === RETRIES) throw new Error(`${error.message} ${error.body.slice(0, 200)}`);
    await sleep(Math.min(error.wait ?? 1000 * 2 ** retries, spec.timeout * 1000), undefined, { signal });
    return post(spec, request, retries + 1);
  }
}

/** One conversation, with its own session and cookies. */
function connect(spec: AgentSpec, templates: Record<string, string>, trial: TrialSetup): Connection<Answer> {
  const { url = '', start, response, spans_timeout: seconds = SPANS_SECONDS } = spec;
  // A server on a test machine often marks its cookies as it does in production.
  const jar = new CookieJar(undefined, { prefixSecurity: 'unsafe-disabled' });
  let session: unknown = response?.session || start?.response?.session ? undefined : trial.id;
  let started = false;

  async function exchange(endpoint: Endpoint, request: AgentRequest, signal: AbortSignal): Promise<Answer> {
    const values = valuesOf(request, session, trial.scenario.vars);
    const target = fillUrl(endpoint.url ?? url, values, new URL(url));
    const site = target.href.replace(/^http:/, 'https:');
    const headers = fillHeaders(templates, values);
    const cookie = [headers.cookie, jar.getCookieStringSync(site)].filter(Boolean).join('; ');
    const traceparent = newTraceparent().header;
    const body = JSON.stringify(endpoint.request ? fillBody(endpoint.request, values) : request);
    const answer = await post(spec, [target, { ...headers, traceparent, ...(cookie && { cookie }) }, body, signal]);
    for (const line of [answer.headers['set-cookie'] ?? []].flat())
      jar.setCookieSync(line, site, { ignoreError: true });
    return { ...(await receive(answer)), paths: endpoint.response ?? {}, traceparent };
  }

  function noteSession(answer: Answer): void {
    if (answer.paths.session) session = sessionIn(answer.paths.session, bodyOf(answer), session);
  }

  function readBody(answer: Answer, turn: Turn): Reply {
    const { reply, ...paths } = answer.paths;
    if (!reply) return readAnswer(answerOf(answer), turn);
    const body = bodyOf(answer);
    const listed = Array.isArray(fieldsOf(body.value).tool_calls) ? '$.tool_calls' : undefined;
    // An answer that tells nothing of calls does not show that there were none.
    const unseen = turn.needsCalls && turn.before.length > 0 ? 'spans' : undefined;
    answer.paths = { ...paths, tool_calls: paths.tool_calls ?? listed };
    const read = readMapped(body, { ...answer.paths, reply }, turn);
    if (!read.error) answer.paths.tool_calls ??= unseen;
    return read;
  }

  return {
    async ask(request, signal) {
      if (start && !started) {
        started = true;
        const opening = await exchange({ request: {}, ...start }, request, signal);
        if (start.response?.reply) return opening;
        noteSession(opening);
      }
      return exchange(spec, request, signal);
    },
    async read(answer, turn) {
      const reply = readBody(answer, turn);
      try {
        noteSession(answer);
      } catch (error) {
        reply.error ??= (error as Error).message;
      }
      const { paths, traceparent } = answer;
      const whole =
        paths.tool_calls === 'spans' ? await withSpans(reply, traceparent, { ...trial, ...turn, seconds }) : reply;
      return { ...whole, ...(session !== trial.id && session !== undefined && { session: String(session) }) };
    },
  };
}

export function httpAgent(spec: AgentSpec, prompts: Prompts): Agent {
  const headers = { ...bearerHeaders(undefined), ...filledHeaders(spec.headers, 'agent.headers') };
  return ownAgent(spec, prompts, (trial) => connect(spec, headers, trial));
}
