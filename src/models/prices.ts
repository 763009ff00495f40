import { createRequire } from 'node:module';
import type * as PriceList from '@pydantic/genai-prices';
import { type ModelSettings, type ModelSpec, type Price, settingsOf } from '../core/model.ts';
import type { Usage } from '../core/usage.ts';

type Tokens = Omit<Usage, 'cost'>;

const FREE: Price = { input: 0, output: 0 };
const CACHE_WRITE_SURCHARGE = 0.25;

/** The list takes a tenth of a second to load, which a model on this machine need not pay. */
function listed({ name, base_url }: ModelSettings, usage: PriceList.Usage): PriceList.PriceCalculationResult {
  const [, providerId, model = name] = (!base_url && /^(anthropic|openai|google)\/(.+)/.exec(name.toLowerCase())) || [];
  if (!providerId && !base_url?.startsWith('https:')) return null;
  const { calcPrice }: typeof PriceList = createRequire(import.meta.url)('@pydantic/genai-prices');
  return calcPrice(usage, model, providerId ? { providerId } : { providerApiUrl: base_url });
}

/** The spec's own price, or else the list price for a short prompt. Null when neither is known. */
export function priceOf(spec: ModelSpec): Price | null {
  const settings = settingsOf(spec);
  if (settings.price) return settings.price;
  if (!settings.base_url && /^(local|ollama)\//i.test(settings.name)) return FREE;
  const rates = listed(settings, {})?.model_price;
  const [input, output, cached] = [rates?.input_mtok, rates?.output_mtok, rates?.cache_read_mtok].map((rate) =>
    typeof rate === 'object' ? rate.base : rate,
  );
  return input === undefined || output === undefined ? null : { input, output, cached };
}

/** Whether the endpoint is known to say what each call cost, so that a budget needs no price. */
export const reportsCost = (spec: ModelSpec): boolean =>
  /^https:\/\/([\w-]+\.)?openrouter\.ai\//.test(settingsOf(spec).base_url ?? '');

/** US dollars. Null when the price is unknown, or when a model that is not free reported no tokens. */
export function costOf({ input, output, cached }: Tokens, price: Price | null): number | null {
  if (!price) return null;
  if (input === null && output === null) return price.input === 0 && price.output === 0 ? 0 : null;
  const reused = Math.min(cached ?? 0, input ?? 0);
  const fresh = (input ?? 0) - reused;
  return (fresh * price.input + reused * (price.cached ?? price.input) + (output ?? 0) * price.output) / 1e6;
}

/** What one call to a model used. */
export interface Bill {
  usage: Tokens;
  /** Input tokens that were written to a prompt cache, at a surcharge. */
  cacheWrites?: number;
  /** US dollars, by the provider's own account. */
  charged?: number;
}

/** Prices calls: by the user's price, or else as the provider says, or else by the list, which knows of long prompts. */
export function pricing(settings: ModelSettings): (bill: Bill) => number | null {
  const price = priceOf(settings);
  return ({ usage, cacheWrites = 0, charged }) => {
    if (charged !== undefined && !settings.price) return charged;
    const plain = costOf(usage, price);
    if (!price || plain === null) return null;
    if (settings.price || price === FREE) return plain + (cacheWrites * CACHE_WRITE_SURCHARGE * price.input) / 1e6;
    const input_tokens = usage.input ?? 0;
    const cache_read_tokens = Math.min(usage.cached ?? 0, input_tokens);
    const cache_write_tokens = Math.min(cacheWrites, input_tokens - cache_read_tokens);
    const tokens = { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens: usage.output ?? 0 };
    return listed(settings, tokens)?.total_price ?? plain;
  };
}
