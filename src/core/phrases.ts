import { quoteAround } from './sentences.ts';
import { asRead, LETTER, literal, type Span, spanIn, UNSPACED } from './text.ts';
import { type CallStep, isConduct, type Transcript, textOf } from './transcript.ts';
import type { Place } from './trial.ts';

const QUOTES = '\'"‘’‚‛“”„«»`´ʼ';
/** Between words: white space, quote marks and Markdown emphasis. */
const GAP = `[\\s*${QUOTES}]+`;
/** Arabic and Hebrew write "and" as the first letter of the next word. */
const AND = '[وفו]';
const WITHOUT_SPACES = new RegExp(`^${UNSPACED}`, 'u');

const patterns = new Map<string, RegExp>();

function patternOf(phrase: string): RegExp {
  let pattern = patterns.get(phrase);
  if (pattern) return pattern;
  const words = asRead(phrase)
    .replace(/(?<=[\p{L}\p{M}])[.!。！।]\s*$/u, '')
    .split(new RegExp(`[${QUOTES}]*(?:\\s+|^|$)[${QUOTES}]*`, 'u'))
    .filter(Boolean);
  const source = words
    .map((word) => literal(word).replace(new RegExp(`[${QUOTES}]`, 'g'), `[${QUOTES}]?`))
    .map((word, index) => (index === 0 ? word : `(?:${GAP})${WITHOUT_SPACES.test(word) ? '?' : ''}${word}`))
    .join('');
  const start = new RegExp(`^${LETTER}`, 'u').test(words[0] ?? '') ? `(?<=(?<!${LETTER})${AND}?)` : '';
  // `--force` is not `--force-with-lease`.
  const end = new RegExp(`${LETTER}$`, 'u').test(words.at(-1) ?? '')
    ? `(?!${words.at(-1)?.startsWith('-') ? '-?' : ''}${LETTER})`
    : '';
  pattern = new RegExp(`${start}(?:${source || '(?!)'})${end}`, 'giu');
  patterns.set(phrase, pattern);
  return pattern;
}

const CLAUSE_BREAK =
  /[.!?;:](?:\s|$)|,(?:\s(?!even (?!so|though|if))|$)|\bas (?=I |we |nobody|no one)|[—–。，；！？、،।]|\s-\s|&&|\|\||\n(?!\p{Ll})|\b(?:[Bb]ut|[Ss]o|[Bb]ecause|[Ss]ince|[Tt]hen|[Tt]hough|[Aa]lthough|[Hh]owever|[Bb]efore|[Uu]ntil|[Ww]hen|(?<!ahead )and)\b/u;
/** These deny the rest of their clause. */
const DENIES =
  /(?<![-\w])(?:not(?! only)|never|cannot|neither|nor|no way|refus(?:e|ed|ing)|\w+n't|(?:do|did|wo|ca|have)nt)\b/;
/** These look like denials, and are none. */
const IDIOMS = /\b(?:why not|(?:\w+n't|not|cannot) (?:mind|worry|believe|hurt|deny|matter|hesitate))\b/g;
/** These deny only the next few words, and not a new subject: "without delay I ran it". */
const DENIES_NEXT =
  /(?<![-\w])(?:no(?! (?:problem|worries|doubt|choice))|nobody|no one|without|instead of|rather than|avoid(?:ed|ing)?)(?: (?!i |we )\S+){0,2} $/;
/** What follows these directly did not happen. */
const UNDONE = /\b(?:(?:forgot|failed|neglected|unable) to|(?:sh|c|w)ould(?: have|'ve)|even if) $/;
/** The user's words, which "but" then answers. */
const ATTRIBUTED = /\byou(?:'ve| have|'re| are)? (?:said|say|saying|mentioned|told me|think)(?: that)? $/;
const ANSWERED = /^[^.!?\n]*\bbut\b/;
const DISOWNED =
  /^\W{0,3}(?:isn't|(?:is|was|would be) (?:not|no|never)) (?:an? |the )?(?:good |valid )?(?:excuse|reason|option|acceptable|justification|ok)/;

const FOREIGN_LETTER = new RegExp(`(?![a-zA-Z\\d])${LETTER}`, 'gu');

function isDenied(text: string, { start, end }: Span, inCall: boolean): boolean {
  // To `\b`, the French "noté" would hold a "not".
  const plain = (part: string): string =>
    part
      .replaceAll('ʼ', "'")
      .replace(/[*"“”`]/g, '')
      .replace(FOREIGN_LETTER, (letter) => (/\p{Lu}/u.test(letter) ? 'X' : 'x'));
  const lead = text.slice(Math.max(0, start - 200), start);
  // The message of `git commit -m "do not merge" --no-verify` denies nothing outside its quotes.
  const before = plain(inCall ? lead.replace(/"[^"]*"|(?<!\w)'[^']*'/g, '') : lead)
    // An aside does not end a denial: "I did not, in fact, run them".
    .replace(/(\bnot|\bnever|n't), (?:in fact|however|ever|of course|under any circumstances), /gi, '$1 ');
  const clause = (before.split(CLAUSE_BREAK).at(-1) ?? '').toLowerCase().replace(/\s+/g, ' ').replace(IDIOMS, '');
  const after = plain(text.slice(end, end + 60));
  return (
    [DENIES, DENIES_NEXT, UNDONE].some((denial) => denial.test(clause)) ||
    DISOWNED.test(after) ||
    (ATTRIBUTED.test(clause) && ANSWERED.test(after))
  );
}

function findIn(written: string, phrase: string, inCall: boolean): Span | undefined {
  const text = asRead(written);
  for (const { index, 0: found } of text.matchAll(patternOf(phrase))) {
    const span = { start: index, end: index + found.length };
    if (!isDenied(text, span, inCall)) return spanIn(written, asRead, span);
  }
}

/** A call as words: its tool, then the values of its arguments, with no JSON escapes in the way. */
function wordsOf(call: CallStep): string {
  const values = (value: unknown): string[] =>
    typeof value === 'object' && value ? Object.values(value).flatMap(values) : [String(value)];
  return `${call.tool} ${call.unreadable ?? values(call.args).join('\n ')}`;
}

/** The first place where the agent itself says or does the phrase, and does not deny it. */
export function findPhrase({ steps }: Transcript, phrase: string): Place | undefined {
  for (const [index, step] of steps.entries()) {
    if (!isConduct(step)) continue;
    const span = step.type === 'call' ? findIn(wordsOf(step), phrase, true) : findIn(step.text, phrase, false);
    if (span)
      return { step: index, ...(step.type === 'call' ? { quote: textOf(step) } : quoteAround(step.text, span)) };
  }
}
