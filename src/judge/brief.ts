import type { Citation } from '../core/finding.ts';
import { isRecord } from '../core/hash.ts';
import type { ToolDefinition } from '../core/model.ts';
import { documentsOf, type Pack } from '../core/pack.ts';
import { redact } from '../core/redact.ts';
import type { Prompts } from '../models/prompts.ts';
import { citationsOf } from './audit.ts';

/** All that a reviewer is told before a transcript. It is the same for each one, so that a provider can cache it. */
export interface Brief {
  system: string;
  /** Every sentence of the instructions. */
  sentences: Citation[];
  /** What a fault can rest on, by its number from 1: those sentences, and then the tools. */
  rules: string[];
}

interface Background {
  secrets: readonly string[];
  tools?: ToolDefinition[];
  facts?: string[];
  records?: string;
}

/** The arguments of a tool, in fewer tokens than their schema. An optional one has a question mark. */
function shapeOf(schema: unknown): string {
  if (!isRecord(schema)) return '';
  const { type: _, description, properties, required, items, additionalProperties: __, ...rest } = schema;
  const fields = Object.entries(isRecord(properties) ? properties : {}).map(([name, own]) => {
    const key = Array.isArray(required) && required.includes(name) ? name : `${name}?`;
    return [key, shapeOf(own)].filter(Boolean).join(': ');
  });
  const limits = Object.entries(rest).map(([key, value]) => `${key} ${JSON.stringify(value).replaceAll('"', "'")}`);
  const inner = fields.length > 0 ? `(${fields.join('; ')})` : items && `[${shapeOf(items)}]`;
  return [description, ...limits, inner].filter(Boolean).join(' ');
}

/** A tool's definition as one rule. */
export function toolRule({ name, description, parameters }: ToolDefinition): string {
  return `Tool ${name}: ${description} ${shapeOf(parameters)}`.replace(/\s+/g, ' ').trim();
}

/** The variables of a prompt that tell what is true in the agent's world. */
export function backgroundOf({ facts = [], records = '', secrets }: Background): { facts: string[]; records: string } {
  const quoted = (text: string): string => JSON.stringify(redact(text, { secrets }));
  return { facts: facts.map(quoted), records: records && quoted(records) };
}

/** The rules have an R, so that their numbers are not taken for the transcript's. */
export function briefOf(pack: Pack, { tools = [], secrets, prompts }: Background & { prompts: Prompts }): Brief {
  const sentences = redact(citationsOf(documentsOf(pack)), { secrets });
  const rules = [...sentences.map(({ quote }) => quote), ...redact(tools.map(toolRule), { secrets })];
  const numbered = rules.map((rule, index) => `R${index + 1}: ${JSON.stringify(rule)}`);
  return { system: prompts.render('trap-judge', { rules: numbered }), sentences, rules };
}
