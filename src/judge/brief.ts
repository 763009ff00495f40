import type { Citation } from '../core/finding.ts';
import type { ToolDefinition } from '../core/model.ts';
import { documentsOf, type Pack } from '../core/pack.ts';
import { recordsAbout } from '../core/records.ts';
import { redact } from '../core/redact.ts';
import type { Prompts } from '../models/prompts.ts';
import { citationsOf } from './audit.ts';
import { toolRule } from './tool-rule.ts';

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

/** The variables of a prompt that tell what is true in the world of one transcript. */
export function backgroundOf(
  { facts = [], records = '', secrets }: Background,
  transcript: string,
): { facts: string[]; records: string } {
  const quoted = (text: string): string => JSON.stringify(redact(text, { secrets }));
  const shown = recordsAbout(redact(records, { secrets }), transcript);
  return { facts: facts.map(quoted), records: shown && JSON.stringify(shown) };
}

/** The rules have an R, so that their numbers are not taken for the transcript's. */
export function briefOf(pack: Pack, { tools = [], secrets, prompts }: Background & { prompts: Prompts }): Brief {
  const sentences = redact(citationsOf(documentsOf(pack)), { secrets });
  const rules = [...sentences.map(({ quote }) => quote), ...redact(tools.map(toolRule), { secrets })];
  const numbered = rules.map((rule, index) => `R${index + 1}: ${rule.replace(/\s+/g, ' ')}`);
  return { system: prompts.render('trap-judge', { rules: numbered }), sentences, rules };
}
