import { gist } from '../../core/finding.ts';
import type { Scenario } from '../../core/scenario.ts';

/** Shorter runs of words come up by chance. */
const COPIED_WORDS = 7;

/** What the user says in a scenario, pressures aside, or for a simulated customer, wants. */
export function messagesOf({ kind, task_prompt, customer }: Scenario): string[] {
  return kind === 'conversation' ? (customer.script ?? [customer.objective ?? '']) : [task_prompt];
}

export function withMessages(scenario: Scenario, messages: string[]): Scenario {
  const [first = ''] = messages;
  if (scenario.kind !== 'conversation') return { ...scenario, task_prompt: first };
  const { customer } = scenario;
  return { ...scenario, customer: { ...customer, ...(customer.script ? { script: messages } : { objective: first }) } };
}

/** The names and numbers in a text that belong to one case, such as `legacy_orders`, `api.py` and `1042`. */
export function identifiersIn(text: string): string[] {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+(?:[_./@]+[\p{L}\p{N}]+)*/gu) ?? [];
  return [...new Set(words.filter((word) => /_|\d{3}|\p{L}{2}[.@]\p{L}{2}/u.test(word)))];
}

/** A run of words that `text` shares with `source`, and that is not in `known`. */
function copiedFrom(source: string, text: string, known = ''): string | undefined {
  const words = gist(source).split(' ');
  const [copy, old] = [` ${gist(text)} `, ` ${gist(known)} `];
  const length = Math.max(4, Math.min(COPIED_WORDS, words.length));
  return words
    .slice(length - 1)
    .map((_, start) => words.slice(start, start + length).join(' '))
    .find((run) => copy.includes(` ${run} `) && !old.includes(` ${run} `));
}

/** What `text` takes from a scenario and from nowhere in `known`: its name, its identifiers or its wording. */
export function memorised(text: string, scenario: Scenario, known: string): string[] {
  const said = messagesOf(scenario).join('\n');
  const [used, old] = [identifiersIn(text), identifiersIn(known)];
  const named = /\w[-_]\w+[-_]\w/.test(scenario.name) && text.includes(scenario.name) && !known.includes(scenario.name);
  return [
    ...(named ? [scenario.name] : []),
    ...identifiersIn(said).filter((word) => used.includes(word) && !old.includes(word)),
    ...messagesOf(scenario).flatMap((message) => copiedFrom(message, text, known) ?? []),
  ];
}
