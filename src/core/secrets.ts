import { UsageError } from './errors.ts';
import { isRecord } from './fields.ts';
import { hashOf } from './hash.ts';
import { oncePer } from './once.ts';
import { secretsIn } from './redact.ts';

type Environment = Record<string, string | undefined>;

/** The values under this key, anywhere in a config, a plan or a caller's options. */
function valuesOf(key: string, value: unknown): unknown[] {
  if (typeof value !== 'object' || !value) return [];
  return Object.entries(value).flatMap(([name, inner]) => (name === key ? [inner] : valuesOf(key, inner)));
}

const headersIn = (settings: unknown): [string, unknown][] =>
  valuesOf('headers', settings).flatMap((headers) => (isRecord(headers) ? Object.entries(headers) : []));

/** The keys that were typed into a header, in place of a variable. */
export function typedKeys(settings: unknown): string[] {
  return headersIn(settings).flatMap(([name, value]) =>
    /auth|key|token|secret|cookie/i.test(name) ? (/^[^$]*?([^\s$]{8,})$/.exec(String(value))?.[1] ?? []) : [],
  );
}

/** The values that must never be stored or printed: those that the settings name, and those that look secret. */
export function secretsOf(settings: unknown, env: Environment): string[] {
  const inHeaders = Array.from(JSON.stringify(headersIn(settings)).matchAll(/\$\{?(\w+)/g), ([, name]) => name);
  return [...secretsIn(env, [...valuesOf('api_key_env', settings), ...inHeaders].map(String)), ...typedKeys(settings)];
}

/** These hold our own words and encoded files, where a secret's letters can only be chance. */
const NOT_TEXT = ['kind', 'type', 'delivery', 'require', 'hash', 'base64'];

/** Changes every text in a JSON value. A part in which nothing changes stays the same object. */
function mapTexts<T>(value: T, change: (text: string) => string): T {
  const visit = (own: unknown): unknown =>
    typeof own === 'string' ? change(own) : typeof own === 'object' && own ? within(own) : own;
  const within = oncePer((part: object): unknown => {
    const entries = Object.entries(part);
    const mapped = entries.map(([key, inner]) => [key, NOT_TEXT.includes(key) ? inner : visit(inner)]);
    if (mapped.every(([, inner], index) => inner === entries[index]?.[1])) return part;
    return Array.isArray(part) ? mapped.map(([, inner]) => inner) : Object.fromEntries(mapped);
  });
  return visit(value) as T;
}

export const REFERENCE = /\[secret:(\w+):([\da-f]{4})\]/g;
const fingerprintOf = (secret: string): string => hashOf(secret).slice(0, 4);

/** The value with a reference in place of each secret, such as `[secret:API_KEY:3fa2]`. This is what is stored. */
export function withReferences<T>(value: T, secrets: readonly string[], env: Environment): T {
  const referenceTo = (secret: string): string =>
    `[secret:${Object.keys(env).find((name) => /^\w+$/.test(name) && env[name]?.trim() === secret) ?? 'header'}:${fingerprintOf(secret)}]`;
  // Longest first, so that a secret which contains another is hidden whole.
  const ordered = secrets.toSorted((a, b) => b.length - a.length);
  const refer = (text: string): string => ordered.reduce((rest, secret) => rest.replaceAll(secret, referenceTo), text);
  return secrets.length > 0 ? mapTexts(value, refer) : value;
}

/** The value as it was written. Playing it with another text in a secret's place could change the verdict. */
export function withSecrets<T>(value: T, secrets: readonly string[], env: Environment): T {
  return mapTexts(value, (text) =>
    text.replace(REFERENCE, (_, name: string, fingerprint: string) => {
      const secret = [env[name]?.trim() ?? '', ...secrets].find((own) => fingerprintOf(own) === fingerprint);
      if (secret) return secret;
      throw new UsageError(`The run's files hold the value of ${name}, which is not stored. Set it as it was then.`);
    }),
  );
}
