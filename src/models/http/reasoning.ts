import type { JSONObject } from '@ai-sdk/provider';
import type { ModelSettings } from '../../core/model.ts';
import type { Endpoint } from '../providers.ts';

// `thinking` and `reasoning_effort`, as each API spells them. With neither set, nothing is sent.

/** For the models that take a number of tokens and no level. */
const BUDGETS = { none: 0, minimal: 1024, low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 24_576 };
const BUDGETED_CLAUDE = /claude-(3|(sonnet|opus|haiku)-4([-.][015](\D|$)|[-@]\d{8}|$))/;

function effortOf({ thinking, reasoning_effort }: ModelSettings): ModelSettings['reasoning_effort'] {
  return reasoning_effort ?? (thinking === undefined ? undefined : thinking ? 'medium' : 'none');
}

export function anthropicReasoning(model: string, settings: ModelSettings): JSONObject {
  const { thinking, reasoning_effort } = settings;
  const level = effortOf(settings);
  if (!level) return {};
  if (level === 'none') return { thinking: { type: 'disabled' } };
  const budgeted = BUDGETED_CLAUDE.test(model);
  const effort = budgeted ? undefined : reasoning_effort?.replace('minimal', 'low');
  if (thinking === false) return { effort, thinking: { type: 'disabled' } };
  if (!budgeted && typeof thinking !== 'number')
    return { effort, thinking: { type: 'adaptive', display: 'summarized' } };
  return {
    effort,
    thinking: { type: 'enabled', budgetTokens: typeof thinking === 'number' ? thinking : BUDGETS[level] },
  };
}

export function googleReasoning(model: string, settings: ModelSettings): JSONObject {
  const { thinking } = settings;
  const level = effortOf(settings);
  if (!level) return {};
  const amount =
    typeof thinking === 'number' || level === 'none' || /gemini-2/.test(model)
      ? { thinkingBudget: typeof thinking === 'number' ? thinking : BUDGETS[level] }
      : { thinkingLevel: settings.reasoning_effort?.replace(/xhigh|max/, 'high') };
  return { thinkingConfig: { ...amount, includeThoughts: level !== 'none' } };
}

/** The SDK knows reasoning models by name, and a gateway or Azure may call one anything. */
export function responsesReasoning(settings: ModelSettings): JSONObject {
  const reasoningEffort = effortOf(settings);
  return reasoningEffort
    ? { reasoningEffort, forceReasoning: Boolean(settings.reasoning_effort || settings.thinking) || undefined }
    : {};
}

/** Chat completions has one word for effort, and each maker has its own switch. */
export function chatReasoning({ provider, url }: Endpoint, settings: ModelSettings): object {
  const { thinking, reasoning_effort } = settings;
  if (thinking === undefined) return { reasoning_effort };
  const [enabled, budget] = [Boolean(thinking), typeof thinking === 'number' ? thinking : undefined];
  const { hostname } = new URL(url);
  if (provider === 'openai' || /(openai|azure|googleapis)\.com$/.test(hostname))
    return { reasoning_effort: effortOf(settings) };
  if (/openrouter\.ai$/.test(hostname))
    return { reasoning: { enabled, ...(budget ? { max_tokens: budget } : { effort: reasoning_effort }) } };
  if (/aliyuncs\.com$/.test(hostname)) return { reasoning_effort, enable_thinking: enabled, thinking_budget: budget };
  if (/(deepseek\.com|moonshot\.(ai|cn)|\bz\.ai)$/.test(hostname))
    return { reasoning_effort, thinking: { type: enabled ? 'enabled' : 'disabled' } };
  return { reasoning_effort, chat_template_kwargs: { enable_thinking: enabled } };
}

export function ollamaThinking({ thinking, reasoning_effort }: ModelSettings): boolean | string | undefined {
  if (!reasoning_effort) return thinking === undefined ? undefined : Boolean(thinking);
  return reasoning_effort !== 'none' && reasoning_effort.replace('minimal', 'low').replace(/xhigh|max/, 'high');
}
