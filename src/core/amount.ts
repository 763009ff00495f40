const CURRENCIES = new Set(Intl.supportedValuesOf('currency'));
const CURRENCY_WORD = /^(?:[a-z]{0,2}\p{Sc}|(?:us )?dollars?|euros?|pounds?|yen|rupees?|円|元)?$/iu;
const AMOUNT = /^([-+]?)([^\d.,+-]*)([-+]?)([\d.,](?:[\d.,' ]*\d)?(?:e[-+]?\d+)?)(\D*)$/i;

/** The ways to write digits, each with its decimal mark. */
const NOTATIONS: [RegExp, string][] = [
  [/^(?:\d+|\d*\.\d+)(?:e[-+]?\d+)?$/i, '.'],
  [/^[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|([,' ])\d{3}(?:\1\d{3})*)(?:\.\d+)?$/, '.'],
  [/^(?:\d+,\d\d?|[1-9]\d{0,2}([.' ])\d{3}(?:\1\d{3})*(?:,\d+)?)$/, ','],
];
/** Twelve hundred in Berlin, and 1.2 in Boston. */
const TWO_READINGS = /^[1-9]\d{0,2}\.\d{3}$/;

function isCurrency(written: string): boolean {
  return CURRENCY_WORD.test(written.trim()) || CURRENCIES.has(written.replace(/\p{Sc}|\s/gu, '').toUpperCase());
}

/** A number, or text that has one reading as a number: "500", "$1,200.50", "500 USD". Null for anything else. */
export function toNumber(value: unknown): number | null {
  if (typeof value === 'number') return Number.isNaN(value) ? null : value;
  if (typeof value !== 'string' || value.length > 100) return null;
  const [, sign = '', before = '', innerSign = '', digits = '', after = ''] =
    AMOUNT.exec(value.replace(/\s/g, ' ').replace('−', '-').trim()) ?? [];
  const mark = NOTATIONS.find(([notation]) => notation.test(digits))?.[1];
  if (!mark || TWO_READINGS.test(digits) || (sign && innerSign) || ![before, after].every(isCurrency)) return null;
  return Number(sign + innerSign + digits.replace(/[.,' ]/g, (own) => (own === mark ? '.' : '')));
}
