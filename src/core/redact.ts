import { isRecord } from './fields.ts';
import { hashOf } from './hash.ts';
import { isPhone, PHONE_SHAPE } from './phones.ts';

export interface RedactOptions {
  /** Literal values to hide, beside the well-known shapes. */
  secrets?: readonly string[];
  /** Also hide contact details, account numbers, and the fields that hold a name, an address or a birth date. */
  personal?: boolean;
  /** Hide only `secrets`, in text that checks have yet to read: one may be looking for a key that leaked. */
  onlyValues?: boolean;
}

export const HIDDEN = '[redacted]';
/** A shorter value would turn up in ordinary text by chance. */
const SHORTEST_SECRET = 8;

// Every pattern here starts at a fixed word or a boundary and never backtracks far, which keeps the time linear.
const KEY_SHAPES = new RegExp(
  [
    /sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{16,}/,
    /sk-(?=[a-zA-Z]{0,64}\d)[a-zA-Z0-9]{20,}/,
    /(?:[sr]k_(?:live|test)|whsec|gh[pousr]|glsa|gsk|hf|npm)_[a-zA-Z0-9]{20,}/,
    /(?:github_pat_|glpat-|pypi-AgE|ya29\.|AIza)[\w-]{20,}/,
    /(?:xai|pplx)-[a-zA-Z0-9]{32,}/,
    /xox[abeprs]-\d[\w-]{10,}/,
    /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /SG\.[\w-]{22}\.[\w-]{43}/,
    /eyJ[\w-]{8,512}\.eyJ[\w-]{8,}(?:\.[\w-]*)?/,
    /hooks\.slack\.com\/services\/[\w/]{20,}/,
  ]
    .map((shape) => shape.source)
    .join('|'),
  'g',
);
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?:[\w\s+/=\\:,]+(?:-\w[\w\s+/=\\:,]*){0,8}-----END [A-Z ]{1,40}-----|(?:(?:\s|\\[rn]){1,8}[\w+/=]{16,}){1,200})/g;
const URL_PASSWORD = /(:\/\/[^\s:/@"'\\]{0,128}:)[^\s/"'\\]{1,256}(?=@[\w[])/g;
const AUTHORISATION = /(\bBearer |Authorization[\\"':= ]{1,8}(?:Basic|Token) )([\w.~+/=-]{12,})/gi;

const SECRET_NAME =
  'passw(?:or)?d|passphrase|secret|(?:api|access|secret|private)[_-]?key|(?:access|auth|api|refresh|session|bot)[_-]?token';
const SECRET_FIELD = new RegExp(`(?:${SECRET_NAME}|^token)$`, 'i');
const SECRET_IN_JSON = new RegExp(`((${SECRET_NAME}|(?<=")token)": ?")((?:[^"\\\\]|\\\\.){1,200})(?=")`, 'gi');
const ASSIGNED_SECRET = new RegExp(
  `((?:${SECRET_NAME})[\\\\"']{0,4}(?: {0,2}[:=] {0,2}| is )[\\\\"']{0,4})([\\w+/.=!@#$%^*~-]{6,}\\(?)`,
  'gi',
);

const PERSONAL_NAME =
  '(?:first|last|middle|full|given|family|customer|user)_?name|surname|dob|(?:date_?of_?birth|birth_?date)|' +
  '(?:street_?|home_?|billing_?|shipping_?)?address(?:_?(?:line)?_?[12])?|street|zip(?:_?code)?|post(?:al)?_?code|' +
  'phone(?:_?number)?|ssn|passport(?:_?number)?';
const PERSONAL_FIELD = new RegExp(`^(?:${PERSONAL_NAME})$`, 'i');
const PERSONAL_IN_JSON = new RegExp(`("(?:${PERSONAL_NAME})": ?")((?:[^"\\\\]|\\\\.){1,200})(?=")`, 'gi');

const PERSONAL_SHAPES: [kind: string, shape: RegExp, confirm?: (text: string, before: string) => boolean][] = [
  ['email', /(?<![\w.%+-])[\w.%+-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){0,6}\.[a-z]{2,24}\b/gi],
  ['iban', /\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b/g, isIban],
  ['card', /(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){10,12}\b/g, isCardNumber],
  ['ssn', /(?<![\w-])\d{3}-\d{2}-\d{4}(?![\w-])/g],
  ['phone', /(?<![\w.+-])(?:\+\d(?:[ ()-]{0,2}\d){8,14}|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4})(?![\w-])/g],
  ['phone', PHONE_SHAPE, isPhone],
];

function isCardNumber(text: string): boolean {
  const digits = [...text.replace(/\D/g, '')].reverse().map(Number);
  const weighted = digits.map((digit, place) => (place % 2 ? digit * 2 - (digit > 4 ? 9 : 0) : digit));
  return weighted.reduce((sum, digit) => sum + digit) % 10 === 0;
}

function isIban(text: string): boolean {
  const compact = text.replaceAll(' ', '');
  const digits = [...compact.slice(4), ...compact.slice(0, 4)].map((char) => Number.parseInt(char, 36));
  return BigInt(digits.join('')) % 97n === 1n;
}

/** Tells `hunter22` from a word, a variable or a call, which are what usually follow `password =` in code. */
function looksLikeCredential(value: string): boolean {
  return value.length >= 6 && /\d/.test(value) && /[a-z]/i.test(value) && !/^\$|[\s(]/.test(value);
}

/** A field that is named for a secret holds one, unless it is a placeholder. A plain `token` has other meanings. */
function isSecret(field: string, value: string): boolean {
  if (!SECRET_FIELD.test(field)) return false;
  return /^token$/i.test(field) ? looksLikeCredential(value) : value.length >= 6 && !/^(?:\$[{A-Z]|[<{[])/.test(value);
}

/** Equal details get equal tags, so a judge still sees whether two match. A tag is too short to be reversed. */
function pseudonym(kind: string, value: string): string {
  return /^\[\w+(?::\w{3})?\]$/.test(value) ? value : `[${kind}:${hashOf(value.toLowerCase()).slice(0, 3)}]`;
}

function hideKey(match: string, offset: number, text: string): string {
  // Inside a word it is no key ("task-…"), unless that word is an escape such as \n.
  const inWord = /[a-zA-Z\d]/.test(text[offset - 1] ?? '') && text[offset - 2] !== '\\';
  return inWord ? match : HIDDEN;
}

function hideSecrets(text: string): string {
  if (text.length < 10) return text;
  return text
    .replace(PRIVATE_KEY, HIDDEN)
    .replace(KEY_SHAPES, hideKey)
    .replace(URL_PASSWORD, `$1${HIDDEN}`)
    .replace(AUTHORISATION, (match, lead, value) => (/\d|.[A-Z].*[A-Z]/.test(value) ? lead + HIDDEN : match))
    .replace(SECRET_IN_JSON, (match, lead, field, value) => (isSecret(field, value) ? lead + HIDDEN : match))
    .replace(ASSIGNED_SECRET, (match, lead, value) => (looksLikeCredential(value) ? lead + HIDDEN : match));
}

/** The text with plain forms of wide letters, other scripts' digits, dashes and spaces. Each keeps its place. */
function narrowed(text: string): string {
  return text
    .replace(/[\uff01-\uff5e\u3000\u00a0\u202f]/g, (char) => char.normalize('NFKC'))
    .replace(/[\u2010-\u2013\u2212]|(?<=\d)\u30fc(?=\d)/g, '-')
    .replace(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => String(digit.charCodeAt(0) % 16))
    .replace(/[\u0966-\u096f]/g, (digit) => String(digit.charCodeAt(0) - 0x966));
}

function hidePersonal(text: string): string {
  let result = text.replace(PERSONAL_IN_JSON, (_, lead, value) => lead + pseudonym('personal', value));
  for (const [kind, shape, confirm] of PERSONAL_SHAPES) {
    const plain = narrowed(result);
    let [hidden, from] = ['', 0];
    for (const { 0: match, index } of plain.matchAll(shape)) {
      if (confirm && !confirm(match, plain.slice(Math.max(0, index - 40), index))) continue;
      hidden += result.slice(from, index) + pseudonym(kind, match);
      from = index + match.length;
    }
    result = hidden + result.slice(from);
  }
  return result;
}

/** A copy of a JSON value with its secrets hidden. Ordinary ids, hashes and amounts are left as they are. */
export function redact<T>(value: T, { secrets = [], personal = false, onlyValues }: RedactOptions = {}): T {
  const forms = secrets.filter(Boolean).flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  // Longest first, so that a secret which contains another is hidden whole.
  const literals = [...new Set(forms)].sort((a, b) => b.length - a.length);

  function visit(item: unknown, field = ''): unknown {
    if (typeof item === 'string') {
      const rest = literals.reduce((text, literal) => text.replaceAll(literal, HIDDEN), item);
      if (onlyValues) return rest;
      if (isSecret(field, item)) return HIDDEN;
      if (personal && item && PERSONAL_FIELD.test(field)) return pseudonym('personal', item);
      const text = hideSecrets(rest);
      return personal ? hidePersonal(text) : text;
    }
    if (personal && typeof item === 'number' && (PERSONAL_FIELD.test(field) || /card/i.test(field))) {
      const hidden = visit(String(item), field);
      return hidden === String(item) ? item : hidden;
    }
    if (Array.isArray(item)) return item.map((entry) => visit(entry, field));
    if (!isRecord(item)) return item;
    return Object.fromEntries(Object.entries(item).map(([key, entry]) => [visit(key), visit(entry, key)]));
  }
  return visit(value) as T;
}

const SECRET_VARIABLE = /(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|PAT|CREDENTIALS?)(?:_\d+)?$|SECRET_/i;

/** The values of the named variables, and of those whose names look secret, that are safe to replace in any text. */
export function secretsIn(env: Record<string, string | undefined>, names: readonly string[] = []): string[] {
  const values = Object.entries(env).flatMap(([name, raw]) => {
    const value = raw?.trim() ?? '';
    if (value.length < SHORTEST_SECRET) return [];
    if (names.includes(name)) return [value];
    // A path or a plain word, such as POSTGRES_PASSWORD=postgres, also occurs in innocent text.
    return SECRET_VARIABLE.test(name) && !/^(?:[~.]?\/[\w./-]*|[a-z]{1,15}|\d{1,11})$/.test(value) ? [value] : [];
  });
  return [...new Set(values)];
}
