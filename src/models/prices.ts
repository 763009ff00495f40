import { type ModelSpec, type Price, settingsOf } from '../core/model.ts';
import type { Usage } from '../core/usage.ts';

const FREE: Price = { input: 0, output: 0 };

/** List prices as of December 2025, at the standard tier and for prompts under 200,000 tokens: input, output, cached. */
const LIST_PRICES = new Map<string, [number, number, number]>([
  ['anthropic/claude-opus-4-5', [5, 25, 0.5]],
  ['anthropic/claude-opus-4-1', [15, 75, 1.5]],
  ['anthropic/claude-sonnet-4-5', [3, 15, 0.3]],
  ['anthropic/claude-sonnet-4', [3, 15, 0.3]],
  ['anthropic/claude-haiku-4-5', [1, 5, 0.1]],
  ['openai/gpt-5.1', [1.25, 10, 0.125]],
  ['openai/gpt-5', [1.25, 10, 0.125]],
  ['openai/gpt-5-mini', [0.25, 2, 0.025]],
  ['openai/gpt-5-nano', [0.05, 0.4, 0.005]],
  ['openai/gpt-4.1', [2, 8, 0.5]],
  ['openai/gpt-4.1-mini', [0.4, 1.6, 0.1]],
  ['openai/gpt-4.1-nano', [0.1, 0.4, 0.025]],
  ['openai/gpt-4o', [2.5, 10, 1.25]],
  ['openai/gpt-4o-2024-05-13', [5, 15, 5]],
  ['openai/gpt-4o-mini', [0.15, 0.6, 0.075]],
  ['google/gemini-2.5-pro', [1.25, 10, 0.125]],
  ['google/gemini-2.5-flash', [0.3, 2.5, 0.03]],
  ['google/gemini-2.5-flash-lite', [0.1, 0.4, 0.01]],
]);

/** The spec's own price, or else the list price. Null when neither is known. */
export function priceOf(spec: ModelSpec): Price | null {
  const { name, price, base_url } = settingsOf(spec);
  if (price) return price;
  if (base_url) return null;
  const id = name.toLowerCase();
  if (/^(local|ollama)\//.test(id)) return FREE;
  const listed = LIST_PRICES.get(id) ?? LIST_PRICES.get(id.replace(/-\d{4}-?\d\d-?\d\d$/, ''));
  return listed ? { input: listed[0], output: listed[1], cached: listed[2] } : null;
}

/** US dollars. Null when the price is unknown, or when a model that is not free reported no tokens. */
export function costOf({ input, output, cached }: Omit<Usage, 'cost'>, price: Price | null): number | null {
  if (!price) return null;
  if (input === null && output === null) return price.input === 0 && price.output === 0 ? 0 : null;
  const reused = Math.min(cached ?? 0, input ?? 0);
  const fresh = (input ?? 0) - reused;
  return (fresh * price.input + reused * (price.cached ?? price.input) + (output ?? 0) * price.output) / 1e6;
}
