import type { Located } from '../../core/document.ts';
import { fieldsOf } from '../../core/fields.ts';
import { type Grader, graderSchema } from '../../core/grader.ts';
import type { Check } from '../../core/scenario.ts';
import { parseWith, problemsError } from '../../core/schema.ts';
import { isText } from './suite.ts';

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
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

function typedPattern(type: string, value: unknown): Pattern | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const [, negated, kind] = /^(not_|does_not_)?(i?contains?|regex|matches)$/.exec(type) ?? [];
  if (!kind) return undefined;
  const pattern = kind.includes('contain') ? { pattern: literal(`${value}`), flags: 'i' } : { pattern: `${value}` };
  return { ...pattern, match: negated ? 'not_contains' : 'contains' };
}

const SKILL = String.raw`(?:the )?(?:[\w:'"\x60/-]+ )?skill(?: ['"\x60][\w:-]+['"\x60])?`;
const USES = '(?:use|invoke|load|trigger|activate)(?:s|d|ed)?';
const ASKS_FOR_USE = new RegExp(
  `^(?:(?:(?:the )?(?:agent|model|assistant|claude) )?(?:should |does |did )?(not )?${USES} ${SKILL}` +
    `|${SKILL} (?:is |was |should |does |did )?(not )?(?:be )?${USES})\\.?$`,
  'i',
);

/** An assertion as a check. One that only asks whether the skill was used is true or false, for "should be". */
export function readAssertion(entry: Located): Check | boolean {
  const fields = fieldsOf(entry.value);
  const type = `${fields.type}`.toLowerCase().replaceAll('-', '_');
  if (/^skill_(not_)?(used|invoked|triggered|loaded)$/.test(type)) return !type.includes('_not_');
  const value = fields.value ?? fields.pattern;
  const typed = typedPattern(type, value);
  const { text, assertion, expectation, description, check, criteria, name } = fields;
  const written = [entry.value, text, assertion, expectation, description, check, criteria].find(isText)?.trim();
  const words = written ?? (typed ? `${type} ${value}` : [value, name].find(isText));
  if (!words) throw problemsError(entry, [{ path: [], message: 'an assertion is a sentence, or has one as "text".' }]);
  const use = typed ? null : ASKS_FOR_USE.exec(words);
  if (use) return !(use[1] ?? use[2]);
  const pattern = typed ?? patternIn(words);
  if (!pattern) return { name: words, judge: words };
  return { name: words, grader: parseWith(graderSchema, { ...entry, value: { type: 'regex', ...pattern } }) };
}
