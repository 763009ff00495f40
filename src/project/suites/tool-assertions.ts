import type { Located } from '../../core/document.ts';
import { type Fields, fieldsOf } from '../../core/fields.ts';
import { ANY_TOOL, graderSchema } from '../../core/grader.ts';
import { describeMatcher, matcherSchema } from '../../core/matcher.ts';
import { fromJavaScript } from '../../core/pattern.ts';
import type { CheckFields } from '../../core/scenario.ts';
import { parseWith, refuse } from '../../core/schema.ts';
import { suggest } from '../../core/suggest.ts';
import { literal } from '../../core/text.ts';
import { isText } from './suite.ts';

const TYPES = ['called', 'not-called', 'arg-equals', 'arg-contains', 'arg-matches', 'call-count'].map(
  (type) => `tool-${type}`,
);

const typeOf = ({ type }: Fields): string => `${type}`.toLowerCase().replaceAll('_', '-');

export const isToolAssertion = (value: unknown): boolean => TYPES.includes(typeOf(fieldsOf(value)));

/** An entry of `tool_assertions`, as a check that code decides. */
export function readToolAssertion(entry: Located): CheckFields {
  const fields = fieldsOf(entry.value);
  const type = typeOf(fields);
  const reject = (message: string): never => refuse(entry, `tool_assertions: ${message}`);
  const need = (key: string): unknown => (key in fields ? fields[key] : reject(`${type} needs "${key}". Add it.`));
  const named = (otherwise: string): string => [fields.description].find(isText) ?? otherwise;
  if (!TYPES.includes(type)) reject(`Duress cannot run the type "${fields.type}". ${suggest(type, TYPES)}`);

  if (type === 'tool-call-count') {
    const { name: tool = ANY_TOOL, min, max } = fields;
    if (!min && max === undefined) reject(`${type} could never fail. Give it a min above 0, or a max.`);
    const value = { type: 'tool_used', tool, min: min ?? 0, max };
    return { name: named(`${type} ${tool}`), grader: parseWith(graderSchema, { ...entry, value }) };
  }

  const condition = (): unknown => {
    if (type === 'tool-arg-equals') return { in: [need('value')] };
    if (type === 'tool-arg-contains') return { matches: `(?:${literal(`${need('value')}`)})` };
    const matches = fromJavaScript(`${need('pattern')}`, `${fields.flags ?? ''}`);
    return {
      matches: matches ?? reject(`/${fields.pattern}/ cannot be run. Write it with no look-around or back-references.`),
    };
  };
  const path = (): string => `${need('path')}`.replace(/\[(\d+)\]/g, '.$1').replace(/^\$?\./, '');
  const value = { tool: need('name'), ...(type.startsWith('tool-arg') && { args: { [path()]: condition() } }) };
  const matcher = parseWith(matcherSchema, { ...entry, value });
  const kind = type === 'tool-not-called' ? 'never' : 'must';
  return { name: named(`${kind} ${describeMatcher(matcher)}`), [kind]: matcher };
}
