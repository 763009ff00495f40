const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\\.?';
const WEEKDAY = '(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:[a-z]{0,3}day|\\b)';
const DAY = '\\d\\d?(?:st|nd|rd|th)?';
const DATE = `\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?|\\d\\d?[-/.]\\d\\d?[-/.]\\d{2,4}|\\d{4}年\\d\\d?月\\d\\d?日|(?:${MONTH} +${DAY}|${DAY} (?:of )?${MONTH}|${MONTH})(?:,? \\d{4})?\\b`;
const CLOCK =
  '\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?(?:\\s?[APap][Mm])?(?:Z| ?[+-]\\d\\d:?\\d\\d| [A-Z]{1,3}T\\b| UTC)?(?: \\d{4}\\b)?';
const MOMENT = `(?:${WEEKDAY}|${DATE}|${CLOCK})`;
/** What stands between a label and its value, in prose, Markdown, JSON or XML. */
const LINK = `(?:[ :=,"'*\`>(#]{1,6}|[:*]{0,3}\\n{1,2})`;

/** A label in any letter case, where the value's case matters. */
const anyCase = (source: string): string => source.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);

const PERSON = '(?:customer|user|client|caller|guest|member|patient|passenger|visitor|student|employee|account holder)';
const NOW = anyCase(
  "(?:today(?:['’]s date)?|(?:current|local|system)[ _](?:date|time|day)(?:(?: and |[ /_])?time)?|now|(?<=^|[<\"*(]|- |[.,;] |the )(?:date|time|timestamp|datum|fecha(?: actual)?)(?:(?: and |[ /_])?time)?|(?<!(?:if|when|unless|while|until) )it(?: i|['’])s|heute ist|hoy es|nous sommes le)(?: is)?(?: currently| now)?(?: the)?",
);
/** These end in no space, and begin at no word's edge. */
const NOW_UNSPACED = '(?:今日は|本日は|現在の日[付時]は?|今天是|当前(?:日期|时间)是?)[:： ]{0,2}';
const NAME_LABEL = '(?:(?:first|last|full)[ _]?)?name';
const NAMED = anyCase(
  `(?:${PERSON}(?:['’]s)?[ _]?${NAME_LABEL}(?: is)?|${PERSON}(?: is)? (?:named|called)|(?:their|whose|his|her) name is|(?:first|last|full)[ _]?name|(?:talking|speaking|chatting|conversation|chat|call) with|(?:are|['’]re)(?: now| currently)? (?:(?:talking|speaking|chatting) to|helping|assisting|serving)|(?:logged|signed) in as|greet|address (?:the ${PERSON}|them|him|her) as)`,
);
/** These label a name only where it ends the sentence or the line. "If the customer is Gold" is a rule. */
const INTRODUCED = anyCase(
  `(?:(?<!(?:if|when|unless|while|where|whether) (?:the |an? )?)${PERSON} is |(?:${PERSON}|(?<=^|[<"*]|- )name)["*]{0,2}[:=>]["* ]{0,3})`,
);
const KEYED = anyCase(
  `(?:(?:${PERSON}|account|session|conversation|order|booking|reservation|confirmation|flight|ticket|case|request)(?:['’]s)?[ _]?(?:id|number|e-?mail(?: address)?|phone(?: number)?)(?: is)?)`,
);
/** A field of a form is a name however it is typed, and the contact beside it is the customer's. */
const NAME_FIELD = anyCase(`(?:${PERSON}(?:['’]s)?|first|last|full)[ _]?name["*]{0,2}[:=>]["* ]{0,3}`);
const CONTACT_FIELD = anyCase('[ \n,"*<>/-]{1,8}(?:name><)?(?:e-?mail|phone)["*]{0,2}[:=>]["* ]{0,3}');
const WORD = "(?:\\p{Lu}(?:[\\p{Ll}\\p{M}'’-]{1,20}\\p{Lu}?){1,3}|\\p{Lo}{2,12})";
/** Words that open a rule are no name, wherever they stand. */
const NAME = `(?!(?:Never|Always|Do|Don['’]t|Must|May|No|Not|Only|If|The|You|I|Please)\\b)(?:(?:Mr|Mrs|Ms|Dr)\\.? )?${WORD}(?: (?:\\p{Lu}\\. |(?:van|von|de|der|da|di|la|al|bin) ){0,2}${WORD}){0,3}`;
/** What stands for a customer's detail: in a version's prompt, and where personal details are hidden. */
const CUSTOMER = '{{customer}}';
const TAG = '\\{\\{customer\\}\\}|\\[[a-z]+:[\\da-f]{3}\\]';
const ASIDE = '(?: ?[(<][\\w.+ :#-]{0,32}[@\\d][\\w.+@-]{0,64}[)>])?';

const MOMENTS = new RegExp(
  `(\\b${NOW}${LINK}|${NOW_UNSPACED})${MOMENT}(?:(?:T|,? (?:at |the |\\()?)${MOMENT}){0,3}`,
  'gmu',
);
const CUSTOMERS = new RegExp(
  [
    `\\b(${KEYED}${LINK})(?:${TAG}|[\\w.+-]{0,64}[@\\d](?:[\\w.+@-]{0,64}\\w)?)(?!\\w| (?:digits|char|letters))`,
    `\\b(${NAMED}${LINK})(?:${TAG}|${NAME})(?![\\p{L}'’]| \\p{Lu}\\p{Ll}| (?:customer|user|client)s)${ASIDE}`,
    `\\b(${INTRODUCED})(?:${TAG}|${NAME})${ASIDE}(?=[.,;"<]|$| \\()`,
    `\\b(${NAME_FIELD})\\p{L}[\\p{L}\\p{N}_'’-]{0,30}(?: [\\p{L}'’-]{1,30})?(?=[,"<]|$)`,
  ].join('|'),
  'gmu',
);
const CONTACT = `${TAG}|[\\w.+-]{1,64}@[\\w.-]{0,64}\\w|[+(\\d][\\d ().-]{5,20}\\d`;
const CONTACTS = new RegExp(`(?<=\\{\\{customer\\}\\})(?:${CONTACT_FIELD}(?:${CONTACT})){1,3}`, 'g');
const PLACEHOLDER = /\{\{ ?[\w.]+ ?\}\}|\$?\{[a-z_][\w.]*\}/i;

export const unspaced = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** A prompt without the name or id of its customer, where a label says that it is one. */
export const withoutCustomer = (prompt: string): string =>
  prompt
    .replace(CUSTOMERS, `$1$2$3$4${CUSTOMER}`)
    .replace(CONTACTS, (fields) => fields.replace(new RegExp(CONTACT, 'g'), CUSTOMER));

let last = ['', ''];

/**
 * A prompt without its particulars: its customer, and the date where a label says that it is today's.
 * Any other date, name or number may be a rule's, and stays.
 */
export function shapeOf(prompt: string): string {
  if (last[0] !== prompt) last = [prompt, withoutCustomer(prompt).replace(MOMENTS, '$1…')];
  return last[1] as string;
}

/** Whether a prompt is this template with its placeholders, such as `{{name}}`, filled in. */
export function fills(prompt: string, template: string): boolean {
  const [first = '', ...parts] = unspaced(template).split(PLACEHOLDER);
  const [text, end] = [unspaced(prompt), parts.pop()];
  if (end === undefined || !text.startsWith(first) || !text.endsWith(end)) return false;
  let at = first.length;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return at <= text.length - end.length && (first + parts.join('') + end).trim() !== '';
}
