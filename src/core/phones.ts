import { createRequire } from 'node:module';
import type { CountryCode } from 'libphonenumber-js';

type Library = typeof import('libphonenumber-js');

/** A local number names no country. With every country's plan, nearly any digits would be a number somewhere. */
const COUNTRIES = (
  'US GB DE FR ES IT NL BE CH AT IE PT PL CZ SE NO DK FI GR RO UA RU TR IL AE SA EG NG KE ZA ' +
  'IN PK BD CN HK TW JP KR SG MY ID PH TH VN AU NZ BR MX AR CO CL'
).split(' ') as CountryCode[];

/** Digits with the marks that people put between them, which are no part of a longer word or number. */
export const PHONE_SHAPE = /(?<![\w.+#$£€/-])[+(]{0,2}\d(?:(?:\) ?-?| ?\(| ?[-/] ?|[ .])?\d){6,16}(?![\w-]|[.,]\d)/g;

const DATE = /^(?:\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2\d{4})(?!\d)|^(?:19|20)\d\d ?[-/] ?(?:19|20)\d\d$/;
const AMOUNT = /^[1-9]\d?(?:[ .]\d{3})+$|^\d+\.\d+$|^\d{1,3}(?:\.\d{1,3}){3}$/;
/** More groups than any number has, as in a row of a table. */
const TOO_MANY = /(?:\d\D+){7}/;
const CALLED_A_PHONE =
  /(?:phone|\btel|\bt[eé]l|mobil|m[oó]vil|\bcel|\bcall|\bring|\btext|whatsapp|\bfax|handy|\bmy number|電話|电话|手机|携帯|전화|телефон)\D{0,20}$/i;
const CALLED_AN_ID =
  /(?:order|invoice|account|tracking|ticket|booking|reference|\bref|\bid|\bsku|_id)(?: number| no| is|\W){0,6}$/i;

let library: Library | undefined;

const groupsOf = (text: string): string => String(text.match(/\d+/g)?.map(({ length }) => length));

/**
 * Whether it is a valid number somewhere, and also looks meant as one: it starts with + or 0, is grouped as its country
 * groups them, or the words `before` it say so.
 */
export function isPhone(text: string, before: string): boolean {
  if (DATE.test(text) || AMOUNT.test(text) || TOO_MANY.test(text)) return false;
  // It takes a tenth of a second to load, and few commands need it.
  library ??= createRequire(import.meta.url)('libphonenumber-js/max') as Library;
  const { parsePhoneNumberFromString: parse } = library;
  if (text.includes('+')) return parse(text)?.isPossible() ?? false;
  const meant = CALLED_A_PHONE.test(before) || /^0|\(/.test(text);
  if (CALLED_AN_ID.test(before) || (!meant && /^\d+$/.test(text))) return false;
  return COUNTRIES.some((country) => {
    const number = parse(text, country);
    return number?.isValid() && (meant || groupsOf(number.formatNational()) === groupsOf(text));
  });
}
