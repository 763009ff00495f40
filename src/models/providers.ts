import { UsageError } from '../core/errors.ts';
import type { ModelSettings } from '../core/model.ts';
import { sourceOf } from './local/source.ts';

const PREFIXES = ['anthropic', 'openai', 'google', 'ollama', 'local'] as const;

/** `compatible` is any endpoint given by `base_url`. */
type Provider = (typeof PREFIXES)[number] | 'compatible';

export interface Endpoint {
  provider: Exclude<Provider, 'local'>;
  /** The endpoint's own name for the model. */
  model: string;
  /** Without a final slash. */
  url: string;
  key?: string;
  /** The variable that the key came from. */
  keyVariable?: string;
}

export const OPENAI_URL = 'https://api.openai.com/v1';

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

function urlOf(provider: Endpoint['provider'], { base_url = '' }: ModelSettings): string {
  if (provider === 'compatible') return checkedUrl(base_url, 'base_url');
  if (provider === 'ollama') return ollamaUrl();
  const hosted = HOSTED[provider];
  const url = checkedUrl(process.env[hosted.variable]?.trim() || hosted.url, hosted.variable);
  if (provider === 'openai' || /\/v\d\w*$/.test(url)) return url;
  return `${url}/${provider === 'google' ? 'v1beta' : 'v1'}`;
}

/** Reads the address and the key from the environment. A provider's key goes to no other endpoint unless named. */
export function endpointOf(provider: Endpoint['provider'], model: string, settings: ModelSettings): Endpoint {
  const url = urlOf(provider, settings);
  const usual = provider === 'compatible' || provider === 'ollama' ? [] : HOSTED[provider].keys;
  const variables = settings.api_key_env ? [settings.api_key_env] : usual;
  if (variables.length === 0) return { provider, model, url };
  const keyVariable = variables.find((variable) => process.env[variable]?.trim());
  if (!keyVariable) {
    if (!/^[A-Za-z_]\w*$/.test(variables[0] ?? '')) {
      throw new UsageError(`The api_key_env of "${settings.name}" must name an environment variable, not hold a key.`);
    }
    throw new UsageError(`The model "${settings.name}" needs a key. Set ${variables[0]} in the environment.`);
  }
  const key = process.env[keyVariable]?.trim() ?? '';
  if (/[^\x20-\x7e]/.test(key)) {
    throw new UsageError(`${keyVariable} holds a character that no key has, such as a line break. Set it again.`);
  }
  return { provider, model, url, key, keyVariable };
}
