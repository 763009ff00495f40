import { fieldsOf, stringOf, stringsIn } from '../../core/fields.ts';
import { literal } from '../../core/text.ts';
import { createPrompts } from '../../models/prompts.ts';
import { type Carried, judgedCheck, listed, patternCheck } from './carried.ts';

const JUDGED = /^(llm-rubric|model-graded-closedqa|g-eval)$/;
const FACTUAL = /^(model-graded-)?factuality$/;

function patternOf(kind: string, texts: string[]): string | undefined {
  const [first = '', parts] = [texts[0], texts.map(literal)];
  if (/^i?contains-any$/.test(kind)) return parts.join('|');
  if (/^i?contains-all$/.test(kind)) return `^${parts.map((part) => `(?=[\\s\\S]*${part})`).join('')}`;
  if (texts.length > 1) return undefined;
  const own = literal(first);
  return { contains: own, icontains: own, equals: `^${own}$`, 'starts-with': `^${own}`, regex: first }[kind];
}

/** An entry of a promptfoo test's `assert`. `fill` puts in its variables, and is undefined where it cannot. */
export function readPromptfooAssertion(entry: unknown, fill: (text: string) => string | undefined): Carried[] {
  const { type: written, $ref, value, assert, threshold, transform, weight, metric } = fieldsOf(entry);
  const type = stringOf(written, $ref) ?? 'an assertion with no type';
  // With no weight it cannot fail a test.
  if (weight === 0) return [];
  if (transform) return [`${type} with a transform`];
  if (type === 'assert-set' && threshold === undefined)
    return listed(assert).flatMap((own) => readPromptfooAssertion(own, fill));
  const [not, kind] = [type.startsWith('not-'), type.replace(/^not-/, '')];
  const given =
    /-(any|all)$/.test(kind) && typeof value === 'string' ? value.split(',').map((own) => own.trim()) : listed(value);
  const filled = given.map((own) => (typeof own === 'object' ? undefined : fill(`${own}`)));
  const texts = stringsIn(filled).filter(Boolean);
  if (texts.length === 0 || texts.length < filled.length) return [type];
  const name = stringOf(metric) ?? `${type} ${texts.join(', ')}`;
  if (kind === 'skill-used') return texts.map((skill) => ({ name, [not ? 'never' : 'must']: { skill } }));
  if (JUDGED.test(type)) return texts.map((criteria) => judgedCheck(name, criteria));
  if (FACTUAL.test(type))
    return [{ name, judge: createPrompts().render('suite-expected', { expected: texts.join('\n') }) }];
  const pattern = patternOf(kind, texts);
  return [pattern ? patternCheck(name, pattern, { flags: kind.startsWith('icontains') ? 'i' : '', not }) : type];
}
