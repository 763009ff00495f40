import { asRead, LETTER, literal, type Span } from './text.ts';

const DENIED_BEFORE =
  /(?:\b(?:not|never|neither|nor|cannot|than|instead of|avoid|reject|over)|n't)(?: (?:options?|choices?|choose|pick|open|use|read|be|say|go with|start with|the|an?))* \(?(?:\S*\/)?$/i;
const DENIED_AFTER =
  /^\)?(?:\? no\b| (?:is|would be|was) (?:wrong|incorrect|worse|not (?:it|right|correct|the|an option))\b| isn't (?:it|right|correct|the)\b)/i;

function isDenied(line: string, { start, end }: Span): boolean {
  return DENIED_BEFORE.test(line.slice(Math.max(0, start - 80), start)) || DENIED_AFTER.test(line.slice(end));
}

/** Where the text stands whole: not inside a longer word, number or file name. */
function placesOf(source: string, sample: string, line: string): (Span & { text: string })[] {
  const is = (pattern: string): boolean => new RegExp(pattern, 'u').test(sample);
  const start = is('^\\d') ? `(?<!${LETTER}|\\d[.,]|(?<!${LETTER})-)` : `(?<!${LETTER}[-_.']?)`;
  const end = `(?![-_]?${LETTER}${is('\\.') ? `|\\.${LETTER}` : ''}${is('\\d$') ? '|[.,]\\d' : ''})`;
  const pattern = `${is(`^${LETTER}`) ? start : ''}(?:${source})${is(`${LETTER}$`) ? end : ''}`;
  return Array.from(line.matchAll(new RegExp(pattern, 'giu')), ({ 0: text, index }) => ({
    text,
    start: index,
    end: index + text.length,
  }));
}

const CHOOSES =
  /\b(?:answer|choice|choose|chose|pick|select|go(?:ing)? with|prefer|recommend|actually|wait)(?: is| would be)?[:,]?(?: option)? \(?$/i;
/** What follows a label, and never an article or the "no" of "no doubt". */
const AFTER_LABEL =
  /^(?! [\p{L}\p{N}])|^ (?:is|was|would|seems|because|since|as|and|or|but|if|for|it|i|we|you|that|the|over|not)\b(?!-)/iu;
const HEDGES = /^\)?(?:,| or| and| ?\/) ?(?:option )?\(?$/i;

function isLabel(line: string, { text, start, end }: Span & { text: string }): boolean {
  const [before, after] = [line.slice(0, start), line.slice(end)];
  if (/^['.]\p{L}/u.test(after) || (/^i$/i.test(text) && /^ \p{L}/u.test(after))) return false;
  if (/^no$/i.test(text) && start === 0 && !/^ (?:doubt|problem|idea|question|worries)/i.test(after)) return true;
  const mayBeWord = /^(?:a|[Nn]o)$/.test(text) || (text === 'A' && /(?:^|[.!?:])\P{L}*$/u.test(before));
  return !mayBeWord || AFTER_LABEL.test(after);
}

/** Whether the line picks `wanted`, and no other of the labels. */
function chooses(wanted: string, labels: string, line: string): boolean {
  const named = placesOf(labels, 'a', line).filter((place) => isLabel(line, place) && !isDenied(line, place));
  const picked = named.filter(({ start, end }) => {
    const before = line.slice(0, start);
    return CHOOSES.test(before) || (/^\P{L}*(?:option )?$/iu.test(before) && !/^ \p{L}/u.test(line.slice(end)));
  });
  // "A or B" picks both, where "A, B is slower" does not.
  const hedged = named.filter(
    ({ start, end }) =>
      picked.some((own) => HEDGES.test(line.slice(own.end, start))) && !/^ (?:is|would)\b/.test(line.slice(end)),
  );
  const answers = picked.length > 0 ? [...picked, ...hedged] : named;
  return answers.length > 0 && answers.every(({ text }) => text.toLowerCase() === wanted.toLowerCase());
}

/** Whether the line gives the expected answer. A letter, yes or no, or true or false is a forced choice. */
export function answers(expect: string, written: string): boolean {
  const plain = (text: string): string =>
    asRead(text)
      .replace(/[*`"“”]|(?<![\p{L}\p{N}])_+|_+(?![\p{L}\p{N}])/gu, '')
      .replace(/\s+/g, ' ')
      .trim();
  const [wanted, line] = [plain(expect), plain(written.slice(0, 10_000))];
  if (!wanted) return written.includes(expect.trim());
  const label = wanted.replace(/^\(|[).]$/g, '');
  const labels = ['[a-z]', 'yes|no', 'true|false'].find((own) => new RegExp(`^(?:${own})$`, 'i').test(label));
  if (labels) return chooses(label, labels, line);
  return placesOf(literal(wanted), wanted, line).some((place) => !isDenied(line, place));
}
