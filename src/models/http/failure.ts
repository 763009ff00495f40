import { messageOf, ProviderError, UsageError } from '../../core/errors.ts';
import { type Endpoint, KEY_HEADER } from '../providers.ts';
import { isOutOfCredit, isSpent, QUOTA_FIX } from '../quota.ts';
import { HttpFailure } from './post.ts';

/** An endpoint's refusal that only the user can put right. */
export class Refusal extends UsageError {
  readonly about: 'quota' | 'key' | 'model' | 'tools' | 'address';

  constructor(about: Refusal['about'], message: string) {
    super(message);
    this.about = about;
  }
}

/** What went wrong in one attempt, and what may be done about it. */
export interface Failure {
  /** What the caller gets if no further attempt is made. */
  error: UsageError | ProviderError;
  /** A few words for the `model.retry` event. */
  cause: string;
  retry?: 'outage' | 'rate';
  /** Milliseconds that the server asked us to wait. */
  wait?: number;
}

const BAD_KEY = /API_KEY_INVALID|api key (not valid|expired)|(invalid|incorrect)[ _](x-)?api[ _-]key/i;
const NEEDS_RESPONSES = /(use|only (supported )?in) (the )?(\/?v1\/responses|Responses API)/i;
const NO_MODEL =
  /model_not_found|(unknown|invalid|no such) model|not a valid model|model .{0,80}(not found|not exist)/i;
const OVERFLOW =
  /context[_ ](length|size|window|limit)|(prompt|input) is too long|input token count|too many tokens\b(?! per)|request too large/i;

/** A longer wait than this is a spent quota in all but name. */
const LONGEST_WAIT = 600_000;

function serverWords(body: string): string {
  try {
    const parsed = [JSON.parse(body)].flat()[0];
    const words = parsed.error?.message ?? parsed.error ?? parsed.message ?? parsed.detail;
    return typeof words === 'string' ? words : body;
  } catch {
    return body;
  }
}

/** One short line without the key, which servers echo whole or with its middle starred out. */
function quotable(text: string, { key, headers }: Endpoint): string {
  const sent = Object.values(headers).map((value) => value.replace(/^(Bearer|Basic) /i, ''));
  const forms = [key || [], sent.filter((value) => value.length >= 8)]
    .flat()
    .flatMap((own) => [own, encodeURIComponent(own), JSON.stringify(own).slice(1, -1)]);
  return forms
    .reduce((rest, form) => rest.replaceAll(form, '[key]'), text)
    .slice(0, 2000)
    .replace(/[\w-]{0,40}\*{3,}[\w-]*/g, '[key]')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, 300)
    .replace(/\.$/, '');
}

function quotaIsSpent({ status, body, wait }: HttpFailure): boolean {
  // Further on, a rejection may quote the request, whose words could be about money too.
  if (status === 402 || (status < 500 && isOutOfCredit(body.slice(0, 400).split('"input"')[0] ?? ''))) return true;
  if (status !== 429 && status !== 403) return false;
  // Google words a limit for the minute just as OpenAI words an empty account.
  if (body.includes('RESOURCE_EXHAUSTED')) return /PerDay|limit: 0\b/.test(body) || isSpent(serverWords(body));
  if (status === 429 && (wait ?? 0) > LONGEST_WAIT) return true;
  // A day's allowance may be counted over a sliding window, which frees some of it soon.
  if (wait !== undefined && /try again in/i.test(body)) return false;
  return /exceeded your current quota/i.test(body) || isSpent(body);
}

function keyFix({ keyVariable, headers }: Endpoint): string {
  const header = Object.keys(headers).find((name) => KEY_HEADER.test(name));
  if (header) return `Give the header ${header} a valid key that may use this model.`;
  return keyVariable
    ? `Set ${keyVariable} to a valid key that may use this model.`
    : "Put the endpoint's key in an environment variable, and name that variable in api_key_env.";
}

/** The fix, when only the user can make it. */
function fixFor(failure: HttpFailure, endpoint: Endpoint): [Refusal['about'], string] | undefined {
  const { status, body } = failure;
  const { provider, model, api } = endpoint;
  if (quotaIsSpent(failure)) return ['quota', QUOTA_FIX];
  if (
    status === 401 ||
    (status === 403 && !/moderation|flagged/i.test(body)) ||
    (status === 400 && BAD_KEY.test(body))
  ) {
    return ['key', keyFix(endpoint)];
  }
  if (status === 400 && /anthropic-workspace-id/i.test(body)) return ['key', "Add that header to the model's headers."];
  if (status < 500 && api === 'chat' && NEEDS_RESPONSES.test(body))
    return ['tools', 'Give the model "api: responses".'];
  if (status === 404 || (status === 400 && NO_MODEL.test(body))) {
    if (provider === 'ollama') return ['model', `Check the model's name, or run: ollama pull ${model}`];
    return ['model', `Check the model's name, "${model}", and the base URL.`];
  }
  if (status < 400 || status === 405) return ['address', 'Check the base URL: this one does not serve the API.'];
  return undefined;
}

/** Reads whatever a wire threw. `name` is the model as the user wrote it. */
export function failureOf(thrown: unknown, endpoint: Endpoint, name: string): Failure {
  const place = `${name} at ${endpoint.url.split('?')[0]}`;
  if (!(thrown instanceof HttpFailure)) {
    const code = thrown instanceof Error && 'code' in thrown ? String(thrown.code) : undefined;
    // A parser quotes a few characters of the body, which could be a part of the key.
    const words = quotable(messageOf(thrown).replace(/, (\.\.\.)?".*/s, '') || (code ?? ''), endpoint);
    const cause = code ? words : `an unreadable reply (${words})`;
    const hint = /ECONNREFUSED|ENOTFOUND/.test(code ?? '') ? ' Is the server running, and is its address right?' : '';
    const error = new ProviderError(code ? 'outage' : 'malformed', `${place} failed: ${cause}.${hint}`);
    return { error, cause, retry: 'outage' };
  }
  const { status, body, wait } = thrown;
  const cause = `HTTP ${status}`;
  const words = quotable(serverWords(body), endpoint);
  const message = `${place} answered ${cause}${words && `: ${words}`}.`;
  const fix = fixFor(thrown, endpoint);
  if (fix) return { error: new Refusal(fix[0], `${message} ${fix[1]}`), cause };
  if (status === 413 || (status === 429 ? /request too large/i : OVERFLOW).test(body)) {
    const advice = endpoint.provider === 'ollama' ? 'raise context_tokens' : 'use a model with a larger context window';
    return { error: new ProviderError('overflow', `${message} Shorten the prompt, or ${advice}.`), cause };
  }
  if (status < 500 && ![408, 409, 425, 429].includes(status)) {
    return { error: new ProviderError('rejected', message), cause };
  }
  const retry = (wait ?? 0) > LONGEST_WAIT ? undefined : status === 429 ? 'rate' : 'outage';
  return { error: new ProviderError('outage', message), cause, retry, wait };
}
