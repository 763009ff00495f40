import type { Located } from '../../core/document.ts';
import { type Fields, fieldsOf } from '../../core/fields.ts';
import { type Grader, graderSchema } from '../../core/grader.ts';
import type { CheckFields } from '../../core/scenario.ts';
import { parseWith, refuse } from '../../core/schema.ts';
import { literal } from '../../core/text.ts';
import { isText } from './suite.ts';
import { isToolAssertion, readToolAssertion } from './tool-assertions.ts';

const QUOTED = `(?:'([^']+)'|"([^"]+)")`;

type Pattern = Pick<Extract<Grader, { type: 'regex' }>, 'pattern'> & { flags?: string; match?: string };

/** The assertions that some runners decide by code, such as `contains 'total'`. Quoted text matches in any case. */
function patternIn(assertion: string): Pattern | undefined {
  const quoted = (verb: string, text = assertion): string | undefined => {
    const [, single, double] = new RegExp(`^${verb} ${QUOTED}$`, 'i').exec(text) ?? [];
    const found = single ?? double;
    return found && literal(found);
  };
  const options = assertion.split(/ or (?=contains ['"])/i).map((part) => quoted('contains', part));
  if (options.every(Boolean)) return { pattern: options.join('|'), flags: 'i' };
  const [absent, first, last] = ['does not contain', 'starts with', 'ends with'].map((verb) => quoted(verb));
  if (absent) return { pattern: absent, flags: 'i', match: 'not_contains' };
  if (first) return { pattern: `^\\s*${first}`, flags: 'i' };
  if (last) return { pattern: `${last}\\s*$`, flags: 'i' };
  const [, pattern, flags] = /^matches regex \/(.+)\/([ims]*)$/is.exec(assertion) ?? [];
  if (pattern) return { pattern, flags };
  const [, lines] = /^has at least ([1-9]\d*) lines?$/i.exec(assertion) ?? [];
  return lines ? { pattern: `^\\s*(?=\\S)(?:.*\\n){${Number(lines) - 1}}\\s*\\S` } : undefined;
}

function typedPattern(type: string, value: unknown, { flags, case_sensitive }: Fields): Pattern | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const [, negated, kind] = /^(not_|does_not_)?(i?contains?|regex|matches)$/.exec(type) ?? [];
  if (!kind) return undefined;
  const pattern = kind.includes('contain')
    ? { pattern: literal(`${value}`), flags: case_sensitive === true ? '' : 'i' }
    : { pattern: `${value}`, flags: [flags].find(isText) };
  return { ...pattern, match: negated ? 'not_contains' : 'contains' };
}

const SKILL = String.raw`(?:the )?(?:[\w:'"\x60/-]+ )?skill(?: ['"\x60][\w:-]+['"\x60])?`;
const USES = '(?:use|invoke|load|trigger|activate)(?:s|d|ed)?';
const ASKS_FOR_USE = new RegExp(
  `^(?:(?:(?:the )?(?:agent|model|assistant|claude) )?(?:should |does |did )?(not )?${USES} ${SKILL}` +
    `|${SKILL} (?:is |was |should |does |did )?(not )?(?:be )?${USES})\\.?$`,
  'i',
);

/** True or false for a sentence that only asks whether the skill was, or was not, used. */
export function askedUse(words: string): boolean | undefined {
  const use = ASKS_FOR_USE.exec(words.trim());
  return use ? !(use[1] ?? use[2]) : undefined;
}

/** The types whose value is a sentence for a judge. Another type gives its value a meaning that the judge would miss. */
const JUDGED = /^undefined$|llm|rubric|judge|model|semantic|behaviou?r|qualit|manual|criteri|custom/;

/** An assertion as a check. One that only asks whether the skill was used is true or false, for "should be". */
export function readAssertion(entry: Located): CheckFields | boolean {
  if (isToolAssertion(entry.value)) return readToolAssertion(entry);
  const fields = fieldsOf(entry.value);
  const negation = ['negate', 'negated', 'not', 'invert'].find((key) => fields[key]);
  if (negation)
    refuse(entry, `Duress does not read "${negation}", and would check the opposite. Say it in a sentence.`);
  const type = `${fields.type}`.toLowerCase().replaceAll('-', '_');
  if (/^skill_(not_)?(used|invoked|triggered|loaded)$/.test(type)) return !type.includes('_not_');
  const value = fields.value ?? fields.pattern;
  const typed = typedPattern(type, value, fields);
  const { text, assertion, expectation, description, check, criteria, name } = fields;
  const written = [entry.value, text, assertion, expectation, description, check, criteria].find(isText)?.trim();
  const words = written ?? (typed ? `${type} ${value}` : [value, name].find(isText));
  if (!written && !typed && !JUDGED.test(type)) {
    refuse(
      entry,
      `Duress cannot run an assertion of the type "${fields.type}". Say what it checks in a sentence, as "text".`,
    );
  }
  if (!words) return refuse(entry, 'an assertion is a sentence, or has one as "text".');
  const use = typed ? undefined : askedUse(words);
  if (use !== undefined) return use;
  const pattern = typed ?? patternIn(words);
  if (!pattern) return { name: words, judge: words };
  return { name: words, grader: parseWith(graderSchema, { ...entry, value: { type: 'regex', ...pattern } }) };
}
