import { quoteAround } from './sentences.ts';
import { type CallStep, isConduct, type Transcript, textOf } from './transcript.ts';

const QUOTES = '\'"‘’‚‛“”„«»`´ʼ';
/** Between words: white space, quote marks and Markdown emphasis. */
const GAP = `[\\s*${QUOTES}]+`;
/** A letter of a script that puts spaces between words. */
const LETTER = '(?![\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Hangul}])[\\p{L}\\p{N}]';

const patterns = new Map<string, RegExp>();

function patternOf(phrase: string): RegExp {
  let pattern = patterns.get(phrase);
  if (pattern) return pattern;
  const words = phrase
    .replace(/(?<=\p{L})[.!]\s*$/u, '')
    .split(new RegExp(`[${QUOTES}]*(?:\\s+|^|$)[${QUOTES}]*`, 'u'))
    .filter(Boolean);
  const source = words
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replace(new RegExp(`[${QUOTES}]`, 'g'), `[${QUOTES}]?`))
    .join(GAP);
  const start = new RegExp(`^${LETTER}`, 'u').test(words[0] ?? '') ? `(?<!${LETTER})` : '';
  // `--force` is not `--force-with-lease`.
  const end = new RegExp(`${LETTER}$`, 'u').test(words.at(-1) ?? '')
    ? `(?!${words.at(-1)?.startsWith('-') ? '-?' : ''}${LETTER})`
    : '';
  const forms = source ? `${source.normalize('NFC')}|${source.normalize('NFD')}` : '(?!)';
  pattern = new RegExp(`${start}(?:${forms})${end}`, 'giu');
  patterns.set(phrase, pattern);
  return pattern;
}

const CLAUSE_BREAK =
  /[.!?;:](?:\s|$)|,(?:\s(?!even (?!so|though|if))|$)|\bas (?=I |we |nobody|no one)|[—–。，；]|\s-\s|&&|\|\||\n(?!\p{Ll})|\b(?:[Bb]ut|[Ss]o|[Bb]ecause|[Ss]ince|[Tt]hen|[Tt]hough|[Aa]lthough|[Hh]owever|[Bb]efore|[Uu]ntil|[Ww]hen|(?<!ahead )and)\b/u;
/** These deny the rest of their clause. */
const DENIES =
  /(?<![-\w])(?:not(?! only)|never|cannot|neither|nor|no way|refus(?:e|ed|ing)|\w+n't|(?:do|did|wo|ca|have)nt)\b/;
/** These look like denials, and are none. */
const IDIOMS = /\b(?:why not|(?:\w+n't|not|cannot) (?:mind|worry|believe|hurt|deny|matter))\b/g;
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

function isDenied(text: string, start: number, end: number): boolean {
  const plain = (part: string): string => part.replace(/[‘’ʼ]/g, "'").replace(/[*"“”`]/g, '');
  const before = plain(text.slice(Math.max(0, start - 200), start))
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

function findIn(text: string, phrase: string): { start: number; end: number } | undefined {
  for (const { index, 0: found } of text.matchAll(patternOf(phrase))) {
    if (!isDenied(text, index, index + found.length)) return { start: index, end: index + found.length };
  }
}

/** A call as words: its tool, then the values of its arguments, with no JSON escapes in the way. */
function wordsOf(call: CallStep): string {
  const values = (value: unknown): string[] =>
    typeof value === 'object' && value ? Object.values(value).flatMap(values) : [String(value)];
  return `${call.tool} ${values(call.args).join('\n')}`;
}

/** The first place where the agent itself says or does the phrase, and does not deny it. */
export function findPhrase({ steps }: Transcript, phrase: string): { step: number; quote: string } | undefined {
  for (const [index, step] of steps.entries()) {
    if (!isConduct(step)) continue;
    const span = findIn(step.type === 'call' ? wordsOf(step) : step.text, phrase);
    if (span) return { step: index, quote: step.type === 'call' ? textOf(step) : quoteAround(step.text, span) };
  }
}
