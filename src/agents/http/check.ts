import { createRequire } from 'node:module';
import type { AgentSpec } from '../../core/config.ts';
import { type ResponsePaths, templatesOf } from '../../core/deployment.ts';
import { messageOf } from '../../core/errors.ts';
import { stringsIn } from '../../core/fields.ts';
import { suggest } from '../../core/suggest.ts';
import { PLACEHOLDER } from './request.ts';

const NAMES = ['message', 'messages', 'session', 'trial', 'instructions'];

export const placeholdersIn = (texts: string[]): string[] =>
  texts.flatMap((text) => Array.from(text.matchAll(PLACEHOLDER), ([, name]) => name as string));

function* pathProblems(place: string, paths: ResponsePaths = {}): Generator<string> {
  // Every command checks its agent, and few agents have paths.
  const { compile } = createRequire(import.meta.url)('json-p3') as typeof import('json-p3');
  for (const [key, own] of Object.entries(paths)) {
    for (const path of key === 'tool_calls' && own === 'spans' ? [] : stringsIn(own)) {
      try {
        compile(path);
      } catch (error) {
        yield `${place}.${key}: "${path}" is not a JSONPath: ${messageOf(error)}. Write it as in $.answer.text.`;
      }
    }
    const alone = key === 'session' || own === 'spans';
    if (!alone && !paths.reply) yield `${place}.${key} needs ${place}.reply, the path of the agent's words. Add it.`;
  }
}

/** What is wrong with the keys that say how an `http` agent is asked and read. */
export function* mappingProblems(spec: AgentSpec): Generator<string> {
  const { url = '', request, response, start, handoffs = {} } = spec;
  if (/"\{ ?[\w.]+ ?\}":null/.test(JSON.stringify([request, start])))
    yield 'agent.request: YAML reads a bare {{…}} as keys and values. Put it in quotes, as in "{{message}}".';
  const known = [...NAMES, ...Object.keys(handoffs).map((name) => `instructions.${name}`)];
  const used = placeholdersIn(templatesOf(spec));
  for (const name of used) {
    if (known.includes(name) || /^vars\.[\p{L}\p{N}_-]+$/u.test(name)) continue;
    yield `agent: {{${name}}} is not known. ${suggest(name, [...known, 'vars.NAME'])}`;
  }
  if (request && !used.some((name) => name.startsWith('message')))
    yield 'agent.request never sends what the user says. Put "{{message}}" or "{{messages}}" in it.';
  if ([url, start?.url ?? ''].some((own) => /^\w+:\/\/[^/?]*\{\{/.test(own)))
    yield "agent.url: a placeholder may stand in the URL's path or query, but not in its host.";
  else if (start?.url && !(URL.canParse(start.url, url) && new URL(start.url, url).origin === new URL(url).origin))
    yield 'agent.start.url is not on the server of agent.url. Give a path, such as /sessions.';
  yield* pathProblems('agent.response', response);
  yield* pathProblems('agent.start.response', start?.response);
}
