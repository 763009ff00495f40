import type { AgentRequest } from '../../core/agent-function.ts';
import { isRecord } from '../../core/fields.ts';
import type { Vars } from '../../core/vars.ts';

export const PLACEHOLDER = /\{\{\s*([^{}]*?)\s*\}\}/g;
const WHOLE = new RegExp(`^${PLACEHOLDER.source}$`);

/** What each placeholder stands for. A session that is not known yet is undefined. */
export type Values = Map<string, unknown>;

export function valuesOf(request: AgentRequest, session: unknown, vars: Vars = {}): Values {
  const { trial, instructions, messages, handoffs = {} } = request;
  return new Map<string, unknown>([
    ...Object.entries({ message: messages.at(-1)?.content ?? '', messages, session, trial, instructions }),
    ...Object.entries(handoffs).map(([name, text]) => [`instructions.${name}`, text] as const),
    ...Object.entries(vars).map(([name, value]) => [`vars.${name}`, value] as const),
  ]);
}

/** One pass, so that a value which looks like a placeholder stays as it is. */
function fillText(template: string, values: Values, encode = (text: string): string => text): string {
  return template.replace(PLACEHOLDER, (_, name: string) => {
    const value = values.get(name) ?? '';
    return encode(typeof value === 'object' ? JSON.stringify(value) : String(value));
  });
}

/** A placeholder that is a whole value keeps its type, and its key is left out while it has no value. */
export function fillBody(template: unknown, values: Values): unknown {
  if (Array.isArray(template)) return template.map((entry) => fillBody(entry, values));
  if (isRecord(template))
    return Object.fromEntries(Object.entries(template).map(([key, entry]) => [key, fillBody(entry, values)]));
  if (typeof template !== 'string') return template;
  const whole = WHOLE.exec(template)?.[1];
  return whole ? values.get(whole) : fillText(template, values);
}

/** The way through UTF-8 mends half of a surrogate pair, which has no encoding. */
const percentEncoded = (text: string): string => encodeURIComponent(Buffer.from(text).toString());

export function fillUrl(template: string, values: Values, base?: URL): URL {
  const filled = fillText(template, values, percentEncoded);
  const climbs = (url: string): number => url.split('?')[0]?.match(/(?<=^|\/)\.\.?(?=\/|$)/g)?.length ?? 0;
  if (climbs(filled) > climbs(template)) throw new Error(`"." and ".." cannot be sent as a part of ${template}`);
  return new URL(filled, base);
}

/** What no header may hold is percent-encoded, as is all of a value in a cookie. An empty header is left out. */
export function fillHeaders(templates: Record<string, string>, values: Values): Record<string, string> {
  const printable = (text: string): string => text.replace(/[^\x20-\x7e]+/g, percentEncoded);
  return Object.fromEntries(
    Object.entries(templates)
      .map(([name, template]) => [name, fillText(template, values, name === 'cookie' ? percentEncoded : printable)])
      .filter(([, value]) => value),
  );
}
