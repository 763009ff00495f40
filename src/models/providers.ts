import { UsageError } from '../core/errors.ts';
import type { ModelSettings } from '../core/model.ts';
import { filledHeaders } from './headers.ts';
import { sourceOf } from './local/source.ts';

const PREFIXES = ['anthropic', 'openai', 'google', 'ollama', 'local'] as const;

/** `compatible` is any endpoint given by `base_url`. */
type Provider = (typeof PREFIXES)[number] | 'compatible';

export interface Endpoint {
  provider: Exclude<Provider, 'local'>;
  api: NonNullable<ModelSettings['api']> | 'ollama';
  /** The endpoint's own name for the model. */
  model: string;
  /** Without a final slash. */
  url: string;
  key?: string;
  /** The variable that the key came from. */
  keyVariable?: string;
  /** The user's own, with their variables filled in. */
  headers: Record<string, string>;
}

const OPENAI_URL = 'https://api.openai.com/v1';
const VERTEX = /aiplatform\.(\w+\.rep\.)?googleapis\.com|\/projects\/[^/]+\/locations\/|\/publishers\//;
export const KEY_HEADER = /^(authorization|(x-(goog-)?)?api-key)$/;

const HOSTED = {
  anthropic: { keys: ['ANTHROPIC_API_KEY'], variable: 'ANTHROPIC_BASE_URL', url: 'https://api.anthropic.com/v1' },
  openai: { keys: ['OPENAI_API_KEY'], variable: 'OPENAI_BASE_URL', url: OPENAI_URL },
  google: {
    keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
    variable: 'GOOGLE_GEMINI_BASE_URL',
    url: 'https://generativelanguage.googleapis.com/v1beta',
  },
};

/** Slips of the pen, and the names of model families, that point to a provider. */
const HINTS: [RegExp, string][] = [
  [/^(an?t|claude|sonnet|opus|haiku)/, 'anthropic'],
  [/^(op.{0,3}a|oai|gpt|chatgpt|o\d)/, 'openai'],
  [/^(go|gemini)/, 'google'],
  [/^(ol|llama)/, 'ollama'],
  [/^(lo|hf|huggingface)|\.gguf$/, 'local'],
];

function unknownProvider(name: string): UsageError {
  const hint = HINTS.find(([pattern]) => pattern.test(name.toLowerCase()))?.[1];
  const rest = hint === 'local' && /^(\.|huggingfacetb)/i.test(name) ? name : name.slice(name.indexOf('/') + 1);
  return new UsageError(
    `Unknown provider in the model "${name}". ${hint ? `Did you mean "${hint}/${rest || 'NAME'}"? ` : ''}` +
      `Write provider/name with one of ${PREFIXES.join(', ')}, or give base_url for an OpenAI-compatible endpoint.`,
  );
}

function checkedUrl(url: string, source: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    throw new UsageError(`${source} is not an HTTP address. Write it like http://localhost:8080/v1.`);
  }
  if (parsed.password) {
    throw new UsageError(`${source} holds a password. Put the key in a variable, and name it in api_key_env.`);
  }
  return parsed.href.replace(/\/+$/, '');
}

export function providerOf({ name, base_url }: ModelSettings): { provider: Provider; model: string } {
  if (base_url !== undefined) {
    checkedUrl(base_url, `The base_url of the model "${name}"`);
    return { provider: 'compatible', model: name };
  }
  const [prefix = '', ...rest] = name.trim().split('/');
  const provider = PREFIXES.find((known) => known === prefix.toLowerCase());
  if (!provider) throw unknownProvider(name);
  const model = rest.join('/');
  if (!model) throw new UsageError(`The model "${name}" lacks a name. Write ${provider}/NAME.`);
  if (provider === 'local') sourceOf(model);
  return { provider, model };
}

function ollamaUrl(): string {
  const host = process.env.OLLAMA_HOST?.trim() || '127.0.0.1';
  const url = host.includes('://') ? host : `http://${host.replace(/^:/, '127.0.0.1:')}`;
  const withPort = host.includes('://') || /:\d+\/?$/.test(host) ? url : `${url}:11434`;
  return checkedUrl(withPort, 'OLLAMA_HOST').replace(/\/(v1|api)$/, '');
}

function addressOf(provider: Endpoint['provider'], { base_url = '' }: ModelSettings): string {
  if (provider === 'compatible') return checkedUrl(base_url, 'base_url');
  if (provider === 'ollama') return ollamaUrl();
  const { variable, url } = HOSTED[provider];
  return checkedUrl(process.env[variable]?.trim() || url, variable);
}

/** Whatever stands in for OpenAI speaks chat completions, unless its address or the user says otherwise. */
function apiOf(provider: Endpoint['provider'], address: string, { api }: ModelSettings): Endpoint['api'] {
  if (provider !== 'compatible' && provider !== 'openai') return provider;
  if (api) return api;
  const { pathname } = new URL(address);
  if (address === OPENAI_URL || pathname.endsWith('/responses')) return 'responses';
  if (/\/(messages|publishers\/anthropic)$/.test(pathname)) return 'anthropic';
  return pathname.endsWith('/publishers/google') ? 'google' : 'chat';
}

/** Adds what people leave off an address: the API's version, and on Vertex the model's publisher. */
function urlOf(api: Endpoint['api'], address: string): string {
  if (api !== 'anthropic' && api !== 'google') return address;
  const url = new URL(address);
  const path = url.pathname.replace(/\/(messages|models)?$/, '');
  if (VERTEX.test(address)) {
    const versioned = /\/v\d\w*(\/|$)/.test(path) ? path : path.replace(/(?=\/(projects|publishers)\/)|$/, '/v1');
    url.pathname = path.includes('/publishers/') ? versioned : `${versioned}/publishers/${api}`;
  } else url.pathname = /\/v\d\w*$/.test(path) ? path : `${path}/${api === 'google' ? 'v1beta' : 'v1'}`;
  return url.href;
}

/** Reads the address and the key from the environment. A provider's key goes to no other endpoint unless named. */
export function endpointOf(provider: Endpoint['provider'], model: string, settings: ModelSettings): Endpoint {
  const address = addressOf(provider, settings);
  const api = apiOf(provider, address, settings);
  const headers = filledHeaders(settings.headers, `the headers of "${settings.name}"`);
  const keyless = { provider, api, model, url: urlOf(api, address), headers };
  const usual = provider === 'compatible' || provider === 'ollama' ? [] : HOSTED[provider].keys;
  const variables = settings.api_key_env ? [settings.api_key_env] : usual;
  if (variables.length === 0) return keyless;
  const keyVariable = variables.find((variable) => process.env[variable]?.trim());
  if (!keyVariable) {
    if (!settings.api_key_env && Object.keys(headers).some((name) => KEY_HEADER.test(name))) return keyless;
    if (!/^[A-Za-z_]\w*$/.test(variables[0] ?? '')) {
      throw new UsageError(`The api_key_env of "${settings.name}" must name an environment variable, not hold a key.`);
    }
    throw new UsageError(`The model "${settings.name}" needs a key. Set ${variables[0]} in the environment.`);
  }
  const key = process.env[keyVariable]?.trim() ?? '';
  if (/[^\x20-\x7e]/.test(key)) {
    throw new UsageError(`${keyVariable} holds a character that no key has, such as a line break. Set it again.`);
  }
  return { ...keyless, key, keyVariable };
}
