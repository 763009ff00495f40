import { isRecord } from '../../core/fields.ts';
import type { JsonSchema } from '../../core/model.ts';

/** JSON with no free white space, which a weak model would otherwise write without end. */
const BASICS = String.raw`
char ::= [^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
string ::= "\"" char* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,16})?
boolean ::= "true" | "false"
words ::= [^{\x00-\x20\x60] [^\x00]*
thought ::= "<think>" ([^<] | "<"+ ([^</] | "/" [^<t] | "/t" [^<h] | "/th" [^<i]))* "</think>" [ \n]{0,4}
null ::= "null"
array ::= "[" (value (", " value)*)? "]"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | null | array | object`;

/** llama.cpp unrolls a counted repetition, and refuses a long one. */
const LONGEST_COUNT = 1000;
const LONGEST_RANGE = 200;

const literal = (value: unknown): string => JSON.stringify(JSON.stringify(value));
const either = (choices: string[]): string => `(${choices.join(' | ')})`;
const numberOr = (value: unknown, otherwise: number): number => (typeof value === 'number' ? value : otherwise);

function times(least: number, most: number): string {
  return `{${Math.min(Math.max(least, 0), LONGEST_COUNT)},${most <= LONGEST_COUNT ? most : ''}}`;
}

function integerRule(schema: JsonSchema): string {
  const least = Math.ceil(numberOr(schema.minimum, numberOr(schema.exclusiveMinimum, -Infinity) + 1));
  const most = Math.floor(numberOr(schema.maximum, numberOr(schema.exclusiveMaximum, Infinity) - 1));
  if (!(most >= least && most - least < LONGEST_RANGE)) return least >= 0 ? '("0" | [1-9] [0-9]{0,15})' : 'integer';
  return either(Array.from({ length: most - least + 1 }, (_, offset) => literal(least + offset)));
}

/**
 * A llama.cpp grammar for JSON of the schema. A keyword that it does not know binds nothing. The runtime's own
 * converter is not used because it requires every optional property and does not know `anyOf`.
 */
export function grammarOf(root: JsonSchema, { orWords = false, thinking = false } = {}): string {
  const rules: string[] = [];
  const names = new Map<unknown, string>();

  function objectRule({ properties, required }: JsonSchema): string {
    const pairs = Object.entries(isRecord(properties) ? properties : {}).map(([key, schema]) => ({
      rule: `${literal(key)} ": " ${nameOf(schema)}`,
      needed: Array.isArray(required) && required.includes(key),
    }));
    if (pairs.length === 0) return isRecord(properties) ? '"{}"' : 'object';
    // Any property up to the first required one may open the object, and so have no comma before it.
    const firstNeeded = pairs.findIndex(({ needed }) => needed);
    const openings = pairs.slice(0, firstNeeded < 0 ? undefined : firstNeeded + 1).map((first, index) => {
      const rest = pairs.slice(index + 1).map(({ rule, needed }) => `(", " ${rule})${needed ? '' : '?'}`);
      return [first.rule, ...rest].join(' ');
    });
    return `"{" ${either(openings)}${firstNeeded < 0 ? '?' : ''} "}"`;
  }

  function arrayRule({ items, prefixItems, minItems, maxItems }: JsonSchema): string {
    if (Array.isArray(prefixItems)) return `"[" ${prefixItems.map(nameOf).join(' ", " ')} "]"`;
    const [least, most] = [numberOr(minItems, 0), numberOr(maxItems, Infinity)];
    if (most === 0) return '"[]"';
    const more = most > 1 ? ` (", " ${nameOf(items)})${times(least - 1, most - 1)}` : '';
    return `"[" (${nameOf(items)}${more})${least === 0 ? '?' : ''} "]"`;
  }

  function ruleOf(schema: JsonSchema): string {
    const { $ref, type = schema.properties ? 'object' : undefined } = schema;
    const choices = schema.anyOf ?? schema.oneOf;
    if (typeof $ref === 'string') {
      const steps = $ref.split('/').slice(1);
      return nameOf(steps.reduce<unknown>((at, step) => (isRecord(at) ? at[step] : undefined), root));
    }
    if ('const' in schema) return literal(schema.const);
    if (Array.isArray(schema.enum) && schema.enum.length > 0) return either(schema.enum.map(literal));
    if (Array.isArray(choices) && choices.length > 0) return either(choices.map(nameOf));
    if (Array.isArray(type)) return either(type.map((one) => nameOf({ ...schema, type: one })));
    if (type === 'object') return objectRule(schema);
    if (type === 'array') return arrayRule(schema);
    if (type === 'integer') return integerRule(schema);
    if (type === 'string') {
      return `"\\"" char${times(numberOr(schema.minLength, 0), numberOr(schema.maxLength, Infinity))} "\\""`;
    }
    return type === 'number' || type === 'boolean' || type === 'null' ? type : 'value';
  }

  function nameOf(schema: unknown): string {
    if (!isRecord(schema)) return 'value';
    const known = names.get(schema);
    if (known) return known;
    const name = `rule${names.size}`;
    names.set(schema, name);
    const rule = ruleOf(schema);
    rules.push(`${name} ::= ${rule}`);
    return name;
  }

  const start = `root ::= ${thinking ? 'thought? ' : ''}(${nameOf(root)}${orWords ? ' | words' : ''})`;
  return `${start}\n${rules.join('\n')}${BASICS}\n`;
}
