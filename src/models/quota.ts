export const QUOTA_FIX = 'The quota is spent: add credit, raise the limit or wait until it resets.';

const MONEY = String.raw`(credits?|funds|balance)\b`;
const NO_MONEY = new RegExp(
  [
    `(insufficient|out of|no more|not enough|no remaining|used all)[\\w ]{0,20}${MONEY}`,
    String.raw`${MONEY}[\w ]{0,20}(too low|depleted|exhausted|used up|run out|insufficient)`,
    String.raw`insufficient[_ ]quota|credit balance|billing_\w*(error|limit)|API usage limits|out of (extra )?usage`,
    'spend(ing)?[_ ](cap|limit)|budget[\\w ]{0,12}exceeded|余额不足',
  ].join('|'),
  'i',
);
const ALLOWANCE = /limit|quota|allowance|allocation|usage|budget|\bcap\b/i;
const SHORT_PERIOD = /(per|an?|each|every)[ _-]?(1 )?(min|minute|sec|second)(?![a-z])|\b[RTQ]P[MS]\b|concurren/i;
const LONG_PERIOD =
  /(hour|dai|week|month|quarter|year)ly|annual|(per|this|the|an?|\d)[ _-]?(hour|day|week|month|year)|to(day|morrow)|billing (period|cycle)|(after|in) \d+ ?h(?![a-z])/i;
/** A plan's allowance, with its period left unsaid. */
const USED_UP =
  /(hit|reached|used|exhausted) your (?!rate)[\w'’ -]{0,40}(limit|allowance|usage)\b(?<!rate limit)|(usage|session|plan)[_ ]limit[\w ]{0,10}(reached|exceeded|set to)|(quota|allowance)[\w ]{0,10}(exhausted|used up|depleted)|TerminalQuotaError|limit: 0\b/i;

/** Whether a provider's words say that the account has no money left. */
export const isOutOfCredit = (words: string): boolean => NO_MONEY.test(words);

/** Whether a provider or a CLI says that an allowance is spent for longer than a run can wait. */
export function isSpent(words: string): boolean {
  if (isOutOfCredit(words)) return true;
  if (SHORT_PERIOD.test(words)) return false;
  return USED_UP.test(words) || (ALLOWANCE.test(words) && LONG_PERIOD.test(words));
}
